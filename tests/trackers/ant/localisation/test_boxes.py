import numpy as np
import pytest

from trackbench import Box
from trackbench_ant.localisation.boxes import Framing
from trackbench_ant.localisation.candidates import refitted
from trackbench_ant.parameters import Parameters


@pytest.fixture
def framing():
    return Framing(np.zeros((200, 300, 3), np.uint8), Box(100, 80, 40, 40), Parameters())


def place(framing, x, side):
    return framing.place(np.array([x, 100.0]), np.full(2, float(side)))


def test_only_a_target_that_has_shrunk_gets_a_margin(framing):
    assert [place(framing, 120, side)[0].w for side in (80, 40, 20, 10)] == [80, 40, 22, 13]


def test_a_box_is_cut_at_the_frames_edge_and_so_is_the_share_in_view(framing):
    assert place(framing, 310, 40) == (Box(290, 80, 10, 40), 1 / 4)


def test_a_target_that_shrinks_away_from_the_edges_is_wholly_in_view(framing):
    assert place(framing, 120, 10)[1] == 1


def test_a_target_that_stays_at_the_edge_comes_to_count_as_whole(framing):
    shares = [place(framing, 300, 40)[1] for _ in range(200)]
    assert shares[0] == 1 / 2
    assert shares[-1] > 0.98


def test_a_box_takes_the_correction_and_then_moves_towards_the_heads_edges():
    box, correction = (np.zeros(2), np.full(2, 100.0)), np.array([0.1, 0, 0, np.log(1.2)])
    assert np.ravel(refitted(*box, 0.5, correction)) == pytest.approx((10, 0, 100, 120))
    edges = np.array([-0.8, -0.6, 0.6, 0.6])
    assert np.ravel(refitted(*box, 0.5, correction, edges)) == pytest.approx((0, 0, 120, 120))
