import csv
import shutil

import numpy as np
import pytest
from fakes import find_square
from scenes import square_boxes, write_boxes, write_frames, write_scenes, write_video

from trackbench import TrackbenchError, UsageError, load_dataset


def assert_frames_show_their_boxes(sequence):
    for index in (0, len(sequence) - 1):
        assert list(find_square(sequence.read_frame(index))) == sequence.boxes[index].tolist()


def test_otb_table_matches_the_reference(shared, annotations):
    otb = load_dataset("otb100", annotations)
    subsets = {name: load_dataset(name, annotations).names for name in ("otb50", "otb2013")}
    with (shared / "reference" / "otb100.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert otb.names == [row["name"] for row in rows]
    for row in rows:
        sequence = otb.load(row["name"])
        assert sequence.first_number == int(row["first_frame"])
        assert sequence.first_number + len(sequence) - 1 == int(row["last_frame"])
        assert sequence.attributes == {key for key in otb.attribute_names if row[key] == "1"}
        assert all((sequence.name in names) == (row[key] == "1") for key, names in subsets.items())
    assert sum(map(len, otb)) == 59_035


def test_otb_frames_follow_each_targets_range(real_data):
    otb = load_dataset("otb100", real_data("otb100/Football1", "otb100/David"))
    assert [otb["David"].frames.paths[i].name for i in (0, -1)] == ["0300.jpg", "0770.jpg"]
    assert otb["football1"].frames.paths[-1].name == "0074.jpg"
    assert otb["David"].boxes[0].tolist() == [128, 79, 64, 78]
    assert otb.describe(2) == "otb100 (2 of 100)"


@pytest.mark.parametrize(
    ("name", "file", "rows", "images", "first_image"),
    [
        ("Tiger1", "Tiger1/groundtruth_rect.txt", 354, (1, 354), "0006.png"),
        ("BlurCar3", "BlurCar3/groundtruth_rect.txt", 357, (3, 357), "0003.png"),
        ("BlurCar3", "BlurCar3/groundtruth_rect.txt", 357, (1, 357), "0001.png"),
        ("Jogging.2", "Jogging/groundtruth_rect.2.txt", 307, (1, 307), "0001.png"),
        ("jogging_2", "Jogging-2/groundtruth_rect.txt", 307, (1, 307), "0001.png"),
    ],
)
def test_otb_oddities(tmp_path, name, file, rows, images, first_image):
    boxes = square_boxes(rows)
    path = write_boxes(tmp_path / "otb100" / file, boxes + np.array([1, 1, 0, 0]))
    write_frames(path.parent / "img", boxes[: images[1]], first=images[0])
    sequence = load_dataset("otb100", tmp_path)[name]
    assert sequence.frames.paths[0].name == first_image
    assert_frames_show_their_boxes(sequence)


def test_otb_board_may_lack_its_last_row_and_no_other_target_may(tmp_path):
    write_boxes(tmp_path / "otb100/Board/groundtruth_rect.txt", square_boxes(697))
    write_boxes(tmp_path / "otb100/Bolt/groundtruth_rect.txt", square_boxes(349))
    otb = load_dataset("otb100", tmp_path)
    assert otb["Board"].ground_truth[697].tolist() == [0, 0, 0, 0]
    with pytest.raises(TrackbenchError, match=r"Bolt: .* 349 rows, not 350"):
        otb["Bolt"]


def test_a_benchmarks_folder_given_by_path_keeps_the_benchmarks_rules(annotations):
    assert load_dataset(annotations / "otb100").rules.unannotated == "otb"


def test_vot_editions(real_data, annotations):
    root = real_data("vot2014/ball", "vot2016/bag", "vot2017/book")
    ball, bag = load_dataset("vot2014", root)["ball"], load_dataset("vot2016", root)["bag"]
    book = load_dataset("vot2017", root)["book"]
    assert ball.frames.paths[0].name == "00000001.jpg"
    assert {len(flags) for flags in bag.frame_attributes.values()} == {196}
    assert book.boxes[0].tolist() == [199, 49, 88, 64]
    assert book.read_frame(174).shape == (480, 640, 3)
    counts = [len(load_dataset(f"vot{year}", annotations)) for year in (2013, 2014, 2015)]
    assert counts == [16, 25, 60]
    singer = load_dataset("vot2013", annotations)["singer"]
    sizes = np.loadtxt(annotations / "vot2013/singer/size.label")
    assert singer.frame_attributes["size_change"].sum() == sizes.sum() > 0


def test_a_rotated_region_becomes_an_upright_box_of_its_area(tmp_path):
    write_boxes(tmp_path / "vot2018/kite/groundtruth.txt", [[10, 0, 20, 10, 10, 20, 0, 10]])
    side = 200**0.5
    box = load_dataset("vot2018", tmp_path)["kite"].boxes[0]
    assert box == pytest.approx([10 - side / 2, 10 - side / 2, side, side])


def test_real_got10k_uav123_and_prost(real_data, annotations):
    root = real_data("got10k", "uav123_10fps")
    football = load_dataset("got10k", root)["football"]
    assert (len(football.frames), football.frame_size) == (271, (1280, 720))
    wakeboard = load_dataset("uav123_10fps", root)["wakeboard7"]
    assert (len(wakeboard.frames), wakeboard.boxes[0].tolist()) == (67, [622, 298, 11, 38])
    board = load_dataset("prost", annotations)["board"]
    assert (len(board), board.annotated.sum()) == (698, 140)


def test_uavdt_layout_under_both_names(tmp_path):
    boxes = square_boxes(5)
    anno = tmp_path / "uavdt/UAV-benchmark-SOT_v1.0/anno"
    write_boxes(anno / "S0101_gt.txt", boxes + np.array([1, 1, 0, 0]))
    write_boxes(anno / "att/S0101_att.txt", [[0, 1, 0, 0, 0, 0, 0, 0, 1]])
    write_frames(tmp_path / "uavdt/UAV-benchmark-S/S0101", boxes, "img%06d.png")
    sequence = load_dataset("uav-traffic", tmp_path)["S0101"]
    assert sequence.attributes == {"CM", "LO"}
    assert_frames_show_their_boxes(sequence)


@pytest.mark.parametrize(("name", "first"), [("uav123", 775), ("uav123_10fps", 259)])
def test_a_uav123_part_starts_inside_its_video(tmp_path, name, first):
    boxes, folder = square_boxes(8), name.replace("uav", "UAV")
    write_frames(tmp_path / name / "data_seq" / folder / "bird1", boxes, "%06d.png", first - 3)
    write_boxes(
        tmp_path / name / "anno" / folder / "bird1_2.txt", boxes[3:7] + np.array([1, 1, 0, 0])
    )
    assert_frames_show_their_boxes(load_dataset(name, tmp_path)["bird1_2"])


def test_lasot_is_the_test_split_and_marks_absent_frames(tmp_path):
    boxes = square_boxes(4)
    for folder in (tmp_path / "lasot/airplane/airplane-1", tmp_path / "lasot/airplane/airplane-2"):
        write_boxes(folder / "groundtruth.txt", boxes + np.array([1, 1, 0, 0]))
        write_boxes(folder / "full_occlusion.txt", [[0, 1, 0, 0]])
        write_boxes(folder / "out_of_view.txt", [[0, 0, 1, 0]])
        write_frames(folder / "img", boxes, "%08d.png")
    lasot = load_dataset("lasot", tmp_path)
    assert lasot.names == ["airplane-1"]
    assert len(load_dataset("lasot_all", tmp_path)) == 2
    assert lasot["airplane-1"].absent.tolist() == [False, True, True, False]
    assert_frames_show_their_boxes(lasot["airplane-1"])


def test_an_own_folder_may_mix_layouts(tmp_path):
    boxes = square_boxes(6)
    write_frames(tmp_path / "in img/img", boxes)
    write_boxes(tmp_path / "in img/GT.CSV", boxes)
    (tmp_path / "in img/README.txt").write_text("Filmed in March")
    write_video(tmp_path / "beside.AVI", boxes)
    write_boxes(tmp_path / "beside.txt", boxes)
    write_boxes(tmp_path / "nested/boxes.txt", boxes)
    write_video(tmp_path / "nested/clip.avi", boxes)
    dataset = load_dataset(tmp_path)
    assert dataset.names == ["beside", "in img", "nested"]
    for sequence in (
        *dataset,
        *load_dataset(tmp_path / "in img"),
        *load_dataset(tmp_path / "nested"),
    ):
        assert_frames_show_their_boxes(sequence)


def test_a_count_that_does_not_fit_names_the_sequence(tmp_path):
    write_scenes(tmp_path, {"walk": 6})
    (tmp_path / "walk/0006.png").unlink()
    write_video(tmp_path / "run.avi", square_boxes(7))
    write_boxes(tmp_path / "run.txt", square_boxes(6))
    for name, frames in (("walk", 5), ("run", 7)):
        with pytest.raises(TrackbenchError, match=f"{name} has {frames} frames but 6 rows"):
            load_dataset(tmp_path)[name].read_frame(0)


def test_unknown_names_get_suggestions(tmp_path):
    with pytest.raises(UsageError, match=r"neither a folder nor a dataset.*otb100"):
        load_dataset("otb1000")
    with pytest.raises(UsageError, match="Try swerve"):
        load_dataset("demo")["swerv"]
    with pytest.raises(TrackbenchError, match=r"No sequence of uavdt.*sites\.google\.com"):
        load_dataset("uavdt", tmp_path)


def test_demo_covers_the_five_attributes_and_a_disappearance():
    demo = load_dataset("demo")
    assert set().union(*(sequence.attributes for sequence in demo)) == set(demo.attribute_names)
    assert "synthetic" in demo.describe(len(demo))
    vanish = demo["vanish"]
    hidden = np.flatnonzero(vanish.absent)
    assert np.isnan(vanish.boxes[hidden]).all()
    # Against a frame without it, the target changes its own box and nothing else.
    change = np.abs(vanish.read_frame(3).astype(int) - vanish.read_frame(hidden[0])).max(axis=2)
    assert list(find_square(255 * (change > 6)[..., None])) == vanish.boxes[3].tolist()


def test_annotations_without_frames_still_load(tmp_path):
    write_scenes(tmp_path, {"walk": 6})
    for image in tmp_path.rglob("*.png"):
        image.unlink()
    walk = load_dataset(tmp_path)["walk"]
    assert (len(walk), walk.has_frames) == (6, False)
    shutil.rmtree(tmp_path / "walk")
    with pytest.raises(TrackbenchError, match="Give each sequence a subfolder"):
        load_dataset(tmp_path)


def test_a_benchmarks_folder_may_keep_its_downloads_name(tmp_path):
    write_boxes(tmp_path / "OTB2015/Deer/groundtruth_rect.txt", square_boxes(71))
    assert load_dataset("OTB-50", tmp_path).names == ["Deer"]
    assert load_dataset(tmp_path / "OTB2015").describe(1) == "otb100 (1 of 100)"
