import numpy as np
import pytest
from PIL import Image
from scenes import SIZE, square_boxes, write_frames, write_video

from trackbench import load_dataset
from trackbench.errors import DataError

BOXES = square_boxes(5)
SQUARES = ["m{:.0f},{:.0f},10,10,0,100".format(*box[:2]) for box in BOXES]
EMPTY = "m0,0,0,0,0"


def write_davis(folder, video, *objects):
    """Each object is a palette index, and the frames that show it as a 4 x 3 patch."""
    write_frames(folder / "JPEGImages/480p" / video, BOXES, "%05d.jpg", first=0)
    masks = folder / "Annotations/480p" / video
    masks.mkdir(parents=True)
    for frame in range(len(BOXES)):
        values = np.zeros(SIZE[::-1], np.uint8)
        for row, (value, frames) in enumerate(objects):
            values[5 * row : 5 * row + 3, frame : frame + 4] = value if frame in frames else 0
        Image.fromarray(values).convert("P").save(masks / f"{frame:05d}.png")
    return masks


def write_vot(folder, **files):
    write_frames(folder / "color", BOXES, "%08d.jpg")
    (folder / "sequence").write_text("channels.color=color/%08d.jpg\nfps=25\n")
    for stem, lines in files.items():
        (folder / f"{stem}.txt").write_text("\n".join(lines) + "\n")
    return folder


def test_each_object_of_davis_2017s_first_mask_is_a_sequence(tmp_path):
    every = range(5)
    write_davis(tmp_path / "DAVIS", "judo", (1, every), (2, [0, 1, 4]), (3, [2, 3]), (255, every))
    write_davis(tmp_path / "DAVIS", "dog", (1, every))
    write_davis(tmp_path / "DAVIS", "bear", (1, every))
    (tmp_path / "DAVIS/ImageSets/2017").mkdir(parents=True)
    (tmp_path / "DAVIS/ImageSets/2017/val.txt").write_text("dog\r\njudo\r\n")
    dataset = load_dataset("davis2017", tmp_path)
    assert dataset.names == ["dog_1", "judo_1", "judo_2"]
    second = dataset["judo_2"]
    assert (second.video, second.object_id, second.first_number) == ("judo", "2", 0)
    assert (second.frame_size, len(second.frames), second.has_mask_truth) == (SIZE, 5, True)
    assert second.absent.tolist() == [False, False, True, True, False]
    assert second.boxes[4].tolist() == [4, 5, 4, 3]
    assert np.argwhere(second.prompt_mask(1))[[0, -1]].tolist() == [[5, 1], [7, 4]]
    assert second.prompt_mask(2) is None
    assert dataset.is_among("dog_1", ["davis2016/dog"])


def test_davis_2016s_validation_split_shares_its_results(tmp_path):
    for video in ("bear", "dog"):
        write_davis(tmp_path / "davis2016", video, (255, range(5)))
    (tmp_path / "davis2016/ImageSets/480p").mkdir(parents=True)
    listed = "/JPEGImages/480p/dog/00000.jpg /Annotations/480p/dog/00000.png\n"
    (tmp_path / "davis2016/ImageSets/480p/val.txt").write_text(listed)
    whole, split = (load_dataset(name, tmp_path) for name in ("davis2016", "davis2016_val"))
    assert (whole.names, split.names, split.stored_as) == (["bear", "dog"], ["dog"], "davis2016")


def test_a_missing_mask_of_davis_is_named(tmp_path):
    (write_davis(tmp_path / "davis2016", "dog", (1, range(5))) / "00002.png").unlink()
    with pytest.raises(DataError, match=r"missing between 00001\.png and 00003\.png"):
        load_dataset("davis2016", tmp_path)["dog"]


def test_mending_a_mask_inside_its_box_changes_the_digest(tmp_path):
    path = write_davis(tmp_path / "davis2016", "dog", (1, range(5))) / "00002.png"
    before = load_dataset("davis2016", tmp_path)["dog"]
    with Image.open(path) as image:
        image.putpixel((3, 1), 0)
        image.save(path)
    after = load_dataset("davis2016", tmp_path)["dog"]
    assert after.boxes.tolist() == before.boxes.tolist()
    assert not after.matches_truth(before.truth_digest)
    assert after.matches_truth(before.truth_digest[:16])  # as stored before masks counted


def test_vots_has_a_sequence_for_each_object(tmp_path):
    write_vot(
        tmp_path / "vots/sequences/pair",
        groundtruth_1=[*SQUARES[:2], EMPTY, "0"],
        groundtruth_b=["0", *SQUARES[1:]],
        groundtruth__ignore=[EMPTY, "m1,2,2,1,0,2"],
    )
    write_vot(tmp_path / "vots/sequences/solo", groundtruth_1=SQUARES)
    dataset = load_dataset("vots", tmp_path)
    assert not dataset.rules.withheld
    assert [(each.name, each.video, each.object_id) for each in dataset] == [
        ("pair_1", "pair", "1"),
        ("pair_b", "pair", "b"),
        ("solo", "solo", ""),
    ]
    first, late, solo = dataset
    assert first.annotated.tolist() == [True, True, False, False, False]
    assert first.absent.tolist() == [False, False, True, False, False]
    assert (late.can_start.argmax(), len(late.frames), late.rate) == (1, 5, 25)
    assert [first.read_ignored(index).pixels.sum() for index in range(5)] == [0, 2, 0, 0, 0]
    assert solo.boxes.tolist() == BOXES.tolist() and solo.read_ignored is None


def test_vots_with_first_masks_alone_is_for_the_server(tmp_path):
    write_vot(tmp_path / "vots/a", groundtruth_1=SQUARES[:1], groundtruth_2=[SQUARES[0], "0"])
    dataset = load_dataset("vots", tmp_path)
    assert dataset.rules.withheld
    assert [(len(each), each.prompt_mask(0).sum()) for each in dataset] == [(5, 100)] * 2


def test_frames_that_votst_does_not_mark_are_unlabelled(tmp_path):
    folder = write_vot(tmp_path / "vots/a", groundtruth=[*SQUARES[:3], EMPTY, EMPTY])
    (folder / "evaluation.tag").write_text("1\n0\n1\n0\n1\n")
    sequence = load_dataset("vots", tmp_path)["a"]
    assert np.flatnonzero(sequence.annotated).tolist() == [0, 2]
    assert np.flatnonzero(sequence.absent).tolist() == [4]


def test_didi_has_true_boxes_and_a_mask_to_start_from(tmp_path):
    rows = ["2,3,10,10", "3,4,10,10", "0,0,0,0", "0", "nan,nan,nan,nan"]
    write_vot(tmp_path / "DiDi/a", groundtruth=rows, first_frame_segm=["m2,3,10,10,5,20"])
    sequence = load_dataset("didi", tmp_path)["a"]
    assert (sequence.has_mask_truth, sequence.counts_pixels) == (False, True)
    assert (sequence.prompt_mask(0).sum(), sequence.prompt_mask(1)) == (20, None)
    assert sequence.boxes[0].tolist() == [2, 3, 10, 10]
    assert sequence.absent.tolist() == [False, False, True, False, False]


@pytest.mark.parametrize("ids", [("1", "2"), ("cat", "dog")])
def test_a_users_masks_in_vots_layout(tmp_path, ids):
    files = {f"groundtruth_{ids[0]}": SQUARES, f"groundtruth_{ids[1]}": ["0", *SQUARES[1:4]]}
    write_vot(tmp_path / "a", groundtruth__ignore=[SQUARES[0]], **files)
    write_video(tmp_path / "b.avi", BOXES).with_suffix(".txt").write_text("\r\n".join(SQUARES))
    dataset = load_dataset(tmp_path)
    assert (dataset.names, dataset.remarks()) == ([f"a-{ids[0]}", f"a-{ids[1]}", "b"], [])
    assert [each.annotated.sum() for each in dataset] == [5, 3, 5]
    for sequence in dataset:
        shown = sequence.read_frame(2)[..., 0] > 127
        assert sequence.has_mask_truth and (sequence.prompt_mask(2) == shown).all()
    assert dataset[f"a-{ids[1]}"].read_ignored(0).pixels.sum() == 100


def test_a_users_object_may_be_absent_after_its_first_mask(tmp_path):
    write_davis(tmp_path, "kite", (1, range(5)), (2, [0]))
    brief = load_dataset(tmp_path)["kite-2"]
    assert brief.can_be_scored and brief.absent.tolist() == [False] + [True] * 4


def test_a_first_mask_alone_can_be_run(tmp_path):
    (tmp_path / "a/masks").mkdir(parents=True)
    write_video(tmp_path / "a/a.avi", BOXES)
    Image.new("L", SIZE, 255).save(tmp_path / "a/masks/00000.png")
    [sequence] = load_dataset(tmp_path)
    assert (len(sequence), sequence.can_be_scored, sequence.prompt_mask(0).all()) == (
        5,
        False,
        True,
    )
