import json
from functools import partial

import av
import numpy as np
import pytest
from fakes import find_square
from PIL import Image
from scenes import SIZE, cli, csv_rows, fake, square_frame, write_boxes, write_frames, write_video

from trackbench import TrackbenchError, load_dataset
from trackbench.errors import DataError
from trackbench.regions import corners_of

BOXES = np.array([[2 + 2 * i, 5 + i, 10, 10] for i in range(12)], dtype=float)


@pytest.fixture
def root(tmp_path):
    (tmp_path / "clips").mkdir()
    return write_video(tmp_path / "clips/my clip.avi", BOXES).parent


def assert_follows(sequence, first, boxed, length):
    """It starts at the video's frame `first`, and has the square's box in the frames `boxed`."""
    indices = np.flatnonzero(sequence.annotated)
    assert (list(indices + first), len(sequence), len(sequence.frames)) == (
        list(boxed),
        length,
        length,
    )
    for index in indices:
        assert sequence.boxes[index] == pytest.approx(find_square(sequence.read_frame(index)))


def cvat_track(identity, frames, *, outside=(), label="car", more="", offset=0, shape_more=""):
    boxes = "".join(
        '<box frame="{}" outside="{:d}" xtl="{}" ytl="{}" xbr="{}" ybr="{}" {}/>'.format(
            i + offset, i in outside, *BOXES[i, :2], *(BOXES[i, :2] + 10), shape_more
        )
        for i in frames
    )
    return f'<track id="{identity}" label="{label}" {more}>{boxes}</track>'


def cvat_task(source="my clip.avi", size=12, more="", frame_size=SIZE):
    original = "<original_size><width>{}</width><height>{}</height></original_size>"
    return (
        f"<task><size>{size}</size>{more}{original.format(*frame_size)}"
        f"<source>{source}</source></task>"
    )


def write_cvat(path, meta, *tracks):
    head = '<?xml version="1.0" encoding="utf-8"?>\n<annotations><version>1.1</version>'
    path.write_text(f"{head}<meta>{meta}</meta>{''.join(tracks)}</annotations>")


def test_cvat_tracks_start_at_their_first_box_and_are_absent_while_outside(root):
    write_cvat(
        root / "annotations.xml",
        cvat_task(),
        cvat_track(0, range(12)),
        cvat_track(1, [2, 3, 4, 5, 6, 8, 9, 10], outside=(6, 10), label="dog"),
        cvat_track(2, [3, 4], outside=(4,)),
        '<track id="3" label="nose"><points frame="0" outside="0" points="1,1"/></track>',
    )
    dataset = load_dataset(root)
    car, dog = dataset
    assert dataset.names == ["my clip-0", "my clip-1"]
    assert_follows(car, 0, range(12), 12)
    assert_follows(dog, 2, [2, 3, 4, 5, 8, 9], 10)
    assert list(np.flatnonzero(dog.absent) + dog.first_number) == [6, 7, 10, 11]
    assert (dog.attributes, dog.video) == ({"dog"}, car.video)
    assert ["left out 2 tracks" in remark for remark in dataset.remarks()] == [True]


def test_cvat_start_and_step_fit_the_video_and_the_frames_that_it_exports(root):
    more = "<start_frame>2</start_frame><frame_filter>step=3</frame_filter>"
    write_frames(root / "export/images", BOXES[2:9:3], "frame_%06d.PNG")
    for path in (root / "my clip.xml", root / "export/annotations.xml"):
        write_cvat(path, cvat_task(size=3, more=more), cvat_track(0, [5, 8]))
    assert_follows(load_dataset(root)["my clip"], 5, [5, 8], 4)
    assert_follows(load_dataset(root)["export"], 1, [1, 2], 2)


def test_a_cvat_project_numbers_its_frames_on_from_task_to_task(root):
    write_video(root / "b.avi", BOXES)
    tasks = cvat_task(more="<id>7</id>") + cvat_task("b.avi", more="<id>9</id>")
    write_cvat(
        root / "annotations.xml",
        f"<project><tasks>{tasks}</tasks></project>",
        cvat_track(0, range(12), more='task_id="7"'),
        cvat_track(1, range(3, 12), more='task_id="9"', offset=12),
    )
    assert_follows(load_dataset(root)["my clip"], 0, range(12), 12)
    assert_follows(load_dataset(root)["b"], 3, range(3, 12), 9)


def write_exported(folder, frames, *, offset=0, pattern="frame_%06d.PNG"):
    for i in frames:
        write_frames(folder, BOXES[i : i + 1], pattern, first=i + offset)


KEPT = [1, 2, 3, 7, 8, 9, 10]


def test_frames_deleted_in_cvat_are_unlabelled(root):
    write_cvat(root / "annotations.xml", cvat_task(), cvat_track(0, KEPT))
    sequence = load_dataset(root)["my clip"]
    assert_follows(sequence, 1, KEPT, 11)
    assert not sequence.absent.any()


@pytest.mark.parametrize(("pattern", "offset"), [("frame_%06d.PNG", 0), ("img%03d.png", 1)])
def test_frames_deleted_in_cvat_leave_a_gap_in_its_images(tmp_path, pattern, offset):
    write_exported(tmp_path / "a/images", [0, *KEPT, 11], pattern=pattern, offset=offset)
    write_cvat(tmp_path / "a/annotations.xml", cvat_task(), cvat_track(0, [*KEPT, 11]))
    assert_follows(load_dataset(tmp_path)["a"], 1, range(1, 9), 8)
    (tmp_path / "a/images" / (pattern % (8 + offset))).unlink()
    with pytest.raises(DataError, match="a box in frame 8, which is missing"):
        load_dataset(tmp_path)["a"]


def test_frames_that_ffmpeg_named_like_cvats_count_from_1(tmp_path):
    write_exported(tmp_path / "images", range(12), offset=1)
    write_cvat(tmp_path / "annotations.xml", cvat_task(), cvat_track(0, range(2, 9)))
    assert_follows(next(iter(load_dataset(tmp_path))), 2, range(2, 9), 10)


def test_lone_shapes_in_cvat_are_refused(root):
    closed = (cvat_track(i, [i, i + 1], outside=[i + 1]) for i in range(10))
    write_cvat(root / "my clip.xml", cvat_task(), *closed, cvat_track(10, [10]))
    with pytest.raises(DataError, match=r"lone shapes.*Track mode"):
        load_dataset(root)["my clip"]


@pytest.mark.parametrize("given", ["", "project"])
def test_a_cvat_project_opens_with_its_images(tmp_path, given):
    folder = tmp_path / "project"
    write_exported(folder / "images/default", KEPT)
    write_exported(folder / "images/default", range(12), offset=12)
    write_exported(folder / "images/Test", range(12))
    tasks = (
        cvat_task("a.mp4", more="<id>1</id><subset>default</subset>")
        + cvat_task("v.mp4", more="<id>2</id><name>b</name><subset>default</subset>")
        + cvat_task("v.mp4", more="<id>3</id><name>c</name><subset>Test</subset>")
    )
    write_cvat(
        folder / "annotations.xml",
        f"<project><tasks>{tasks}</tasks></project>",
        cvat_track(0, KEPT, more='task_id="1"'),
        cvat_track(1, range(3, 12), more='task_id="2"', offset=12),
        cvat_track(2, range(5, 12), more='task_id="3"'),
    )
    dataset = load_dataset(tmp_path / given)
    assert (dataset.names, dataset.remarks()) == (["a", "b-v", "c-v"], [])
    assert_follows(dataset["a"], 0, range(7), 7)
    assert_follows(dataset["b-v"], 3, range(3, 12), 9)
    assert_follows(dataset["c-v"], 5, range(5, 12), 7)


def studio_region(frames, *, disabled=(), count=12, rate=25, **more):
    def point(frame):
        box = BOXES[0] + (frame - 1) * 25 / rate * (BOXES[1] - BOXES[0])
        percent = dict(zip(("x", "y", "width", "height"), 100 * box / (*SIZE, *SIZE), strict=True))
        return percent | {"frame": frame, "enabled": frame not in disabled, "time": frame / rate}

    points = [point(frame) | more for frame in frames]
    return {"framesCount": count, "duration": 0.48, "sequence": points, "labels": ["Car"]}


def write_studio(path, *values, video="/data/upload/3/0a1b2c3d-my_clip.avi"):
    results = [{"id": str(n), "type": "videorectangle", "value": v} for n, v in enumerate(values)]
    annotations = [{"result": results}, {"result": results[:1], "was_cancelled": True}]
    path.write_text(json.dumps([{"id": 1, "data": {"video": video}, "annotations": annotations}]))


def test_label_studio_percentages_key_frames_and_lifespans(root):
    write_video(root / "not labelled yet.avi", BOXES)
    regions = studio_region([1, 12]), studio_region([3, 5, 9, 10], disabled=(5, 10))
    write_studio(root / "project-3-at-2026.json", *regions, {"choices": ["night"]})
    dataset = load_dataset(root)
    whole, broken = dataset
    assert_follows(whole, 0, range(12), 12)
    assert_follows(broken, 2, [2, 3, 4, 8, 9], 10)
    assert list(np.flatnonzero(broken.absent) + broken.first_number) == [6, 7, 8, 11, 12]
    assert broken.attributes == {"Car", "night"}
    assert dataset.remarks() == ["Left out, with no labels: not labelled yet."]


def test_label_studio_counts_frames_at_its_own_rate(root):
    region = studio_region([1, 6], disabled=(6,), count=6, rate=12.5)
    (root / "my clip.json").write_text(json.dumps([{"video": "x.mp4", "id": 1, "box": [region]}]))
    sequence = load_dataset(root)["my clip"]
    assert sequence.boxes[:11] == pytest.approx(BOXES[:11])


def studio_task(address, first):
    result = {"type": "videorectangle", "value": studio_region([first, 12])}
    return {"data": {"video": address}, "annotations": [{"result": [result]}]}


@pytest.mark.parametrize(
    ("address", "file"),
    [
        ("/data/local-files/?d=site%5Ccam{}%5Cvideo.avi", "cam{}/video.avi"),
        ("s3://bucket/day{}/gate/video.avi?v=2", "day{}/gate/video.avi"),
        ("s3://bucket/2024010{}-gate.avi", "2024010{}-gate.avi"),
        ("/data/upload/4/0a1b2c3d-2024010{}-gate.avi", "2024010{}-gate.avi"),
        ("/data/upload/4/0a1b2c3{}-gate.avi", "0a1b2c3{}-gate.avi"),
    ],
)
def test_label_studio_tells_videos_apart_by_their_addresses(tmp_path, address, file):
    for number in (1, 2):
        (tmp_path / file.format(number)).parent.mkdir(parents=True, exist_ok=True)
        write_video(tmp_path / file.format(number), BOXES)
    tasks = [studio_task(address.format(number), number) for number in (2, 3, 1)]
    (tmp_path / "export.json").write_text(json.dumps(tasks))
    assert [sequence.first_number for sequence in load_dataset(tmp_path)] == [1, 2]


@pytest.mark.parametrize("uploads", [1, 2])
def test_an_upload_that_could_be_either_video_is_refused(tmp_path, uploads):
    for name in ("cam1", "cam2"):
        (tmp_path / name).mkdir()
        write_video(tmp_path / name / "video.avi", BOXES)
    tasks = [studio_task(f"/data/upload/4/0a1b2c3{n}-video.avi", 1) for n in range(uploads)]
    (tmp_path / "export.json").write_text(json.dumps(tasks))
    with pytest.raises(DataError, match=r"could belong to any of .*cam1.*cam2"):
        load_dataset(tmp_path)["cam2"]


@pytest.mark.parametrize("key", ["created_at", "annotation_id", "nothing"])
def test_json_min_gives_the_newest_annotation(root, key):
    rows = [{"video": "my clip.avi", key: n, "box": [studio_region([n, 12])]} for n in (3, 2, 1)]
    (root / "export.json").write_text(json.dumps(rows))
    assert load_dataset(root)["my clip"].first_number == 3


def test_sound_may_outlast_the_picture(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as file:
        video = file.add_stream("ffv1", 25, width=SIZE[0], height=SIZE[1], pix_fmt="bgr0")
        audio = file.add_stream("pcm_s16le", 8000, layout="mono")
        for box in BOXES:
            file.mux(video.encode(av.VideoFrame.from_ndarray(square_frame(box), "rgb24")))
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 16000), np.int16), "s16", "mono")
        sound.rate = 8000
        file.mux(audio.encode(sound) + audio.encode() + video.encode())
    write_studio(tmp_path / "a.json", studio_region([1, 40], count=50) | {"duration": 2})
    assert_follows(load_dataset(tmp_path)["a"], 0, range(12), 12)


def test_label_studio_needs_the_video_where_it_counted_other_frames(tmp_path):
    write_frames(tmp_path / "a", BOXES)
    write_studio(tmp_path / "a.json", studio_region([1, 12], count=20))
    with pytest.raises(DataError, match="counts 20 frames, but there are 12 images"):
        load_dataset(tmp_path)["a"]


@pytest.mark.parametrize("file", ["IR_label.json", "infrared.json"])
def test_anti_uav_marks_absence_with_exist(tmp_path, file):
    write_frames(tmp_path / "a", BOXES)
    rows = [*BOXES[:8].tolist(), [], [0] * 4, [], BOXES[11].tolist()]
    (tmp_path / "a" / file).write_text(json.dumps({"exist": [1] * 9 + [0] * 3, "gt_rect": rows}))
    sequence = load_dataset(tmp_path)["a"]
    assert_follows(sequence, 0, range(8), 12)
    assert list(np.flatnonzero(sequence.absent)) == [9, 10, 11]


def test_a_box_that_was_dragged_up_in_label_studio_has_a_negative_height(root):
    region = studio_region([1, 12])
    for key in region["sequence"]:
        key["y"], key["height"] = key["y"] + key["height"], -key["height"]
    write_studio(root / "my clip.json", region)
    assert_follows(load_dataset(root)["my clip"], 0, range(12), 12)


def test_a_lone_key_frame_is_a_first_box_and_no_truth_for_the_rest(root):
    held = cvat_track(0, range(2, 12), shape_more='keyframe="0"')
    write_cvat(root / "my clip.xml", cvat_task(), held.replace('keyframe="0"', 'keyframe="1"', 1))
    assert_follows(load_dataset(root)["my clip"], 2, [2], 10)
    (root / "my clip.xml").unlink()
    write_studio(root / "my clip.json", studio_region([3]))
    assert_follows(load_dataset(root)["my clip"], 2, [2], 10)


def test_cvat_turns_a_box_about_its_centre_and_label_studio_about_its_corner(root):
    write_cvat(root / "my clip.xml", "", cvat_track(0, [0, 1], shape_more='rotation="90"'))
    corners = load_dataset(root)["my clip"].polygons[0]
    assert corners == pytest.approx(np.array([[12, 5], [12, 15], [2, 15], [2, 5]]))
    (root / "my clip.xml").unlink()
    write_studio(root / "my clip.json", studio_region([1, 2], rotation=90))
    assert load_dataset(root)["my clip"].boxes[0] == pytest.approx([-8, 5, 10, 10])


def mot_rows(identity, frames, *tail, origin=1):
    return [[i + 1, identity, *(BOXES[i, :2] + origin), 10, 10, *tail] for i in frames]


def test_mot_folders(tmp_path):
    folder = tmp_path / "MOT17/train/MOT17-02"
    write_frames(folder / "img1", BOXES, "%06d.png")
    write_frames(tmp_path / "MOT17/test/MOT17-01/img1", BOXES, "%06d.png")
    write_boxes(folder / "det/det.txt", mot_rows(-1, range(12), 1, -1, -1, -1))
    (folder / "seqinfo.ini").write_text("[Sequence]\nframeRate=14\n")
    rows = mot_rows(4, [3, 4, 8], 1, 1, 0.5) + mot_rows(4, [5], 1, 1, 0) + mot_rows(4, [6], 0, 1, 1)
    write_boxes(
        folder / "gt/gt.txt", rows + mot_rows(2, range(12), 1, 3, 1) + mot_rows(9, [0, 1], 0, 9, 1)
    )
    for dataset in map(load_dataset, (tmp_path / "MOT17", folder.parent, folder)):
        assert dataset.names == ["MOT17-02-2", "MOT17-02-4"]
        car, walker = dataset
        assert_follows(walker, 3, [3, 4, 8], 6)
        assert list(np.flatnonzero(walker.absent) + walker.first_number) == [6, 8]
        assert (car.attributes, walker.attributes, car.rate) == ({"car"}, {"pedestrian"}, 14)


def test_cvats_mot_export_names_its_classes_and_counts_pixels_from_0(root):
    write_boxes(root / "gt/gt.txt", mot_rows(1, [2, 3], 1, 2, 0, origin=0))
    (root / "gt/labels.txt").write_text("cat\ndog\n")
    [sequence] = load_dataset(root)
    assert_follows(sequence, 2, [2, 3], 2)
    assert sequence.attributes == {"dog"}


def darklabel(frames):
    return table("", "{i},0,{},{},{},{},-1,-1,-1,-1", frames)


@pytest.mark.parametrize("first_image", [None, 0, 1])
@pytest.mark.parametrize("first", [1, 4])
def test_mot_rows_outside_its_layout_must_settle_their_count(root, first_image, first):
    if first_image is not None:
        write_frames(root / "my clip", BOXES, first=first_image)
    path = root / "my clip.csv"
    path.write_text(darklabel(range(first, 12)))
    with pytest.raises(DataError, match="`# first frame: 0`"):
        load_dataset(root)["my clip"]
    path.write_text("# First frame: 0,,,\n" + darklabel(range(first, 12)))
    assert_follows(load_dataset(root)["my clip"], first, range(first, 12), 12 - first)
    path.write_text(darklabel(range(9)))
    assert_follows(load_dataset(root)["my clip"], 0, range(9), 9)
    write_boxes(path, mot_rows(1, range(first, 12), 1, 1, 1))
    assert_follows(load_dataset(root)["my clip"], first, range(first, 12), 12 - first)


def test_a_folder_called_gt_is_not_yet_mots_layout(root):
    (root / "gt").mkdir()
    (root / "gt/my clip.csv").write_text(darklabel(range(4, 9)))
    with pytest.raises(DataError, match="count from 0 or from 1"):
        load_dataset(root)["my clip"]


@pytest.mark.parametrize(
    ("prefix", "first_image", "first_row"), [("", 0, 0), ("", 1, 1), ("", 5, 5), ("frame_", 0, 1)]
)
def test_cvats_mot_export_numbers_rows_as_its_images(tmp_path, prefix, first_image, first_row):
    write_frames(tmp_path / "a/img1", BOXES, f"{prefix}%06d.png", first=first_image)
    rows = np.array(mot_rows(1, [2, 3, 4], 1, 1, 1, origin=0))
    rows[:, 0] += first_row - 1
    write_boxes(tmp_path / "a/gt/gt.txt", rows)
    (tmp_path / "a/gt/labels.txt").write_text("cat")
    assert_follows(load_dataset(tmp_path)["a"], 2, [2, 3, 4], 3)


@pytest.mark.parametrize(("first", "cell"), [(0, "{i}"), (1, "{n}")])
def test_a_table_that_starts_late_states_its_first_frame(root, first, cell):
    text = table("frame,x,y,w,h\n", cell + ",{},{},{},{}", [4, 9])
    (root / "my clip.csv").write_text(text)
    with pytest.raises(DataError, match="count from 0 or from 1"):
        load_dataset(root)["my clip"]
    (root / "my clip.csv").write_text(f"# first frame: {first}\n{text}")
    assert_follows(load_dataset(root)["my clip"], 0, [4, 9], 12)


def test_rows_that_name_their_images_allow_a_gap(tmp_path):
    write_exported(tmp_path / "a", KEPT, pattern="%d.png")
    (tmp_path / "a.csv").write_text(table("file,x,y,w,h\n", "{i}.png,{},{},{},{}", KEPT))
    assert_follows(load_dataset(tmp_path)["a"], 0, range(7), 7)


def test_real_mot15_and_davis(real_data):
    data = real_data(
        "mot15/train/TUD-Campus",
        *(f"davis2016/{part}/480p/car-shadow" for part in ("JPEGImages", "Annotations")),
    )
    mot = load_dataset("mot15", data)
    assert (len(mot), sum(map(len, mot))) == (8, 359)
    assert mot["TUD-Campus-1"].boxes[0].tolist() == [398, 181, 121, 229]
    car = load_dataset("davis2016", data)["car-shadow"]
    x, y, pixels = car.read_mask(7)
    whole = np.asarray(Image.open(data / "davis2016/Annotations/480p/car-shadow/00007.png"))
    assert pixels.sum() == (whole > 0).sum()
    assert (len(car.frames), car.boxes[7].tolist()) == (40, [x, y, *pixels.shape[::-1]])


@pytest.mark.parametrize(
    ("images", "masks"), [("JPEGImages/480p/a", "Annotations/480p/a"), ("a/img", "a/masks")]
)
def test_each_object_of_the_masks_is_a_track(tmp_path, images, masks):
    write_frames(tmp_path / images, BOXES[:6], "%05d.png", first=0)
    (tmp_path / masks).mkdir(parents=True)
    for index in (0, 1, 2, 4, 5):
        values = 2 * (square_frame(BOXES[index])[..., 0] > 0) * np.uint8(index not in (0, 4))
        values[40:, 50:], values[0, 0] = 1, 255
        mask = Image.fromarray(values.astype(np.uint8)).convert("P")
        mask.save(tmp_path / masks / f"{index:05d}.png")
    corner, square = load_dataset(tmp_path)
    assert corner.boxes[0].tolist() == [50, 40, 14, 8]
    assert_follows(square, 1, [1, 2, 5], 5)
    assert square.absent.tolist() == [False, False, False, True, False]
    assert square.read_mask(1)[:2] == tuple(BOXES[2, :2])


def test_rows_of_eight_numbers_are_corners(root):
    regions = corners_of(BOXES).reshape(-1, 8)
    write_boxes(root / "my clip.txt", regions)
    assert_follows(load_dataset(root)["my clip"], 0, range(12), 12)
    regions[3] = [10, 0, 20, 10, 10, 20, 0, 10]
    write_boxes(root / "my clip.txt", regions)
    sequence = load_dataset(root)["my clip"]
    assert sequence.polygons[3].ravel().tolist() == regions[3].tolist()
    assert sequence.boxes[3, 2:].prod() == pytest.approx(200)


def table(header, row, frames):
    return header + "".join(row.format(*BOXES[i], i=i, n=i + 1) + "\n" for i in frames)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("frame,x,y,w,h\n", "{i},{},{},{},{}"),
        ("frame,x,y,w,h\n", "{n},{},{},{},{}"),
        ("", "{n},{},{},{},{}"),
        ("id;Frame No.;x;y;w;h\n", "{n};{i};{};{};{};{}"),
        ("video,frame,x,y,w,h\n", "my clip.avi,{n},{},{},{},{}"),
    ],
)
def test_a_sparse_table_labels_only_its_frames(root, header, row):
    (root / "my clip.csv").write_text(table(header, row, [0, 4, 9]))
    sequence = load_dataset(root)["my clip"]
    assert_follows(sequence, 0, [0, 4, 9], 12)
    assert sequence.absent is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_class_keeps_its_letters(root, encoding):
    text = table("frame,label,x,y,w,h\n", "{i},Ruë 车,{},{},{},{}", [0, 1])
    (root / "my clip.csv").write_text(text, encoding=encoding)
    assert load_dataset(root)["my clip"].attributes == {"Ruë 车"}


@pytest.mark.parametrize(("column", "cell"), [("frame", "3{i:02}"), ("file", "img\\3{i:02}.PNG")])
def test_rows_follow_the_images_own_numbers_and_names(tmp_path, column, cell):
    write_frames(tmp_path / "a", BOXES, "%d.png", first=300)
    (tmp_path / "a.csv").write_text(table(f"{column},x,y,w,h\n", cell + ",{},{},{},{}", [9, 2, 4]))
    assert_follows(load_dataset(tmp_path)["a"], 0, [2, 4, 9], 12)


def test_a_table_of_several_targets(root):
    text = table("frame,id,label,x,y,w,h,outside\n", "{i},7,car,{},{},{},{},0", range(12))
    text += table("", "{i},8,dog,{},{},{},{},0", [3, 5]) + "6,8,dog,1,1,9,9,1\n"
    (root / "my clip.csv").write_text(text)
    dog = load_dataset(root)["my clip-8"]
    assert_follows(dog, 3, [3, 5], 4)
    assert (dog.absent.tolist(), dog.attributes) == ([False, False, False, True], {"dog"})


def written(text):
    return lambda path: path.write_text(text)


def as_cvat(meta, *tracks):
    return lambda path: write_cvat(path, meta, *tracks)


def as_studio(region):
    return lambda path: write_studio(path, region)


@pytest.mark.parametrize(
    ("suffix", "write", "cause"),
    [
        (".xml", written("<annotations>\n<track>"), "not XML.*line 2"),
        (".xml", written("<annotation><object/></annotation>"), "not CVAT's"),
        (".xml", written('<!DOCTYPE a [<!ENTITY b "c">]><annotations/>'), "not XML"),
        (".xml", as_cvat("", '<image id="0"/>'), "CVAT for video"),
        (".xml", as_cvat("", '<track id="5"><box frame="2"/></track>'), "track 5 in frame 2"),
        (".xml", as_cvat(cvat_task(frame_size=(8, 6)), cvat_track(0, [0])), "8 x 6.*64 x 48"),
        (".xml", as_cvat(cvat_task(size=10**8), cvat_track(0, [0, 1])), "limit"),
        (".json", written('[{"annotations": '), "not JSON.*line 1"),
        (".json", written('{"images": [], "annotations": [{"bbox": []}]}'), "not Label Studio's"),
        (".json", written('{"exist": [1], "gt_rect": [[1, 2, 3]]}'), "each frame needs"),
        (".json", written('{"exist": [1], "gt_rect": [[], []]}'), "1 flags under exist for 2"),
        (".json", as_studio({"sequence": [{"frame": 1}]}), "region 1: a key frame has no 'x'"),
        (".json", as_studio(studio_region([1, 2], count=99)), "drawn on 4.0 s"),
        (".txt", partial(write_boxes, boxes=mot_rows(1, [0, 0], 1, 1, 1)), "row 2: .*second box"),
        (".txt", partial(write_boxes, boxes=[[0, 0, 9, 9, 9, 0, 0, 9]]), "row 1: eight numbers"),
        (".txt", written("1,5,5,9,5,9,9,5,9\n"), "line 1: expected 4 or 8 numbers, found 9"),
        (".txt", partial(write_boxes, boxes=BOXES / 64), "fractions"),
        (".txt", partial(write_boxes, boxes=corners_of(BOXES)[:, ::2].reshape(-1, 4)), "corners"),
        (".csv", written("frame,x,y,w,h\n1,1,1,9,9\n50,1,1,9,9\n"), "line 3: there is no frame 50"),
        (".csv", written("frame,x,y,w,h\n1,1,1,9,9\n1,1,1,9,9\n"), "line 3: .*has a box already"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(root, suffix, write, cause):
    write(root / f"my clip{suffix}")
    with pytest.raises(DataError, match=f"my clip{suffix}.*{cause}"):
        load_dataset(root)["my clip"]


def test_a_damaged_export_of_many_videos_is_named(root):
    write_video(root / "b.avi", BOXES)
    (root / "export.json").write_text('[{"annotations": [')
    with pytest.raises(TrackbenchError, match=r"export\.json is not JSON"):
        load_dataset(root)


def test_a_run_scores_each_track_and_each_class(root, tmp_path):
    tracks = cvat_track(0, range(12)), cvat_track(1, [4, 11], label="dog")
    write_cvat(root / "annotations.xml", cvat_task(), *tracks)
    words = "--dataset", root, "--results", tmp_path / "results", "--format", "csv"
    output = cli("run", "--tracker", fake("Exact"), "--jobs", 1, "--by", "sequence", *words)
    scores = {key[1]: float(row["success_auc"]) for key, row in csv_rows(output.stdout).items()}
    assert [scores["my clip-0"], scores["my clip-1"]] == pytest.approx([20 / 21] * 2, abs=1e-3)
    assert "dog" in cli("score", "--by", "attribute", *words).stdout
