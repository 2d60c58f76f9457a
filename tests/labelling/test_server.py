import signal
import socket
from urllib.parse import urlsplit

import cv2
import numpy as np
import psutil
import pytest
import requests
from scenes import cli, wait_until

import trackbench

BOX = {"0": [2, 5, 10, 10]}


@pytest.fixture
def web():
    with requests.Session() as session:
        session.trust_env = False  # no proxy
        yield session


def test_frames_have_the_numbers_and_pixels_of_a_run(clips, serving, web):
    _, address = serving("label", "--dataset", clips)
    web.patch(f"{address}clips/0/targets/1", json=BOX).raise_for_status()
    phone = trackbench.load_dataset(clips)["phone"].frames
    frames = list(phone.stream())
    for index in (40, 0, 1, 2, 7, 30, 29, 13, 12, 11, 31):
        answer = web.get(f"{address}clips/0/frames/{index}.png")
        picture = cv2.imdecode(np.frombuffer(answer.content, np.uint8), cv2.IMREAD_COLOR_RGB)
        np.testing.assert_equal(picture, frames[index])
        assert float(answer.headers["Seconds"]) == pytest.approx((index + index**2 // 20) / 25)


def test_only_the_page_itself_is_answered_and_only_with_frames(clips, serving, web):
    process, address = serving("label", "--dataset", clips)
    listening = [each.laddr.ip for each in psutil.Process(process.pid).net_connections()]
    assert listening == ["127.0.0.1"]
    root = address.removesuffix(urlsplit(address).path)
    for path in ("/", "/clips", "/page.js", f"/{'0' * 32}/clips", "/\u00e9/"):
        assert web.get(root + path).status_code == 403
    change = f"{address}clips/0/targets/1"
    for origin in ("http://other.test", "http://127.0.0.1:1", "null"):
        assert web.patch(change, json=BOX, headers={"Origin": origin}).status_code == 403
    assert web.get(f"{address}clips", headers={"Host": "other.test"}).status_code == 400
    absent = "clips/2/frames/0.png", "clips/0/frames/41.png", "street.mp4", "..%2Fserver.py"
    assert {web.get(address + path).status_code for path in absent} == {404}
    for body in ("[", '{"0": [1, 2, 3]}', '{"0": [1, 2, 0, 4]}', '{"0": [NaN, 2, 3, 4]}'):
        assert web.patch(change, data=body).status_code == 400
    assert not list(clips.glob("*.csv"))

    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert web.patch(change, json=BOX, headers=tunnel).ok
    process.send_signal(signal.SIGINT)
    said, errors = process.communicate()
    assert (process.returncode, "Traceback" in errors) == (0, False)
    assert said.startswith("Next: trackbench run")


def test_the_browser_is_opened_apart_from_the_commands_output(clips, serving, monkeypatch, web):
    browser, opened = clips.parent / "browser", clips.parent / "opened"
    browser.write_text(f'#!/bin/sh\necho chatter\necho "$1" > "{opened}"\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    process, address = serving("track", clips / "street.mp4", "--tracker", "dnf")
    wait_until(lambda: opened.exists() and opened.read_text())
    assert opened.read_text().strip() == address
    web.post(f"{address}finish")
    said, errors = process.communicate()
    assert (process.returncode, said, "No box was dragged" in errors) == (2, "", True)


def test_ctrl_c_ends_track_though_a_box_was_dragged(clips, serving, web):
    process, address = serving("track", clips / "street.mp4", "--tracker", "dnf")
    web.patch(f"{address}clips/0/targets/1", json=BOX).raise_for_status()
    process.send_signal(signal.SIGINT)
    assert (process.communicate()[0], process.returncode) == ("", 1)


def test_what_cannot_be_labelled_is_refused(clips, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "holds no videos" in cli("label", "--dataset", "empty", status=2).stderr
    assert "has its own labels" in cli("label", "--dataset", "demo", status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        said = cli("label", "--dataset", clips, "--port", port, status=1).stderr
    assert "already in use" in said
