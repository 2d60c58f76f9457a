import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from trackbench import TrackbenchError
from trackbench.io import limits
from trackbench.io.boxfiles import format_rows, read_boxes, read_flags

NAN = [np.nan] * 4
CLEAN = [[1.5, 2, 30, 40], [-3, 0, 31, 41]]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("boxes") / "boxes.txt"

    def read_content(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_boxes(path, **options)

    return read_content


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2,30,40\n-3,0,31,41",
        "1.5\t2\t30\t40\r\n-3\t0\t31\t41\r\n",
        "1.5,2,30,40\r-3,0,31,41\r",
        "  1.5  2 30 40\n-3 0 31 41\n\n\n",
        "1.5;2;30;40\n-3;0;31;41\n",
        "1,5;2;30;40\n-3;0;31;41\n",
        "1.5, 2, 30, 40,\n\n-3 0 31 41\n",
        '"1.5","2","30","40"\n"-3","0","31","41"\n',
        "[1.5, 2, 30, 40]\n[-3, 0, 31, 41]\n",
        "\ufeffx,y,w,h\n1.5,2,30,40\n-3,0,31,41\n",
        "Boxes of 3 March 2024\n\nLeft;Top;Width;Height\n1.5;2;30;40\n-3;0;31;41\n",
        "# made by hand\n1.5,2,30,40\n# the second\n-3,0,31,41\n",
        ",x,y,,w,h\n,1.5,2,,30,40\n,-3,0,,31,41\n",
        "```csv\n1.5,2,,30,40\n-3,0,,31,41\n```\n",
        "w,h,x,y\n30,40,1.5,2\n31,41,-3,0\n",
        "x1,y1,x2,y2\n1.5,2,31.5,42\n-3,0,28,41\n",
        "cx,cy,w,h\n16.5,22,30,40\n12.5,20.5,31,41\n",
        "frame,x,y,w,h,confidence,lost\n1,1.5,2,30,40,,0\n2,-3,0,31,41,0.5,0\n",
        "Höhe und Breite\n1.5,2,30,40\n-3,0,31,41\n".encode("cp1252"),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, text):
    assert read(text).tolist() == CLEAN


@pytest.mark.parametrize(
    "row", ["NaN,NaN,NaN,NaN", "nan", ",,,", "NA,NA,NA,NA", "#N/A,#N/A,#N/A,#N/A"]
)
def test_a_row_without_a_box_keeps_its_place(read, row):
    np.testing.assert_equal(read(f"1.5,2,30,40\n{row}\n-3,0,31,41"), [CLEAN[0], NAN, CLEAN[1]])


def test_a_spreadsheets_empty_rows_go_when_the_frame_count_says_so(read):
    assert read("1.5,2,30,40\n,,,\n-3,0,31,41\n,,,\n", expected=2).tolist() == CLEAN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3,4\n1,2,3\n", "line 2: expected 4 numbers, found 3"),
        ("1,2,3,4\n1,,3,4\n", "line 2: expected 4 numbers, found 3"),
        ("0,1,2,3,4\n1,1,2,3,4\n", "line 1: expected 4 numbers, found 5"),
        ("1O,2,3,4\n1,2,3,4\n", "line 1: '1O' is not a number"),
        ("1,2,3,4\n\n1,2,three,4\n", "line 3: 'three' is not a number"),
        ("#DIV/0!,2,3,4\n1,2,3,4\n", "line 1: '#DIV/0!' is not a number"),
        ("1,2,3,inf\n", "line 1: 'inf' is not a number"),
        ("1,2,3,1e30\n", "line 1: 1e30 is too large"),
        ("1,234;20;30;40\n", "line 1: the comma in 1,234 may mark decimals or thousands"),
        ("frame,x,y,w,h\n1,1,2,3,4\n6,1,2,3,4\n", "line 3: the frame number does not follow"),
        ("x,y,w,h\n1,2,3,4\n1,2,3\n", "line 3: the box lacks a number"),
        ("x,y,w,h\n1,5,2,5,3,5,4,5\n", "line 2: .*more values than the header"),
        ("x,y,w,h\n", "holds no rows"),
        ("1,2,3,4\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_name_line_and_cause(read, text, message):
    with pytest.raises(TrackbenchError, match=f"boxes.txt.*{message}"):
        read(text)


def test_too_many_rows_are_refused(read):
    with pytest.raises(TrackbenchError, match="limit of 2,000,000 rows"):
        read("1,2,3,4\n" * (limits.BOX_ROWS + 1))


@pytest.mark.parametrize("text", ["0\n1\n1\n", "0,1,1", "flag\r\n0\r\n1\r\n1\r\n\r\n", "0 8 3\n"])
def test_flags_read_down_or_across(tmp_path, text):
    (tmp_path / "flags").write_text(text)
    assert read_flags(tmp_path / "flags").tolist() == [False, True, True]


@given(
    arrays(float, st.tuples(st.integers(1, 6), st.just(4)), elements=st.floats(-1e6, 1e6)),
    st.sampled_from([",", "\t", " ", ";", ", "]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff", "x y w h\n", "My boxes\n\n"]),
)
def test_any_boxes_read_back_exactly(read, boxes, separator, line_end, heading):
    text = (heading + format_rows(boxes, separator)).replace("\n", line_end)
    np.testing.assert_equal(read(text), boxes)


@given(st.text('0123456789,;.-+e \t\n"xywhNan#[]', max_size=60) | st.binary(max_size=60))
def test_any_content_gives_boxes_or_a_message(read, content):
    try:
        boxes = read(content)
    except TrackbenchError as error:
        assert "boxes.txt" in str(error)
    else:
        assert boxes.shape[1] == 4 and not np.isinf(boxes).any()
