import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyeline import InputError
from eyeline.tables.reader import conformed, read_table
from eyeline.tables.writers import Name, data_frame, table_writer, write_frame

COLUMNS = {"time_s": float, "x_px": float}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("reader") / "t.csv"

    def read(text, columns=COLUMNS, optional=None, encoding="utf-8-sig"):
        path.write_bytes(text.encode(encoding))
        return read_table(path, columns, optional)

    return read


numbers = st.integers(-(10**8), 10**8).map(lambda n: n / 10_000)
names = st.text('abé ,;|"\n', min_size=1, max_size=6).map(lambda text: f"n{text}n")


@given(
    rows=st.lists(st.tuples(numbers, numbers | st.none(), names), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    above=st.sampled_from([[], [["My study"], []], [['He said "hello', "x"]]]),
    trailing=st.sampled_from([[], [""]]),
    spaced=st.booleans(),
)
def test_any_dialect_gives_the_same_table(read, rows, separator, mark, ending, encoding, above, trailing, spaced):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\r\n")
    writer.writerows([*above, ["Who", " X (px)", "Time [s]"]])
    for time_s, x_px, name in rows:
        writer.writerow(
            [name, *("" if n is None else f"{n:.4f}".replace(".", mark) for n in (x_px, time_s)), *trailing]
        )
        writer.writerows([[]] * spaced)
    table = read(text.getvalue().replace("\r\n", ending), optional={"who": Name, "absent": int}, encoding=encoding)
    assert list(table) == ["time_s", "x_px", "who"]
    np.testing.assert_array_equal(table[["time_s", "x_px"]], np.array([row[:2] for row in rows], float))
    assert table.who.tolist() == [row[2] for row in rows]


@given(st.text('0123456789.,;"\t\n\r -e#a\0', max_size=60))
def test_any_text_gives_numbers_or_a_message(read, body):
    try:
        assert read(f"time_s,x_px\n{body}").dtypes.tolist() == [float, float]
    except InputError as error:
        assert "t.csv" in str(error)


@pytest.mark.parametrize(
    ("text", "x_px"),
    [
        ('time_s,x_px\n0.5,"1,234"', 1234),
        ('time_s,x_px\n0,"1,234.5"', 1234.5),
        ("time_s;x_px\n0,5;1.234", 1234),
        ("time_s;x_px\n0;1.234,5", 1234.5),
        ("time_s;x_px\n0;1,234", 1.234),
        ("time_s;x_px\n0;1.234", 1.234),
        ("time_s\tx_px\n0,004\t1,234", 1.234),
        ("time_s;x_px\n0;1\N{NARROW NO-BREAK SPACE}234,5", 1234.5),
        ("time_s,x_px\n0,\N{MINUS SIGN}12 px", -12),
        ('sep=,\ntime_s, x_px\n0, "1,5"\n# the end', 1.5),
        ("time_s,x_px\ntime_s,x_px\n0,1E+3", 1000),
        ("time_s,x_px,x_px\n0,7,7", 7),
        ("who,time_s,x_px\n,s,[px]\na,0,7\nTotal,0,7\n", 7),
        ("time_s,x_px\n0,N/A", np.nan),
        ("time_s,x_px,note\n0", np.nan),
    ],
)
def test_spellings_of_a_number(read, text, x_px):
    np.testing.assert_array_equal(read(text).x_px, [x_px])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title\ntime_s,x_px\n0,1\n\n1\n2,left", "line 6: `x_px` is 'left', not a number"),
        ('time_s,x_px\n0,"1,234"', "line 2.*decimals or thousands"),
        ("time_s,x_px\n0,5,1,5", "line 2: has more cells"),
        ("time_s,x_px\n0,1\n1,1\n2,1\n2,5,1,5", "line 5: has more cells"),
        ("time_s,x_px\n0,inf", "finite"),
        ("time_s,x_px\n0,12 mm", "not a number"),
        ("time_s,x_px,X px\n0,1,2", "two columns"),
        ("time_s,x\n0,1", "the nearest lacks x_px"),
        ("", "no header"),
    ],
)
def test_what_is_unclear_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_stray_quote_swallows_no_rows(read):
    assert read('time_s\tx_px\tkey\n0\t1\t"\n1\t2\t\n2\t3\t"\n3\t4\t\n').x_px.tolist() == [1, 2, 3, 4]


def test_a_point_that_may_mark_thousands_is_not_guessed(read):
    with pytest.raises(InputError, match=r"line 2: `x_px` is '1\.379', whose point could mark"):
        read("time_s;x_px\n1;1.379\n2;289\n")
    assert read("time_s;x_px\n0,5;1.379\n2;289\n").x_px.tolist() == [1379, 289]
    assert read("time_s;x_px\n0.5;1.379\n2;289\n").x_px.tolist() == [1.379, 289]


def test_a_header_alone_is_an_empty_table(read):
    assert read("time_s,x_px").shape == (0, 2)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".jsonl"])
def test_our_own_tables_come_back(tmp_path, suffix):
    columns = {"region": Name, "frame": int, "contact": bool, "x_px": float}
    table = pd.DataFrame({"region": ["=1+1", "007", None], "frame": [1, None, 3], "contact": [True, None, False]})
    table = conformed(table.assign(x_px=[0.1, 2, None]), columns)
    write_frame(table, tmp_path / f"t{suffix}")
    assert table.region.tolist()[:2] == ["=1+1", "007"]
    pd.testing.assert_frame_equal(read_table(tmp_path / f"t{suffix}", columns).reset_index(drop=True), table)


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
@pytest.mark.parametrize("only", [None, "name", "x"])
@pytest.mark.parametrize("count", [0, 2000])
def test_a_whole_table_is_written_as_its_rows_would_be(tmp_path, suffix, only, count):
    rng = np.random.default_rng(0)
    sizes = (rng.normal(size=500) * 10.0 ** rng.integers(-12, 22, 500)).tolist()
    words = ["", "a,b", 'say "hi"', "two\nlines", "\rx", "=1+1", "Zoë", " x "]
    choices = {
        "source": (str, words),
        "name": (Name, words),
        "n": (int, [0, -3, 2**52]),
        "x": (float, [*sizes, *[0.0, -0.0, 5.0, 1e-4, 1e9, 999_999_999.0, 1e16, 0.1, np.inf] * 20]),
        "contact": (bool, [True, False]),
    }
    choices = {name: each for name, each in choices.items() if only in (None, name)}
    columns = {name: kind for name, (kind, _) in choices.items()}
    rows = [
        tuple(None if rng.random() < 0.1 else values[rng.integers(len(values))] for _, values in choices.values())
        for _ in range(count)
    ]
    with table_writer(by_rows := tmp_path / f"rows{suffix}", columns) as write:
        write(rows)
    write_frame(data_frame(rows, columns), whole := tmp_path / f"whole{suffix}")
    read = pyarrow.parquet.read_table if suffix == ".parquet" else Path.read_bytes
    assert read(whole) == read(by_rows)
