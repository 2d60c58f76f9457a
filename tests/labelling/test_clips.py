import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import cli, fake, square_boxes, write_boxes, write_frames, write_video

import trackbench
from trackbench.errors import DataError, UsageError
from trackbench.labelling.clips import clips_in, due_frames

FIRST = (2, 5, 10, 10)


def clip_named(folder, name):
    return next(clip for clip in clips_in(folder) if clip.name == name)


def test_the_table_reads_back_on_the_page_and_as_a_dataset(clips):
    labels = {3: (5, 5, 10, 10), 9: "absent", 14: "unsure", 20: (22, 10, 10, 10.5)}
    clip_named(clips, "street").change(1, labels)
    assert (clips / "street.labels.csv").read_text().splitlines() == [
        "# Written by trackbench label",
        "# first frame: 1",
        "target,frame,x,y,w,h,absent",
        "1,4,5,5,10,10,0",
        "1,10,,,,,1",
        "1,15,,,,,0",
        "1,21,22,10,10,10.5,0",
    ]
    assert clip_named(clips, "street").read() == {1: labels}
    dataset = trackbench.load_dataset(clips)
    assert (dataset.names, dataset.remarks()) == (["street"], ["Left out, with no labels: phone."])
    street = dataset["street"]
    assert len(street) == len(street.frames) == 41
    assert np.flatnonzero(street.annotated).tolist() == [3, 20]
    assert np.flatnonzero(street.absent).tolist() == [9]


def test_a_target_keeps_its_name_and_frames_as_others_come_and_go(clips):
    def lengths():
        return {sequence.name: len(sequence.frames) for sequence in trackbench.load_dataset(clips)}

    clip = clip_named(clips, "street")
    clip.change(1, {3: FIRST})
    assert lengths() == {"street": 41}
    clip.change(2, {10: FIRST})
    assert lengths() == {"street": 41, "street-2": 41}
    clip.change(1, {3: None})
    assert lengths() == {"street-2": 41}
    clip.change(2, {10: None})
    assert sorted(path.name for path in clips.iterdir()) == ["phone.mp4", "street.mp4"]


@pytest.mark.parametrize(
    ("sources", "names"),
    [
        (["a.avi"], ["a"]),
        (["a.avi", "a.b.avi", "a_gt.avi", "=1,2; #x.avi"], ["=1,2; #x", "a", "a.b", "a_gt"]),
        (["box.avi", "gt_1.avi", "labels.avi", "notes.avi"], ["box", "gt_1", "labels", "notes"]),
        (["a.avi", "more/b.avi", "more/c.avi"], ["a", "b", "c"]),
        (["videos/a.avi", "videos/b.avi"], ["a", "b"]),
        (["a/take.avi", "b/take.avi"], ["a", "b"]),
        (["day/a.avi", "day/b.avi", "night/a.avi", "night/c.avi"], ["b", "c", "day-a", "night-a"]),
        (["a", "b/img"], ["a", "b"]),
        (["."], ["own"]),
    ],
)
def test_every_layout_has_the_same_clips_on_the_page_as_in_a_run(tmp_path, sources, names):
    folder = tmp_path / "own"
    for path in (folder / each for each in sources):
        path.parent.mkdir(parents=True, exist_ok=True)
        (write_video if path.suffix else write_frames)(path, square_boxes(4))
    for done, name in enumerate(names, 1):
        assert sorted(clip.name for clip in clips_in(folder)) == names
        clip_named(folder, name).change(1, {1: (done, 5, 10, 10), 2: FIRST})
        found = {each.name: each.boxes[1, 0] for each in trackbench.load_dataset(folder)}
        assert found == {each: number for number, each in enumerate(names[:done], 1)}


@pytest.mark.parametrize("name", ["street.txt", "street.labels.csv"])
def test_labels_from_elsewhere_are_never_changed(clips, name):
    before = write_boxes(clips / name, square_boxes(41)).read_bytes()
    with pytest.raises(DataError, match=f"Its labels are in {name}"):
        clip_named(clips, "street").change(1, {0: FIRST})
    assert ((clips / name).read_bytes(), len(list(clips.iterdir()))) == (before, 3)


def test_a_given_first_box_starts_the_target_and_its_file_stays(clips):
    (clips / "street.txt").write_text("2,5,10,10\n")
    clip_named(clips, "street").change(1, {4: (6, 6, 10, 10)})
    assert (clips / "street.txt").read_text() == "2,5,10,10\n"
    boxes = trackbench.load_dataset(clips)["street"].boxes
    np.testing.assert_equal(boxes[[0, 4]], square_boxes(5)[[0, 4]])


def test_labels_and_targets_that_are_added_later_need_no_new_run(clips):
    (clips / "phone.mp4").unlink()
    (clips / "street.txt").write_text("2,5,10,10\n")
    assert trackbench.run(fake("Still"), clips)["success_auc"].isna().all()
    clip_named(clips, "street").change(1, {2: (4, 5, 10, 10), 30: (32, 12, 10, 10)})
    clip_named(clips, "street").change(2, {10: FIRST})
    assert trackbench.score(clips, sequences=["street"])["pascal"].tolist() == [0.5]
    said = cli("run", "--tracker", fake("Still"), "--dataset", clips).stderr
    assert "1 of 2 runs already stored" in said


def test_a_trackers_boxes_are_not_offered(clips):
    how = ["--tracker", fake("Still"), "--box", "2,5,10,10", "--csv", clips / "street.csv"]
    cli("track", clips / "street.mp4", *how)
    assert clip_named(clips, "street").read() == {}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("absent", "absent,note", "its columns are no longer"),
        ("1,1,2", "car,1,2", "line 4: a row needs a target's number"),
        ("1,1,2", "1,9,2", "line 5: a row needs .* its own frame"),
    ],
)
def test_a_table_that_was_edited_beyond_the_page_is_left_alone(clips, old, new, message):
    clip, table = clip_named(clips, "street"), clips / "street.labels.csv"
    clip.change(1, {0: FIRST, 8: FIRST})
    table.write_text(edited := table.read_text().replace(old, new))
    with pytest.raises(DataError, match=message):
        clip.change(1, {20: "absent"})
    assert table.read_text() == edited


def test_two_writers_keep_each_others_labels(clips):
    one, other = clip_named(clips, "street"), clip_named(clips, "street")
    one.change(1, {0: FIRST})
    other.change(1, {4: "absent"})
    one.change(1, {8: "unsure"})
    assert other.read() == {1: {0: FIRST, 4: "absent", 8: "unsure"}}


def test_a_target_starts_with_a_box_inside_the_video(clips):
    with pytest.raises(UsageError, match="first label must be a box"):
        clip_named(clips, "street").change(1, {0: "absent"})
    with pytest.raises(UsageError, match="only 41 frames"):
        clip_named(clips, "street").change(1, {41: FIRST})


def test_ten_frames_lie_in_the_middle_of_each_tenth_after_the_start():
    assert due_frames([20], 121, 10) == list(range(25, 120, 10))


def test_twice_as_many_frames_fill_the_gaps():
    assert due_frames([20, *range(25, 120, 10)], 121, 20) == list(range(30, 121, 10))


def test_a_short_video_is_labelled_whole():
    assert due_frames([3], 7, 10) == [4, 5, 6]
    assert due_frames([6], 7, 10) == []


@given(
    st.integers(1, 500), st.integers(0, 50), st.lists(st.integers(1, 40), min_size=1, max_size=3)
)
def test_the_labels_grow_to_each_count_and_an_answer_moves_no_other_frame(span, start, counts):
    labelled, length = [start], start + span + 1
    for count in sorted(counts):
        due = due_frames(labelled, length, count)
        while due:
            labelled.append(due.pop(len(due) // 2))
            assert due_frames(labelled, length, count) == due
        assert len(set(labelled)) == len(labelled) == 1 + min(count, span)
        assert (min(labelled), max(labelled) < length) == (start, True)
        assert np.diff(sorted([*labelled, length])).max() <= 3 * span / count + 1
