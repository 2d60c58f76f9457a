import csv
import io
import os
import shutil
from pathlib import Path

import click
import cv2
import numpy as np
import pytest
from markdown_it import MarkdownIt
from scenes import cli, fake, import_shifted, square_boxes, write_boxes, write_frames, write_scenes

from trackbench.evaluation.finding import Query, find_evaluations
from trackbench.io.frames import VideoFile
from trackbench.reporting.plots import overall_figures
from trackbench.reporting.style import drawing, styles_for
from trackbench.reporting.traces import Trace, telling_frames

AWKWARD = ["<img src=x onerror=alert(1)></script>", "=1+1", "_a&b_ $\\frac$ 5% [bold]x|y"]


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Three trackers with awkward names, and one that crashed, on six sequences with frames."""
    folder = tmp_path_factory.mktemp("awkward")
    lengths = {"<b>&$x^$": 14, **{f"s{n}": 8 + n for n in range(5)}}
    dataset = write_scenes(folder / "scenes", lengths, cursed="s1")
    for name in ("s2", "s3"):  # the target vanishes from one frame
        write_frames(dataset / name, np.full((1, 4), np.nan), first=4)
    results = import_shifted(
        dataset, folder / "results", dict(zip(AWKWARD, (1, 2, 20), strict=True))
    )
    run = ["run", "--tracker", fake("Faulty"), "--name", "faulty", "--dataset", dataset]
    cli(*run, "--results", results, status=1)
    return results


def test_names_stay_text_in_every_table(awkward):
    def table(form):
        return cli("score", "--results", awkward, "--format", form).stdout

    assert all(name in table("table") for name in AWKWARD)
    trackers = {row["tracker"] for row in csv.DictReader(io.StringIO(table("csv")))}
    assert trackers == {AWKWARD[0], "'=1+1", AWKWARD[2], "faulty"}
    assert r"\_a\&b\_ \$\textbackslash{}frac\$ 5\% [bold]x\textbar{}y &" in table("latex")
    assert r"\textless{}img src=x" in table("latex")
    page = MarkdownIt().enable("table").render(table("markdown"))
    assert "<td>_a&amp;b_ $\\frac$ 5% [bold]x|y</td>" in page and "<img" not in page


def test_legends_are_ranked_and_names_stay_text(awkward):
    (evaluation,) = find_evaluations(Query(results=awkward))
    styles = styles_for(awkward, (tracker.name for tracker in evaluation.trackers))
    with drawing():
        figure = overall_figures(evaluation, styles)["success"]()
        figure.savefig(io.BytesIO())
    entries = [text.get_text() for text in figure.axes[0].get_legend().get_texts()]
    assert entries[0].startswith("1. faulty  0.") and entries[0].endswith("] (failed: 1)")
    assert entries[3].startswith(f"4. {AWKWARD[2]}  0.09")
    assert len(figure.axes[0].collections) == 4  # a band for each curve


def test_a_tracker_keeps_its_style_and_twenty_all_differ(tmp_path):
    first = styles_for(tmp_path, ["b", "a"])
    later = styles_for(tmp_path, [*(f"t{n}" for n in range(18)), "a"])
    assert (later["a"], later["b"]) == (first["a"], first["b"])
    assert len({(style.colour, style.dashes) for style in later.values()}) == 20


def test_plot_writes_png_and_pdf_without_frames(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, length in (("Deer", 71), ("Skiing", 81)):
        write_boxes(Path(f"datasets/otb100/{name}/groundtruth_rect.txt"), square_boxes(length))
        write_boxes(Path(f"Mine/{name}.txt"), square_boxes(length) + 1)
        write_boxes(Path(f"Mine/times/{name}_time.txt"), [0.01] * length)
    cli("import", "Mine", "--dataset", "otb100")
    assert "otb100 (2 of 100)" in cli("plot").stdout
    plots = Path("results/otb100/plots")
    assert sorted(
        str(path.relative_to(plots).with_suffix("")) for path in plots.rglob("*.png")
    ) == [
        "attributes",
        "attributes/success_IPR",
        "precision",
        "sequences/Deer",
        "sequences/Skiing",
        "speed",
        "success",
    ]
    assert all(
        path.with_suffix(".pdf").read_bytes()[:4] == b"%PDF" for path in plots.rglob("*.png")
    )
    assert "low resolution (LR)" in cli("score", "--by", "attribute").stdout
    cli("report")
    assert "Its frames are not available" in Path("results/report.html").read_text()
    assert "lacks Deer's frames" in cli("show", "deer", status=1).stderr


def test_the_strip_picks_where_each_tracker_lost_the_target():
    def trace(*losses):
        overlap = np.full(200, 0.8)
        for start, stop in losses:
            overlap[start:stop] = 0
        return Trace("t", None, overlap, None, None, None)

    traces = [trace((20, 22), (120, 200)), trace((60, 70))]
    assert telling_frames(traces, 2) == [60, 120]
    assert telling_frames(traces, 3) == [20, 60, 120]
    assert len(telling_frames([trace()], 5)) == 5


def test_show_draws_a_strip_and_a_video(awkward, tmp_path):
    show = ["show", "s4", "--results", awkward, "--tracker", "=1+1"]
    strip = cv2.imread(cli(*show).stdout.strip())[..., ::-1]
    colour = styles_for(awkward, [])["=1+1"].colour
    assert (strip[: len(strip) * 3 // 4] == list(bytes.fromhex(colour[1:]))).all(axis=2).any()
    cli(*show, "--output", tmp_path / "s4.mp4")
    assert len(VideoFile(tmp_path / "s4.mp4")) == 12
    assert "has frames 1 to 12" in cli(*show, "--frame", 13, status=2).stderr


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


def test_a_narrow_terminal_cuts_no_cell(awkward, monkeypatch):
    wide = cli("score", "--results", awkward).stdout
    for name, value in {"COLUMNS": "80", "FORCE_COLOR": "1", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    narrow = click.unstyle(cli("score", "--results", awkward).stdout)
    rows = [line for line in narrow.splitlines() if line.startswith("1 ")]
    assert len(rows) > 1 and max(map(len, rows)) <= 80
    assert set(wide.split()) - set(narrow.split()) == {wide.splitlines()[2]}  # the rule
