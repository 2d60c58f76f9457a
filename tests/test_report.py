import os
import shutil
from pathlib import Path

import pytest
from awkward import AWKWARD, awkward_results
from scenes import cli, import_shifted, write_scenes


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    return awkward_results(tmp_path_factory.mktemp("awkward"))


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    candidates = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    program = next(filter(None, candidates), None)
    if program is None:
        required = os.environ.get("TRACKBENCH_REQUIRE_BROWSER") == "1"
        (pytest.fail if required else pytest.skip)("needs Chromium on the PATH")
    quiet = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


def test_the_report_works_offline_in_a_browser(awkward, browser):
    report = Path(cli("report", "--results", awkward).stdout.strip())
    page = browser.new_context(offline=True).new_page()
    troubles = []
    for event in ("pageerror", "dialog", "requestfailed", "console"):
        page.on(event, lambda trouble: troubles.append(trouble))
    page.goto(report.as_uri())
    assert page.locator(".ranking tbody td:nth-child(2)").all_inner_texts() == ["faulty", *AWKWARD]
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    assert "research code" in page.locator(".failure").text_content()
    assert "fakes.py:Faulty" in page.locator(".origins").inner_text()

    names = page.locator(".sequences tr[data-index] td:first-child")
    page.get_by_role("button", name="faulty").click()
    assert names.first.inner_text() == "s1"
    page.get_by_role("button", name="Frames").click()
    assert names.all_inner_texts() == ["s0", "s1", "s2", "s3", "s4", "<b>&$x^$"]

    names.nth(2).click()
    detail = page.locator(".detail")
    assert detail.locator(".timeline path[data-rank]").count() == 4
    assert detail.locator(".lost").count() == 1
    assert detail.locator(".frames image").count() >= 2
    detail.get_by_label("1. faulty").uncheck()
    assert not detail.locator(".lost").is_visible()
    assert AWKWARD[0] in detail.inner_text()
    names.nth(2).click()
    assert detail.count() == 0 and troubles == []


def test_the_report_needs_no_frames(tmp_path):
    dataset = write_scenes(tmp_path / "scenes", {"a": 9, "b": 8}, frames=False)
    results = import_shifted(dataset, tmp_path / "results", {"mine": 1})
    cli("report", "--results", results)
    assert "Its frames are not available" in (results / "report.html").read_text()
