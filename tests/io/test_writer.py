import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from normstudy.analysis.readers import read_ratings
from normstudy.errors import NormstudyError
from normstudy.io.formula_guard import escape_formula, unescape_formula
from normstudy.io.writer import CHUNK_ROWS, write_csv
from tests.analysis.tables import simulate_grid, to_long_table


def test_csv_has_bom_crlf_and_escaped_formulas(tmp_path):
    table = pd.DataFrame({"item": ["niño", "猫", "=1+1"], "ok": [True, False, True]})
    write_csv(table.assign(z=[-1.5, np.nan, 2], n=[1, 2, 3]), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().decode() == (
        "\ufeffitem,ok,z,n\r\nniño,true,-1.5,1\r\n猫,false,,2\r\n'=1+1,true,2.0,3\r\n"
    )


def test_table_of_several_chunks_matches_pandas(tmp_path):
    numbers = pd.Series(range(2 * CHUNK_ROWS + 1))
    table = pd.DataFrame({"id": numbers, "n": (numbers % 128).astype("Int64"), "z": numbers / 7})
    table["item"] = [*['a "b", c'] * (len(table) - 1), "niño"]
    table.loc[3, ["n", "z", "item"]] = None
    write_csv(table, tmp_path / "out.csv")
    expected = table.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")
    assert (tmp_path / "out.csv").read_bytes() == expected


def test_ratings_round_trip(tmp_path):
    items = ["=cmd()", "-ish", "+1", "@home", "'=x", "'tis", "null", 'a "b", c', "猫", "x;y\nz"]
    ratings = to_long_table(simulate_grid(len(items), 3), items=items)
    write_csv(ratings, tmp_path / "out.csv")
    pd.testing.assert_frame_equal(read_ratings(tmp_path / "out.csv"), ratings, check_exact=True)


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("'=+-@1.a", max_size=5))
def test_formula_escaping_is_reversible(text):
    assert unescape_formula(escape_formula(text)) == text
    assert not escape_formula(text).startswith(("=", "@"))


def test_unwritable_path_raises_normstudy_error(tmp_path):
    with pytest.raises(NormstudyError, match="Cannot write"):
        write_csv(pd.DataFrame({"a": [1]}), tmp_path)
