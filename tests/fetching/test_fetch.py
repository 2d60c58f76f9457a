"""Downloads, from a server that the test starts on loopback."""

import io
import json
import shutil
import socket
import tarfile
import threading
import zipfile
import zlib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from scenes import cli, fake, square_boxes, write_boxes, write_frames

from trackbench import TrackbenchError, load_dataset
from trackbench.io.archives import unpack


class Handler(SimpleHTTPRequestHandler):
    def log_request(self, *arguments):
        self.server.requested.append(self.path)

    def log_error(self, *arguments):
        pass

    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0]
        if script := server.scripts.get(path):
            answer = script.pop(0)
            return answer and self.answer(*answer)  # None hangs up
        file = Path(self.translate_path(path))
        if not file.is_file():
            return self.answer(404)
        content = file.read_bytes()
        headers, start = {"ETag": f'"{zlib.crc32(content)}"'}, 0
        if server.resumes and self.headers["If-Range"] == headers["ETag"]:
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        end = min(server.cut_at.get(path, len(content)), start + server.most_bytes)
        self.answer(206 if start else 200, headers, content[start:], max(end - start, 0))

    def answer(self, status, headers=(), body=b"", most=None):
        self.send_response(status)
        for key, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(key, value)
        self.end_headers()
        self.server.sent += len(body[:most])
        self.wfile.write(body[:most])


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the downloader would have slept."""
    seconds = []
    monkeypatch.setattr("trackbench.fetching.web.sleep", seconds.append)
    monkeypatch.setattr("trackbench.fetching.web._have_delivered", set())
    return seconds


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    Path("served").mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory="served")) as running:
        running.requested, running.scripts, running.cut_at = [], {}, {}
        running.resumes, running.most_bytes, running.sent = True, 2**30, 0
        running.url = f"http://127.0.0.1:{running.server_port}"
        monkeypatch.setenv("TRACKBENCH_MIRRORS", running.url)
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.shutdown()


@pytest.fixture
def dead_address():
    """A port that the test holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def otb(real_data, server):
    """The real folders, of which the server offers a zip each."""
    folder = real_data("otb100/Man", "otb100/Football1") / "otb100"
    for name in ("Man", "Football1"):
        shutil.make_archive(f"served/{name}", "zip", folder, name)
    return folder


def names(dataset="otb100"):
    return [sequence.name for sequence in load_dataset(dataset) if sequence.has_frames]


def test_a_run_on_a_new_machine_fetches_only_what_it_needs(otb, server):
    run = ["run", "--tracker", fake("Still"), "--dataset", "otb100", "--sequence"]
    result = cli(*run, "man")
    assert f"Fetching 1 video from {server.url}, roughly 6.1 MB" in result.stderr
    assert "1 of 100" in result.stdout
    cli(*run, "Man", "--sequence", "Football1")
    assert server.requested == ["/Man.zip", "/Football1.zip"]


def test_a_users_partial_folder_is_run_as_it_is(otb, server):
    shutil.copytree(otb / "Man", "datasets/otb100/Man")
    result = cli("run", "--tracker", fake("Still"), "--dataset", "otb100")
    assert "holds 1 of 100" in result.stderr and "trackbench fetch otb100" in result.stderr
    assert server.requested == []


BOTH = ["fetch", "otb100", "--sequence", "Man", "--sequence", "Football1"]


def served_bytes():
    return sum(path.stat().st_size for path in Path("served").glob("*.zip"))


def test_a_download_that_broke_off_goes_on_from_its_last_byte(otb, server):
    server.cut_at["/Football1.zip"] = 50_000
    message = cli(*BOTH, status=1).stderr
    assert "broke off" in message and "run the same command again" in message
    assert [path.name for path in Path("datasets/otb100").glob("[!.]*")] == ["Man"]
    server.cut_at.clear()
    cli(*BOTH)
    assert names() == ["Football1", "Man"] and server.sent == served_bytes()
    assert not Path("datasets/otb100/.downloads").exists()


def test_a_connection_that_keeps_breaking_still_gives_the_file(otb, server):
    server.most_bytes = 60_000
    cli(*BOTH)
    assert len(server.requested) > 6 and server.sent == served_bytes()


@pytest.mark.parametrize("cause", ["no ranges", "another file"])
def test_a_cut_file_that_cannot_be_resumed_starts_again(otb, server, cause):
    server.cut_at["/Man.zip"] = 50_000
    cli(*BOTH, status=1)
    server.cut_at.clear()
    if cause == "no ranges":
        server.resumes = False
    else:
        shutil.move(shutil.make_archive("Man", "tar", otb, "Man"), "served/Man.zip")
    cli(*BOTH)
    assert names() == ["Football1", "Man"]


def test_a_server_that_throttles_is_waited_for(otb, server, waits):
    server.scripts["/Football1.zip"] = [(429, {"Retry-After": "70"}), (503,), *[None] * 4]
    assert "Trying again in 70 s" in cli(*BOTH).stderr
    assert names() == ["Football1", "Man"] and waits == [70, 2, 4, 8, 16, 32]


@pytest.mark.parametrize(
    ("answer", "requests"), [((429, {"Retry-After": "7200"}), 1), ((503,), 6), ((500,), 6)]
)
def test_a_server_that_stays_down_is_given_up(otb, server, waits, answer, requests):
    server.scripts["/Man.zip"] = [answer] * 20
    assert "run the same command again" in cli(*BOTH, status=1).stderr
    assert server.requested == ["/Man.zip"] * requests and sum(waits) <= 30


@pytest.mark.parametrize("files", [["all videos.tar.gz"], ["zips/Bolt.zip", "zips/Man.zip"]])
def test_a_hugging_face_repository_is_listed(otb, server, files):
    wanted = Path("served/datasets/someone/otb/resolve/main", files[-1])
    wanted.parent.mkdir(parents=True)
    shutil.move(
        shutil.make_archive("Man", "gztar" if len(files) == 1 else "zip", otb, "Man"), wanted
    )
    listing = "/api/datasets/someone/otb/tree/main"
    pages = [["README.md", *files[:-1]], files[-1:]]
    links = [{"Link": f'<{server.url}{listing}?cursor=2>; rel="next"'}, {}]
    server.scripts[listing] = [
        (200, link, json.dumps([{"type": "file", "path": p, "size": 3e6} for p in page]).encode())
        for link, page in zip(links, pages, strict=True)
    ]
    source = f"{server.url}/datasets/someone/otb"
    assert " 3.0 MB." in cli("fetch", "otb100", "--sequence", "Man", "--from", source).stderr
    assert names() == ["Man"] and len(server.requested) == 3


def test_mirrors_are_tried_in_order_and_wrong_ones_are_refused(
    otb, server, dead_address, monkeypatch
):
    for mirror, spoil in {
        "shifted": lambda man: write_boxes(man / "groundtruth_rect.txt", square_boxes(134)),
        "short": lambda man: (man / "img/0100.jpg").unlink(),
    }.items():
        spoil(shutil.copytree(otb / "Man", Path(mirror, "Man")))
        shutil.make_archive(f"served/{mirror}/Man", "zip", mirror, "Man")
    Path("served/parked").mkdir()
    Path("served/parked/Man.zip").write_text("<html>This domain is for sale</html>")
    bad = [
        dead_address,
        *(f"{server.url}/{name}" for name in ("gone", "parked", "shifted", "short")),
    ]
    monkeypatch.setenv("TRACKBENCH_MIRRORS", " ".join(bad))
    message = cli("fetch", "otb100", "--sequence", "Man", status=1).stderr.partition(
        "Could not fetch"
    )[2]
    causes = ["does not answer", "404", "not a whole zip", "not the benchmark's", "frame 100"]
    assert [message.index(cause) for cause in causes] == sorted(map(message.index, causes))
    assert "datasets/otb100/<Name>/, with its frames in img/" in message
    monkeypatch.setenv("TRACKBENCH_MIRRORS", " ".join([*bad, server.url]))
    cli("fetch", "otb100", "--sequence", "Man")
    assert names() == ["Man"]


def test_archives_at_hand_and_one_archive_of_everything(otb, server):
    assert "Football1" not in cli("fetch", "otb100", "--from", "served", "--sequence", "Man").stderr
    cli("fetch", "otb100", "--from", "served")
    assert names() == ["Football1", "Man"] and server.requested == []
    shutil.copytree("datasets/otb100", "bundle/OTB2015")
    shutil.make_archive("served/all", "tar", "bundle")
    shutil.rmtree("datasets")
    cli("fetch", "otb100", "--from", f"{server.url}/all.tar", "--sequence", "Man")
    assert names() == ["Man"]


def test_fetching_adds_frames_to_annotations_and_replaces_nothing(otb):
    mine = Path("datasets/otb100/Man/groundtruth_rect.txt")
    corrected = write_boxes(mine, square_boxes(134)).read_text()
    cli("fetch", "otb100", "--sequence", "Man")
    assert names() == ["Man"] and mine.read_text() == corrected


def serve_vot(lengths):
    sequences = []
    for name, (frames, listed) in lengths.items():
        write_frames(Path("raw", name, "color"), square_boxes(frames), "%08d.jpg")
        write_boxes(Path("raw", name, "boxes/groundtruth.txt"), square_boxes(frames))
        shutil.make_archive(f"served/sequences/{name}", "zip", f"raw/{name}/color")
        shutil.make_archive(f"served/vot/main/{name}", "zip", f"raw/{name}/boxes")
        channels = {"color": {"url": f"../../sequences/{name}.zip", "compressed": 2_000_000}}
        sequences.append(
            {
                "name": name,
                "length": listed,
                "annotations": {"url": f"{name}.zip"},
                "channels": channels,
            }
        )
    Path("served/vot/main/description.json").write_text(json.dumps({"sequences": sequences}))


def test_vot_is_fetched_from_its_description_and_completed_from_the_same_place(server):
    serve_vot({"ants": (5, 5), "bees": (6, 6)})
    log = cli("fetch", "vot2018", "--from", f"{server.url}/vot/main", "--sequence", "ants").stderr
    assert f"Fetching 1 video from {server.url}/vot/main, roughly 2.0 MB" in log
    assert names("vot2018") == ["ants"]
    assert "2 of 60" in cli("run", "--tracker", fake("Exact"), "--dataset", "vot2018").stdout
    assert server.requested.count("/sequences/ants.zip") == 1


@pytest.mark.parametrize("spelling", ["liverRun", "liverrun"])
def test_a_vot_sequence_keeps_its_capitals(server, spelling):
    serve_vot({"liverRun": (5, 5), "bees": (6, 6)})
    for _ in range(2):
        cli("fetch", "votlt2018", "--from", f"{server.url}/vot/main", "--sequence", spelling)
    assert names("votlt2018") == ["liverRun"]
    assert server.requested.count("/sequences/liverRun.zip") == 1


def test_a_vot_sequence_that_is_not_the_listed_or_the_known_one_is_refused(server):
    serve_vot({"ants": (5, 9), "ball2": (41, 41)})
    message = cli("fetch", "vot2015", "--from", f"{server.url}/vot/main", status=1).stderr
    assert "ants has 5 frames, not 9" in message and "ball2's ground truth is not" in message


def test_a_dataset_behind_a_form_gets_instructions(server):
    assert "got-10k.aitestunion.com" in cli("fetch", "got10k", status=1).stderr


@pytest.mark.parametrize("name", ["../outside.txt", "a/../../outside.txt", "..\\outside.txt"])
def test_an_archive_cannot_write_outside_its_folder(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as archive:
        archive.writestr(name, "x")
    with pytest.raises(TrackbenchError, match="points outside"):
        unpack(tmp_path / "bad.zip", tmp_path / "into")
    assert [path.name for path in tmp_path.iterdir()] == ["bad.zip"]


def test_links_in_an_archive_are_not_made(tmp_path):
    link, file = tarfile.TarInfo("door"), tarfile.TarInfo("door/outside.txt")
    link.type, link.linkname, file.size = tarfile.SYMTYPE, str(tmp_path), 1
    with tarfile.open(tmp_path / "bad.tar", "w") as archive:
        archive.addfile(link)
        archive.addfile(file, io.BytesIO(b"x"))
    unpack(tmp_path / "bad.tar", tmp_path / "into")
    assert not (tmp_path / "outside.txt").exists() and not (tmp_path / "into/door").is_symlink()


@pytest.mark.parametrize(
    ("compression", "message"),
    [(zipfile.ZIP_DEFLATED, "expands past the limit"), (zipfile.ZIP_STORED, "is over the limit")],
)
def test_size_limits(server, monkeypatch, compression, message):
    monkeypatch.setattr("trackbench.limits.ARCHIVE_BYTES", 2**20)
    with zipfile.ZipFile("served/Man.zip", "w", compression) as archive:
        archive.writestr("Man/big", bytes(2**21))
    assert message in cli("fetch", "otb100", "--sequence", "Man", status=1).stderr


def test_a_folder_filled_by_hand_after_a_failed_download_is_the_users(otb, server):
    cli("fetch", "otb100", "--sequence", "Bolt", status=1)
    shutil.copytree(otb / "Man", "datasets/otb100/Man")
    cli("run", "--tracker", fake("Still"), "--dataset", "otb100")
    assert server.requested == ["/Bolt.zip"]


def test_data_that_names_the_benchmarks_own_folder_starts_no_download(otb, server):
    run = ["run", "--tracker", fake("Still"), "--dataset", "otb100", "--data", otb]
    assert "--data is the folder above" in cli(*run, status=2).stderr
    assert server.requested == []
