import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from fakes import find_square
from scenes import square_boxes, write_boxes, write_frames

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
    root = real_data("got10k", "uav123_10fps/anno", "uav123_10fps/data_seq/UAV123_10fps/wakeboard7")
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


@pytest.mark.parametrize(
    ("name", "sequences", "frames", "absent", "attribute", "marked"),
    [
        ("dtb70", 70, 15_777, 0, "FCM", 41),
        ("tc128", 129, 55_346, 0, "OPR", 73),
        ("uav123", 123, 112_578, 2_683, "SV", 109),
        ("lasot", 280, 685_360, 18_346, "SV", 273),
        ("tnl2k", 700, 516_038, 65_253, "AS", 100),
        ("votlt2018", 1, 3_143, 839, "occlusion", 0),
    ],
)
def test_real_annotations(annotations, name, sequences, frames, absent, attribute, marked):
    every = list(load_dataset(name, annotations))
    assert (len(every), sum(map(len, every))) == (sequences, frames)
    assert sum(each.absent.sum() for each in every if each.absent is not None) == absent
    assert sum(attribute in each.attributes for each in every) == marked


@pytest.mark.parametrize("name", ["lasot", "dtb70", "tc128", "tnl2k"])
def test_the_attribute_tables_are_the_toolkits(annotations, name):
    dataset = load_dataset(name, annotations)
    files = list(annotations.glob(f"{name}_toolkit/anno*/att/*.txt"))
    assert len(files) == len(dataset)
    for path in files:
        flags = zip(dataset.attribute_names, re.findall(r"\d", path.read_text()), strict=False)
        known = dataset.attributes_in(Path(), path.stem.removesuffix("_attribute"))
        assert known == {key for key, flag in flags if flag == "1"}


def test_real_masks_anchors_and_thermal_frames(real_data):
    root = real_data("vot2022/wheel", "vot_tir/birds", "dtb70/Gull1")
    vot = load_dataset("vot2022", root)
    wheel = vot["wheel"]
    assert (vot.rules.eao_lengths, wheel.rate, wheel.counts_pixels) == ((115, 754), 30, True)
    assert wheel.anchors[[0, 1, 50, 100]].tolist() == [1, 0, 1, -1]
    assert wheel.read_mask(0).pixels.shape == (108, 10)
    assert wheel.boxes[0].tolist() == [411, 384, 10, 108]
    birds, gull = load_dataset("vot_tir", root)["birds"], load_dataset("dtb70", root)["Gull1"]
    assert "dynamics_change" in birds.frame_attributes and len(birds.frames) == 270
    assert (len(gull.frames), gull.boxes[0].tolist()) == (120, [164, 639, 77, 55])


def test_a_masks_box_is_around_its_pixels_and_an_empty_mask_is_absent(tmp_path):
    path = tmp_path / "vot2020/kite/groundtruth.txt"
    path.parent.mkdir(parents=True)
    path.write_text("m10,20,4,3,5,2,2,1\r\nm0,0,0,0,0\nm1,1,3,2,2,2\n4,5,2,3\n\n")
    kite = load_dataset("vot2020", tmp_path)["kite"]
    assert kite.read_mask(0).pixels.tolist() == [[0, 0, 0, 0], [0, 1, 1, 0], [0, 1, 0, 0]]
    np.testing.assert_equal(kite.boxes, [[11, 21, 2, 2], [np.nan] * 4, [1, 1, 3, 2], [4, 5, 2, 3]])
    assert kite.absent.tolist() == [False, True, False, False]
    for bad in ("m0,0,2,2,1,9", "m0,0,2", "m0,0,99999,99999,1", "m0,0,2,2,x"):
        path.write_text(f"m0,0,1,1,0,1\n{bad}")
        with pytest.raises(TrackbenchError, match="line 2: this is no mask"):
            load_dataset("vot2020", tmp_path)["kite"]


@pytest.mark.parametrize(
    ("name", "sequence", "file", "frames", "first", "origin"),
    [
        ("tc128", "David", "Temple-color-128/David/David_gt.txt", "img", 300, 1),
        ("tnl2k", "a b", "TNL2K/TNL2K_test_subset/a b/groundtruth.txt", "imgs", 1, 0),
        ("uav20l", "car1", "uav123/anno/UAV20L/car1.txt", "../../data_seq/UAV123/car1", 1, 1),
        ("nfs", "bee", "nfs/anno/nfs_bee.txt", "../sequences/bee", 1, 0),
        ("lasot_ext", "atv-1", "LaSOT_extension_subset/atv/atv-1/groundtruth.txt", "img", 1, 1),
    ],
)
def test_layouts_of_downloads(tmp_path, name, sequence, file, frames, first, origin):
    boxes = square_boxes(12)
    folder = write_boxes(tmp_path / file, boxes + np.array([origin, origin, 0, 0])).parent
    write_frames(folder / frames, boxes, first=first)
    for flags in ("full_occlusion.txt", "out_of_view.txt") * (name == "lasot_ext"):
        write_boxes(folder / flags, [[0] * 12])
    dataset = load_dataset(name, tmp_path)
    assert dataset.names == [sequence]
    assert_frames_show_their_boxes(dataset[sequence])


@pytest.mark.parametrize(
    ("name", "file", "frames", "first_number"),
    [
        ("got10k_test", "GOT-10k/test/a/groundtruth.txt", "GOT-10k/test/a", 1),
        ("trackingnet", "trackingnet/anno/a.txt", "trackingnet/frames/a", 0),
        ("trackingnet", "TrackingNet/test/anno/a.txt", "TrackingNet/test/frames/a", 0),
    ],
)
def test_a_test_split_has_only_first_boxes(tmp_path, name, file, frames, first_number):
    write_boxes(tmp_path / file, square_boxes(1))
    write_frames(tmp_path / frames, square_boxes(3))
    [sequence] = load_dataset(name, tmp_path)
    assert sequence.annotated.tolist() == [True, False, False]
    assert (len(sequence.frames), sequence.first_number) == (3, first_number)


def test_a_layout_gives_natural_order_and_passes_over_other_files(tmp_path):
    for file in ("b10/b10_gt.txt", "b9/b9_gt.txt", "b9/old_gt.txt", ".b8/.b8_gt.txt"):
        write_boxes(tmp_path / "tc128" / file, square_boxes(2))
    dataset = load_dataset("tc128", tmp_path)
    assert dataset.names == ["b9", "b10"]
    with pytest.raises(TrackbenchError, match="old is not in"):
        dataset.load("old")


def test_uav123s_annotations_are_not_taken_for_those_at_10_frames_a_second(tmp_path):
    folder = write_boxes(tmp_path / "UAV123/bike1.txt", square_boxes(2)).parent
    assert load_dataset("uav123", folder).names == ["bike1"]
    with pytest.raises(TrackbenchError, match="No sequence of uav123_10fps"):
        load_dataset("uav123_10fps", folder)


@pytest.mark.parametrize(("rows", "frames", "length"), [(40, 5, 5), (41, 5, 5), (40, 6, 5)])
def test_nfs_takes_every_eighth_row_of_corners(tmp_path, rows, frames, length):
    boxes = square_boxes(48)
    write_frames(tmp_path / "nfs/bee/30/bee", boxes[::8][:frames])
    lines = [f'0 {x} {y} {x + w} {y + h} {n} 0 0 1 "a bee"' for n, (x, y, w, h) in enumerate(boxes)]
    (tmp_path / "nfs/bee/30/bee.txt").write_text("\n".join(lines[:rows]))
    bee = load_dataset("nfs", tmp_path)["bee"]
    assert len(bee) == len(bee.frames) == length
    assert_frames_show_their_boxes(bee)


@pytest.mark.parametrize(
    ("name", "file", "given", "sequence", "attribute"),
    [
        ("dtb70", "experiments/anno/Gull1.txt", "", "Gull1", "ARV"),
        ("tc128", "anno/Bolt.txt", "anno", "Bolt", "OCC"),
        ("otb100", "anno/deer.txt", "", "Deer", "MB"),
        ("tnl2k", "annos/gt_rect/Chase_video_07.txt", "annos", "Chase_video_07", "SV"),
    ],
)
def test_a_toolkits_annotation_folder_is_data(tmp_path, name, file, given, sequence, attribute):
    write_boxes(tmp_path / file, square_boxes(71))
    (found,) = load_dataset(name, tmp_path / given)
    assert (found.name, len(found), found.has_frames) == (sequence, 71, False)
    assert attribute in found.attributes


def test_another_benchmarks_annotations_are_not_taken_for_a_shared_name(tmp_path):
    for name in ("Basketball", "Bolt", "Deer"):
        write_boxes(tmp_path / f"anno/{name}.txt", square_boxes(5))
    with pytest.raises(TrackbenchError, match="No sequence of dtb70"):
        load_dataset("dtb70", tmp_path)


def test_lasot_is_not_scored_without_its_absences(tmp_path):
    write_boxes(tmp_path / "annos/bear-2.txt", square_boxes(3))
    with pytest.raises(TrackbenchError, match="frames in which bear-2 is absent"):
        load_dataset("lasot", tmp_path)["bear-2"]
    write_boxes(tmp_path / "annos/absent/bear-2.txt", [0, 1, 0])
    assert load_dataset("lasot", tmp_path)["bear-2"].absent.tolist() == [False, True, False]


def test_pysots_json_gives_what_the_download_does(annotations):
    folder = annotations / "pysot_json"
    download = load_dataset("vot2019", annotations)
    for dataset in (
        load_dataset("vot2019", folder / "VOT2019.json"),
        load_dataset("vot2019", folder),
    ):
        assert dataset.describe(len(dataset)) == "vot2019 (60 sequences)"
    for name in download.names[::10]:
        assert dataset[name].truth_digest == download[name].truth_digest
        np.testing.assert_equal(dataset[name].frame_attributes, download[name].frame_attributes)
    with pytest.raises(UsageError, match="named after vot2016, not vot2018"):
        load_dataset("vot2018", folder / "VOT2016.json")


@pytest.mark.parametrize(("named", "kept"), [("", "color"), ("color/", ""), ("color/", "color")])
def test_frames_lie_beside_pysots_json_with_or_without_color(tmp_path, named, kept):
    fields = {"gt_rect": [[1, 1, 5, 5]] * 2, "img_names": [f"a/{named}{n}.jpg" for n in (1, 2)]}
    (tmp_path / "VOT2019.json").write_text(json.dumps({"a": fields}))
    dataset = load_dataset("vot2019", tmp_path / "VOT2019.json")
    assert not dataset["a"].has_frames
    assert f"as in {tmp_path}/a/{named}1.jpg" in dataset.how_to_get()
    write_frames(tmp_path / "a" / kept, square_boxes(2), "%d.jpg")
    assert len(dataset["a"].frames) == 2


def test_pysots_json_marks_absence_in_its_own_ways(tmp_path):
    box, images = [3, 6, 10, 10], [f"bear-2/img/{n:04d}.png" for n in (1, 2, 3)]
    write_frames(tmp_path / "bear-2/img", square_boxes(3))
    for file, fields in {
        "LaSOT": {"gt_rect": [box] * 3, "absent": [1, 0, 1], "img_names": images},
        "VOT2018-LT": {"gt_rect": [box, [0], box], "img_names": images},
    }.items():
        (tmp_path / f"{file}.json").write_text(json.dumps({"bear-2": fields}))
        (bear,) = load_dataset(file, tmp_path / f"{file}.json")
        assert bear.absent.tolist() == [False, True, False] and len(bear.frames) == 3


@pytest.mark.parametrize("text", ["", "[1]", '{"a": {}}', '{"a": {"gt_rect": [[1, 2]]}}'])
def test_other_json_is_refused(tmp_path, text):
    (tmp_path / "VOT2018.json").write_text(text)
    with pytest.raises(TrackbenchError, match="not one of pysot's dataset files"):
        load_dataset("vot2018", tmp_path / "VOT2018.json")


@pytest.mark.parametrize(
    ("dataset", "name", "trained_on", "is_same"),
    [
        ("vot2013", "bicycle", "vot2014/bicycle", True),
        ("vot2013", "hand", "vot2014/hand1", True),
        ("vot2018", "hand", "vot2014/hand2", True),
        ("vot2019", "fish2", "vot2014/fish2", True),
        ("vot2019", "ball2", "vot2016/ball2", True),
        ("tc128", "Jogging2", "vot2014/jogging", True),
        ("uav20l", "car1", "uav123_10fps/car1", True),
        ("vot2018", "hand", "vot2014/hand1", False),
        ("vot2016", "sphere", "vot2014/sphere", False),
        ("vot2019", "hand2", "vot2014/hand2", False),
        ("dtb70", "Car2", "otb100/Car2", False),
    ],
)
def test_a_video_is_followed_across_benchmarks(annotations, dataset, name, trained_on, is_same):
    assert load_dataset(dataset, annotations).is_among(name, [trained_on]) == is_same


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


def test_a_benchmarks_folder_may_keep_its_downloads_name(tmp_path):
    write_boxes(tmp_path / "OTB2015/Deer/groundtruth_rect.txt", square_boxes(71))
    assert load_dataset("OTB-50", tmp_path).names == ["Deer"]
    assert load_dataset(tmp_path / "OTB2015").describe(1) == "otb100 (1 of 100)"


@pytest.mark.parametrize("file", ["occlusion.tag", "anchor.value"])
@pytest.mark.parametrize(
    ("text", "line"), [("O\n0\n1\n", 1), ("#REF!\n0\n1\n", 1), ("0\n\n1\n", 2)]
)
def test_a_damaged_line_in_vots_short_files_moves_no_frame(tmp_path, file, text, line):
    write_boxes(tmp_path / "vot2022/a/groundtruth.txt", square_boxes(4))
    path = tmp_path / "vot2022/a" / file
    path.write_text(text)
    with pytest.raises(TrackbenchError, match=f"{file}, line {line}"):
        load_dataset("vot2022", tmp_path)["a"]
    for settled in ("flag\n0\n0\n1\n0\n", "# a comment\n0\n0\n1\n\n"):
        path.write_text(settled)
        sequence = load_dataset("vot2022", tmp_path)["a"]
        read = sequence.anchors if "anchor" in file else sequence.frame_attributes["occlusion"]
        assert list(read) == [0, 0, 1, 0]


def test_settings_may_be_quoted_spaced_or_capitals(tmp_path):
    write_boxes(tmp_path / "vot2022/a/groundtruth.txt", square_boxes(4))
    (tmp_path / "vot2022/a/sequence").write_text('FPS="12.5"\r\n  width = 64\nheight: 48 ; px\n')
    sequence = load_dataset("vot2022", tmp_path)["a"]
    assert (sequence.rate, sequence.frame_size) == (12.5, (64, 48))


@pytest.mark.parametrize(
    ("name", "folder", "file", "object_class"),
    [
        ("lasot", "airplane/airplane-1", "nlp.txt", "airplane"),
        ("lasot_ext", "atv-1", "nlp.txt", "atv"),
        ("tnl2k", "Chase_video_07", "language.txt", None),
    ],
)
def test_a_sentence_and_class_survive_a_stress(tmp_path, name, folder, file, object_class):
    folder = tmp_path / name / folder
    write_frames(folder / "img", square_boxes(4))
    write_boxes(folder / "groundtruth.txt", square_boxes(4))
    for flags in ("full_occlusion.txt", "out_of_view.txt"):
        (folder / flags).write_text("0,0,0,0")
    assert load_dataset(name, tmp_path)[folder.name].text is None
    (folder / file).write_bytes(b"\xef\xbb\xbfthe white  square \r\n")
    for spec in (name, f"{name}@stress"):
        described = {(each.text, each.object_class) for each in load_dataset(spec, tmp_path)}
        assert described == {("the white square", object_class)}
