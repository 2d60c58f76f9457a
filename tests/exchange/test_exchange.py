"""Importing and exporting other toolkits' files."""

import json
import shutil
import struct
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from scenes import cli, fake, square_boxes, stored_boxes, write_boxes, write_frames
from scipy.io import savemat

import trackbench
from trackbench import TrackbenchError
from trackbench.exchange.matfiles import boxes_from, read_mat
from trackbench.regions import corners_of

LENGTHS = {"Deer": 71, "Human4-2": 667, "Jogging-1": 307, "Tiger1": 349}
OTB = ["--dataset", "otb100"]


@pytest.fixture(autouse=True)
def small_otb(tmp_path, monkeypatch):
    """Four of OTB's names and lengths, with made-up ground truth, in the default data root."""
    monkeypatch.chdir(tmp_path)
    files = {"Deer/groundtruth_rect.txt": 71, "Human4/groundtruth_rect.2.txt": 667}
    files |= {"Jogging/groundtruth_rect.1.txt": 307, "Tiger1/groundtruth_rect.txt": 354}
    for file, rows in files.items():
        write_boxes(tmp_path / "datasets/otb100" / file, square_boxes(rows))


def write_mat(path, *runs):
    cells = np.empty((1, len(runs)), dtype=object)
    cells[0] = [{"type": "rect"} | run for run in runs]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    savemat(path, {"results": cells}, do_compression=True)
    return Path(path)


def stored(results="results"):
    return sorted(name.removeprefix("otb100/") for name in stored_boxes(Path(results)))


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("OTB2015/Mine/Jogging.1.txt", "Mine/Jogging-1.txt"),
        ("Mine/OTB100/jogging_1.txt", "Mine/Jogging-1.txt"),
        ("dimp/dimp50_000/Human4_2.txt", "dimp50/Human4-2.txt"),
        ("atom/default/Human4.txt", "atom_default/Human4-2.txt"),
        ("all/Jogging-1_C-COT.txt", "C-COT/Jogging-1.txt"),
        ("all/Human4_my_net.TXT", "my_net/Human4-2.txt"),
        ("all/ECO_Deer.csv", "ECO/Deer.txt"),
        ("tracking_results/ATOM_tracking_result/Deer.txt", "ATOM/Deer.txt"),
        ("ostrack/vitb/otb/Deer.txt", "ostrack_vitb/Deer.txt"),
        ("mixer/large/otb/Deer.txt", "mixer_large/Deer.txt"),
        ("results/baseline/Deer.txt", "baseline/Deer.txt"),
        ("OTB100/GOT/Deer.txt", "GOT/Deer.txt"),
        ("Mine/longterm/Deer/Deer_001.txt", "Mine/Deer.txt"),
    ],
)
def test_names_are_read_from_the_usual_layouts(file, expected):
    write_boxes(Path("in", file), square_boxes(LENGTHS[Path(expected).stem]))
    is_nested = Path(file).parent.name == "Deer"
    stranger = "../Jogging-2/Jogging-2_001.txt" if is_nested else "Jogging-2.txt"
    write_boxes(Path("in", file).parent / stranger, square_boxes(307))
    assert "Passed over 1 file" in cli("import", "in", *OTB).stderr
    assert stored() == [expected]


def test_one_zip_holds_many_trackers():
    for tracker in ("ECO", "ECO-HC", "Staple"):
        write_mat(f"flat/Deer_{tracker}.mat", {"res": square_boxes(71), "fps": 25.0})
    Path("flat/._Deer_ECO.mat").write_bytes(b"resource fork")
    archive = shutil.make_archive("published", "zip", base_dir="flat")
    assert (
        "Found: ECO-HC, ECO, Staple"
        in cli("import", archive, *OTB, "--tracker", "KCF", status=2).stderr
    )
    cli("import", archive, *OTB, "--tracker", "eco")
    assert stored() == ["ECO/Deer.txt"]
    cli("import", archive, *OTB)
    assert stored() == ["ECO-HC/Deer.txt", "ECO/Deer.txt", "Staple/Deer.txt"]
    assert trackbench.score().fps.tolist() == pytest.approx([25] * 3)


def test_a_wrong_length_is_refused_by_name_and_tiger1_from_frame_1_is_cut():
    write_boxes(Path("Mine/Deer.txt"), square_boxes(70))
    write_boxes(Path("Mine/Tiger1.txt"), square_boxes(354))
    log = cli("import", "Mine", *OTB, status=1).stderr
    assert "Deer.txt has 70 rows, but Deer needs 71" in log and "first 5 rows are dropped" in log
    assert stored() == ["Mine/Tiger1.txt"]
    assert trackbench.score().pascal[0] == 1


def test_an_import_replaces_other_results_only_when_told():
    write_boxes(Path("Mine/Deer.txt"), square_boxes(71))
    cli("import", "Mine", *OTB)
    cli("import", "Mine", *OTB)
    write_boxes(Path("Mine/Deer.txt"), square_boxes(71, width=30))
    assert "--overwrite" in cli("import", "Mine", *OTB, status=1).stderr
    assert trackbench.score().pascal[0] == 1
    cli("import", "Mine", *OTB, "--overwrite")
    assert trackbench.score().pascal[0] == 1 / 71


def repeats():
    return trackbench.score().set_index("tracker").repeats.to_dict()


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["Net_256/Deer", "Net_384/Deer"], {"Net_256": 1, "Net_384": 1}),
        (["Net/Deer_256", "Net/Deer_384"], {"Net_256": 1, "Net_384": 1}),
        (["epoch_000/Deer", "epoch_001/Deer"], {"epoch_000": 1, "epoch_001": 1}),
        (["net_000/Deer", "net_050/Deer"], {"net_000": 1, "net_050": 1}),
        (["dimp_000/Deer", "dimp_001/Deer"], {"dimp": 2}),
        (["A/Net/Deer", "B/Net/Deer"], {"A_Net": 1, "B_Net": 1}),
        (["Net/OTB100/Deer", "Net/OTB2013/Deer", "Net/DTB70/Deer"], {"Net": 1}),
        (["OTB-2015/Net/Deer", "TC128/Net/Deer"], {"Net": 1}),
        (["Net_OTB/Deer", "Net_TC128/Deer", "Net_TC128/Ball_ce1"], {"Net_OTB": 1}),
        (["Net/Deer", "Net/tpl_Deer", "Net/nfs_deer"], {"Net": 1}),
        (["Net/unsupervised/Deer/Deer_001", "Net/realtime/Deer/Deer_001"], {"Net": 1}),
    ],
)
def test_which_folders_are_trackers_repeats_or_neither(files, expected):
    for width, file in enumerate(files, 10):
        write_boxes(Path(f"in/{file}.txt"), square_boxes(71, width))
    cli("import", "in", *OTB)
    assert repeats() == expected
    assert trackbench.score().ao.max() == 1 or 2 in expected.values()


def test_a_benchmarks_prefix_picks_its_files_from_a_folder_of_several():
    write_boxes(Path("datasets/tc128/Deer/Deer_gt.txt"), square_boxes(71))
    write_boxes(Path("Net/tpl_Deer.txt"), square_boxes(71))
    write_boxes(Path("Net/Deer.txt"), square_boxes(71, 30))
    cli("import", "Net", "--dataset", "tc128")
    assert trackbench.score().ao.tolist() == [1]


def test_another_benchmarks_results_alone_are_refused():
    write_boxes(Path("in/Net/VOT2018/Deer.txt"), square_boxes(71))
    assert "for another benchmark than otb100" in cli("import", "in", *OTB, status=1).stderr


def test_overwrite_replaces_the_whole_result_and_nothing_else_mixes_versions():
    for repeat in (1, 2):
        write_boxes(Path(f"old/T/Deer/Deer_00{repeat}.txt"), square_boxes(71, 30))
    write_boxes(Path("new/T/Tiger1.txt"), square_boxes(349))
    cli("import", "old", *OTB)
    assert "--overwrite" in cli("import", "new", *OTB, status=1).stderr
    cli("import", "new", *OTB, "--overwrite")
    assert stored() == ["T/Tiger1.txt"]
    write_boxes(Path("new/T/Deer.txt"), square_boxes(71))
    cli("import", "new", *OTB)
    assert stored() == ["T/Deer.txt", "T/Tiger1.txt"]


@pytest.mark.parametrize("cause", ["corners", "fractions"])
@pytest.mark.parametrize("given_rows", [0, 1])
def test_boxes_that_are_not_in_pixels_are_refused_once(cause, given_rows):
    for name, length in LENGTHS.items():
        boxes = square_boxes(length + 5 * (name == "Tiger1"))[-length:]
        own = boxes[given_rows:]
        own[:] = own / 64 if cause == "fractions" else own + np.pad(own[:, :2], ((0, 0), (2, 0)))
        write_boxes(Path(f"Mine/{name}.txt"), boxes)
    message = cli("import", "Mine", *OTB, status=1).stderr
    assert message.count(f"look like {cause}") == 1 and "Human4-2, Jogging-1, Tiger1" in message
    assert stored() == []


@pytest.mark.parametrize("text", ["1,1,5,5\n2\n", "1\n7\n", "1\nm1,1,2,2,0,5\n"])
def test_what_is_neither_a_box_nor_a_code_is_refused(text):
    Path("Deer.txt").write_text(text + "1,1,5,5\n" * 69)
    message = cli("import", "Deer.txt", *OTB, status=1).stderr
    assert ("A mask is" if "m" in text else "A lone number") in message


@pytest.mark.parametrize("axes", [(0, 1, 2), (1, 2, 0)])
def test_a_mat_file_may_hold_five_repeats(axes):
    boxes = np.stack([square_boxes(71, width) for width in range(10, 15)]).transpose(axes)
    write_mat("in/Deer_Cells.mat", {"res": boxes})
    savemat("in/Deer_Plain.mat", {"results": boxes})
    cli("import", "in", *OTB)
    assert repeats() == {"Cells": 5, "Plain": 5}


def test_export_replaces_no_file_unasked():
    export = ["export", "out", *OTB, "--format", "otb"]
    write_boxes(Path("Mine/Deer.txt"), square_boxes(71))
    cli("import", "Mine", *OTB)
    cli(*export), cli(*export)
    shutil.rmtree("out/results_OPE")
    (theirs := Path("out/results_TRE_CVPR13/deer_Mine.mat")).write_text("theirs")
    assert "--overwrite" in cli(*export, status=1).stderr
    assert theirs.read_text() == "theirs" and not Path("out/results_OPE").exists()
    cli(*export, "--overwrite")
    assert len(read_mat(theirs)) == 1


def test_an_export_leaves_no_repeat_of_an_earlier_one():
    write_boxes(Path("Mine/Deer.txt"), square_boxes(71))
    cli("import", "Mine", *OTB)
    old = write_boxes(Path("out/results/Mine/unsupervised/Deer/Deer_002.txt"), square_boxes(71))
    assert old.name in cli("export", "out", *OTB, "--format", "vot", status=1).stderr
    cli("export", "out", *OTB, "--format", "vot", "--overwrite")
    assert [path.name for path in old.parent.iterdir()] == ["Deer_001.txt"]


def test_integer_and_transposed_and_hdf5_files_read_alike():
    boxes = np.array([[200, 200, 100, 100], [250, 10, 90, 80]])
    savemat("transposed.mat", {"results": {"res": boxes.T, "transformType": "rect"}})
    with h5py.File("new.mat", "w", userblock_size=512) as file:
        run = file.create_group("#refs#/a")
        run["res"], run["type"] = boxes.T.astype(np.int16), np.array([[*b"rect"]], np.uint16).T
        run["type"].attrs["MATLAB_class"] = np.bytes_("char")
        file["results"] = np.array([[run.ref]], dtype=h5py.ref_dtype)
    for path in (
        write_mat("bytes.mat", {"res": boxes.astype(np.uint8)}),
        "transposed.mat",
        "new.mat",
    ):
        ((run,),) = read_mat(Path(path))
        assert run.boxes.dtype == float and run.boxes.tolist() == boxes.tolist()


@pytest.mark.parametrize(
    ("kind", "rows", "box"),
    [
        # The template is 8 by 4.
        ("ivtAff", [[50.5, 30.5, 2, 0, 0, 3]], [42, 24, 16, 12]),
        ("L1Aff", [[2, 0, 0, 3, 10, 20]], [23, 12, 10, 15]),
        ("4corner", [[10, 20.5, 20.5, 10], [5, 5, 9, 9]], [10, 5, 12, 5]),
        ("affine", [[15, 20, 15, 10], [0, 5, 10, 5]], [10, 0, 11, 11]),
        ("LK_Aff", [[1, 0, 10], [0, 0, 20]], [12, 21, 7, 8]),
        ("SIMILARITY", [[2, np.pi / 2, 100, 50]], [84, 52, 15, 7]),
    ],
)
def test_affine_types_by_hand(kind, rows, box):
    assert boxes_from(kind, np.array(rows, dtype=float), np.array([8.0, 4.0])).tolist() == [box]
    path = write_mat("warp.mat", {"type": kind, "res": np.tile(rows, (3, 1)), "tmplsize": [8, 4]})
    assert read_mat(path)[0][0].boxes.tolist() == [box] * 3


def test_a_damaged_foreign_or_huge_mat_file_is_refused(monkeypatch):
    whole = write_mat("a.mat", {"res": np.zeros((50_000, 4))}).read_bytes()
    Path("cut.mat").write_bytes(whole[:300])
    savemat("other.mat", {"x": 1})
    for name in ("cut.mat", "other.mat"):
        with pytest.raises(TrackbenchError, match=f"{name} is not an OTB result file"):
            read_mat(Path(name))
    monkeypatch.setattr("trackbench.limits.MAT_BYTES", 2**20)
    assert len(whole) < 2**20
    with pytest.raises(TrackbenchError, match="more than the limit of 1 MB"):
        read_mat(Path("a.mat"))


@pytest.mark.parametrize(
    ("layout", "file"),
    [
        ("got10k", "OTB2015/Mine/Human4.txt"),
        ("pysot", "OTB100/Mine/Human4-2.txt"),
        ("pytracking", "Mine/default/Human4_2.txt"),
        ("otb", "results_OPE/Human4-2_Mine.mat"),
        ("otb", "results_TRE_CVPR13/jogging-1_Mine.mat"),
    ],
)
def test_each_export_imports_back_to_the_same_boxes(layout, file):
    for name, length in LENGTHS.items():
        write_boxes(Path(f"Mine/{name}.txt"), square_boxes(length) + 1 / 3)
    cli("import", "Mine", *OTB)
    cli("export", "out", *OTB, "--format", layout)
    assert Path("out", file).is_file()
    cli("import", "out", *OTB, "--results", "again", "--tracker", "Mine")
    assert stored_boxes(Path("again")) == stored_boxes(Path("results"))


def test_several_runs_in_a_file_are_tre_or_sre():
    deer = trackbench.load_dataset("otb100")["Deer"]
    temporal = [{"res": square_boxes(71)[at:], "startFrame": at + 1} for at in deer.tre_starts]
    write_mat("in/TRE/Deer_Mine.mat", *temporal)
    write_mat("in/SRE/Deer_Mine.mat", *[{"res": square_boxes(71, 30), "startFrame": 1}] * 12)
    cli("import", "in", *OTB)
    assert trackbench.score().set_index("protocol").pascal.to_dict() == {
        "ope": 1,
        "tre": 1,
        "sre": 1 / 71,
    }
    cli("export", "out", *OTB, "--format", "otb")
    runs = [
        read_mat(Path(f"out/results_{kind}_CVPR13/deer_Mine.mat"))[0] for kind in ("TRE", "SRE")
    ]
    assert list(map(len, runs)) == [20, 12]
    cli("import", "out", *OTB, "--results", "again")
    assert stored_boxes(Path("again")) == stored_boxes(Path("results"))


def test_vot_reset_results_with_polygons_and_repeats():
    write_boxes(Path("datasets/vot2016/bag/groundtruth.txt"), [[0, 0, 10, 0, 10, 10, 0, 10]] * 20)
    folder = Path("VOT2016/Siam/baseline/bag")
    folder.mkdir(parents=True)
    (folder / "bag_001.txt").write_text("1.0\n" + "0,0,10,0,10,5,0,5\n" * 19)
    (folder / "bag_002.txt").write_text("1\n" + "0,0,10,5\n" * 17 + "2\n0\n")
    assert cli("import", "VOT2016", "--dataset", "vot2016").stdout == cli("score").stdout
    (row,) = trackbench.score().to_dict("records")
    assert (row["tracker"], row["repeats"], row["accuracy"], row["failures"]) == (
        "Siam",
        2,
        pytest.approx(6 / 11),
        0.5,
    )
    cli("export", "out", "--dataset", "vot2016", "--format", "pysot")
    assert Path("out", folder, "bag_002.txt").read_text() == (folder / "bag_002.txt").read_text()


def write_binary(path, regions):
    """As VOT's Python toolkit does. A number is a code."""
    content = struct.pack("<hI", 1, len(regions))
    for region in regions:
        if np.isscalar(region):
            content += struct.pack("<BI", 0, region)
        else:
            head = struct.pack("<B", 1) if len(region) == 4 else struct.pack("<BH", 2, 4)
            content += head + struct.pack(f"<{len(region)}f", *region)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def test_rotated_regions_are_scored_and_exported_as_they_are():
    diamond = [20, 0, 40, 20, 20, 40, 0, 20]
    write_boxes(Path("datasets/vot2018/kite/groundtruth.txt"), [diamond] * 15)
    write_binary(path := Path("in/Siam/baseline/kite/kite_001.bin"), [1, *[diamond] * 14])
    cli("import", "in", "--dataset", "vot2018")
    assert trackbench.score().accuracy[0] == 1
    cli("export", "out", "--dataset", "vot2018", "--format", "vot")
    exported = Path("out/results/Siam/baseline/kite/kite_001.txt").read_text()
    assert exported == "1\n" + "20,0,40,20,20,40,0,20\n" * 14
    path.write_bytes(path.read_bytes()[:-3])
    assert "cut short" in cli("import", "in", "--dataset", "vot2018", status=1).stderr


def test_anchor_files_are_multistart_runs():
    vot, truth = ["--dataset", "vot2022"], square_boxes(30)
    write_boxes(Path("datasets/vot2022/kite/groundtruth.txt"), truth)
    write_boxes(Path("datasets/vot2022/kite/anchor.value"), [1] + [0] * 19 + [-1] + [0] * 9)
    write_binary(Path("in/Siam/baseline/kite/kite_00000000.bin"), [1, *truth[1:]])
    assert "has 1 run, but kite needs 2" in cli("import", "in", *vot, status=1).stderr
    write_binary(Path("in/Siam/baseline/kite/kite_00000020.bin"), [1, *truth[19::-1]])
    cli("import", "in", *vot)
    (row,) = trackbench.score().to_dict("records")
    assert (row["protocol"], row["robustness"]) == ("multistart", 1)
    assert row["accuracy"] == pytest.approx(49 / 51)
    assert "Try --format vot" in cli("export", "out", *vot, status=1).stderr
    cli("export", "out", *vot, "--format", "vot")
    cli("import", "out", *vot, "--results", "again")
    assert stored_boxes(Path("again")) == stored_boxes(Path("results"))


def test_long_term_results_are_one_pass_and_keep_their_confidences():
    vot, box = ["--dataset", "votlt2018"], "5,5,10,10\n"
    write_boxes(
        Path("datasets/votlt2018/kite/groundtruth.txt"), [[5, 5, 10, 10]] * 3 + [[np.nan] * 4] * 2
    )
    folder = Path("VOT2018-LT/Siam/longterm/kite")
    folder.mkdir(parents=True)
    files = {
        "kite_001.txt": f"1\n{box * 3}0\n",
        "kite_001_confidence.value": "\n0.9\n0.8\n0.1\nnan\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    assert cli("import", "VOT2018-LT", *vot).stdout == cli("score").stdout
    (row,) = trackbench.score().to_dict("records")
    assert (row["protocol"], row["f_score"], row["false_alarms"]) == ("ope", 1, 1 / 2)
    cli("export", "out", *vot, "--format", "pysot")
    assert {name: Path("out", folder, name).read_text() for name in files} == files
    (folder / "kite_001_confidence.value").write_text("0.9\n")
    assert "has 1 lines for 5 rows" in cli("import", "VOT2018-LT", *vot, status=1).stderr
    (folder / "kite_001_confidence.value").write_text('n/a\n"0,9"\n0.8,\nhigh\n-inf\n')
    assert "line 4: 'high' is not" in cli("import", "VOT2018-LT", *vot, status=1).stderr


def test_the_csv_of_track_keeps_its_confidences():
    rows = [
        f"{n + 1},{x},{y},{w},{h},{n / 100},0" for n, (x, y, w, h) in enumerate(square_boxes(71))
    ]
    Path("Deer.csv").write_text("\n".join(["frame,x,y,w,h,confidence,lost", *reversed(rows)]))
    cli("import", "Deer.csv", *OTB, "--tracker", "mine")
    record = json.loads(Path("results/otb100/mine/Deer.json").read_text())
    assert record["confidences"] == [n / 100 for n in range(71)]


def test_trackingnet_gives_a_flat_archive_of_names_in_their_own_case():
    for name in ("-Dz7_0", "-dz7_0"):
        write_frames(Path("datasets/TrackingNet/TEST/frames", name), square_boxes(11), "%d.png", 0)
        write_boxes(Path(f"datasets/TrackingNet/TEST/anno/{name}.txt"), square_boxes(1))
    cli("run", "--tracker", fake("Exact"), "--name", "mine", "--dataset", "trackingnet")
    with zipfile.ZipFile("results/trackingnet/mine/mine.zip") as archive:
        assert archive.namelist() == ["-Dz7_0.txt", "-dz7_0.txt"]
        boxes = np.loadtxt(archive.open("-dz7_0.txt"), delimiter=",")
    np.testing.assert_equal(boxes, square_boxes(11))


def test_a_real_trackingnet_submission_is_written_again_as_it_was(shared):
    (theirs,) = (shared / "reference/results/trackingnet").rglob("*.zip")
    with zipfile.ZipFile(theirs) as archive:
        files = {name: archive.read(name) for name in archive.namelist()[:20]}
    Path("datasets/trackingnet/TEST/anno").mkdir(parents=True)
    for name, content in files.items():
        Path("datasets/trackingnet/TEST/anno", name).write_bytes(content.partition(b"\n")[0])
    cli("import", theirs, "--dataset", "trackingnet", "--tracker", "T")
    cli("export", "out", "--dataset", "trackingnet")
    with zipfile.ZipFile("out/T.zip") as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == files


def test_a_crash_is_exported_as_misses(scenes):
    cli("run", "--tracker", fake("Faulty"), "--name", "faulty", "--dataset", scenes, status=1)
    cli("export", "out", "--dataset", scenes, "--format", "otb")
    cli("import", "out", "--dataset", scenes, "--results", "again")
    assert (
        trackbench.score(results="again").pascal[0]
        == trackbench.score().pascal[0]
        == pytest.approx(7 / 9)
    )


def test_got10k_test_split_gives_a_submission_archive():
    folder = Path("datasets/got10k/test/GOT-10k_Test_000001")
    write_frames(folder, square_boxes(5), "%08d.png")
    write_boxes(folder / "groundtruth.txt", square_boxes(1))
    log = cli(
        "run", "--tracker", fake("Exact"), "--name", "mine", "--dataset", "got10k_test"
    ).stderr
    assert "results/got10k_test/mine/mine.zip" in log
    assert "withholds its ground truth" in cli("score", status=1).stderr
    cli("export", "out", "--dataset", "got10k-test")
    stem = "GOT-10k_Test_000001/GOT-10k_Test_000001"
    with zipfile.ZipFile("out/mine.zip") as archive:
        assert archive.namelist() == [f"{stem}_001.txt", f"{stem}_time.txt"]
        boxes = np.loadtxt(archive.open(f"{stem}_001.txt"), delimiter=",")
        assert np.loadtxt(archive.open(f"{stem}_time.txt")).shape == (5,)
    np.testing.assert_equal(boxes, square_boxes(5))


def test_got10k_scores_equal_the_got10k_packages(monkeypatch):
    from got10k.experiments import ExperimentGOT10k

    rng = np.random.default_rng(0)
    for name, length in (("one", 9), ("two", 30)):
        folder = Path("datasets/got10k/val", name)
        write_frames(folder, square_boxes(length), "%08d.jpg")
        write_boxes(folder / "groundtruth.txt", square_boxes(length))
        for label in ("cover", "absence", "cut_by_image"):
            write_boxes(folder / f"{label}.label", np.arange(1, length + 1) % 4)
        (folder / "meta_info.ini").write_text("[METAINFO]\nresolution: (36, 48)")
        for repeat in (1, 2):
            boxes = square_boxes(length) + rng.normal(0, 2, (length, 4))
            write_boxes(Path(f"in/GOT-10k/Mine/{name}/{name}_00{repeat}.txt"), boxes)
        write_boxes(Path(f"in/GOT-10k/Mine/{name}/{name}_time.txt"), [[0.1, 0.1]] * length)
    Path("datasets/got10k/val/list.txt").write_text("one\ntwo")
    cli("import", "in", "--dataset", "got10k")
    cli("export", "out", "--dataset", "got10k")
    monkeypatch.setattr(ExperimentGOT10k, "plot_curves", lambda *arguments: None)
    theirs = ExperimentGOT10k("datasets/got10k", "val", "out").report(["Mine"])["Mine"]["overall"]
    (ours,) = json.loads(cli("score", "--format", "json").stdout)
    assert (ours["ao"], ours["sr_50"], ours["fps"]) == pytest.approx(
        (theirs["ao"], theirs["sr"], 10), abs=1e-6
    )
    assert "AO" in cli("score").stdout


@pytest.mark.parametrize(
    ("times", "cause"),
    [("0.1\n" * 30 + "slow\n" + "0.1\n" * 40, "line 31"), ("0.1\n" * 9, "9 lines for 71 rows")],
    ids=["a word", "cut short"],
)
def test_damaged_times_are_named_and_their_boxes_are_kept(times, cause):
    write_boxes(Path("Mine/Deer.txt"), square_boxes(71))
    Path("Mine/Deer_time.txt").write_text(times)
    said = " ".join(cli("import", "Mine", *OTB).stderr.split())
    assert "without the times of 1 run: Mine/Deer_time.txt" in said
    assert cause in said
    assert stored() == ["Mine/Deer.txt"]


@pytest.mark.parametrize(("rows_off", "flags"), [(1, ""), (71, "starts on another object")])
def test_a_run_that_starts_on_another_object_is_flagged(rows_off, flags):
    boxes = square_boxes(71)
    boxes[:rows_off] = 200, 100, 10, 10
    write_boxes(Path("Net/Deer.txt"), boxes)
    assert ("another object" in cli("import", "Net", *OTB).output) == bool(flags)
    assert trackbench.score()["flags"].tolist() == [flags]


def test_eight_numbers_a_row_are_read_under_the_header_that_the_refusal_advises():
    corners = corners_of(square_boxes(71)).reshape(-1, 8)
    path = write_boxes(Path("Net/Deer.txt"), corners)
    header = cli("import", "Net", *OTB, status=1).stderr.split()[-1].rstrip(".")
    path.write_text(f"{header}\n{path.read_text()}")
    cli("import", "Net", *OTB)
    assert trackbench.score().ao.tolist() == pytest.approx([1])
