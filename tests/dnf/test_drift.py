import numpy as np
import pytest

from trackbench import Box
from trackbench_dnf import DnfOptions
from trackbench_dnf.checkpoint import YOUNGEST, Checkpoint
from trackbench_dnf.colours import ColourCell
from trackbench_dnf.region import Grid, Pose

from .scenes import overlap, scene, started

BOX = Box(140, 100, 44, 40)


def verdicts(tracked):
    """What a checkpoint of the target in BOX says, frame by frame, about the tracked box."""
    frame, options = scene(BOX), DnfOptions()
    appearance = started(frame, BOX).appearance
    checkpoint = Checkpoint(appearance, Pose.of(BOX), Grid.around(BOX, 2.5), options)
    return [checkpoint.challenge(frame, appearance, Pose.of(tracked)) for _ in range(YOUNGEST)]


def test_the_checkpoint_leaves_a_box_on_the_target_alone():
    assert not any(verdicts(BOX))


def test_the_checkpoint_calls_back_a_box_that_has_drifted_off():
    *young, rival = verdicts(BOX._replace(x=190))
    assert not any(young)
    assert overlap(rival.box, BOX) > 0.8


def test_the_colour_cell_knows_the_targets_colours_and_is_silent_on_new_ones():
    red, green, blue = np.eye(3, dtype=np.float32) * 200
    region = np.full((30, 30, 3), green)
    region[10:20, 10:20] = red
    cell = ColourCell(region, region[10:20, 10:20])
    assert cell.answers(np.array([[red, green, blue]]))[0] == pytest.approx([1, -1, 0], abs=0.01)
