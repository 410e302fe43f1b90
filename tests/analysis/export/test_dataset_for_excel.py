from codecs import BOM_UTF8

import pytest

from normstudy.analysis.export.dataset import write_dataset
from normstudy.analysis.pipeline import analyze
from normstudy.analysis.readers import read_ratings
from normstudy.errors import NormstudyError
from tests.analysis.tables import ANIMALS, simulate_grid, to_long_table
from tests.support.german_excel import SAVE_METHODS


def export_items(items, directory):
    analysis = analyze(to_long_table(simulate_grid(6, 5), items=items), model=None)
    write_dataset(analysis, directory, study_path=None, extra_tables={})


def test_non_ascii_norms_get_a_copy_with_a_byte_order_mark(tmp_path):
    copy = tmp_path / "materials/norms_for_excel.csv"
    export_items(["niño", *ANIMALS[1:]], tmp_path)
    assert copy.read_bytes() == BOM_UTF8 + (tmp_path / "data/table-norms_data.csv").read_bytes()
    export_items(ANIMALS, tmp_path)
    assert not copy.exists()


@pytest.mark.parametrize("save_method", [name for name in SAVE_METHODS if "workbook" not in name])
def test_exported_ratings_survive_an_excel_round_trip(tmp_path, save_method):
    export_items(["niño", "-ing", *ANIMALS[2:]], tmp_path)
    expected, table = read_ratings(tmp_path), tmp_path / "data/table-ratings_data.csv"
    table.write_bytes(SAVE_METHODS[save_method](table.read_text("utf-8"))[1])
    assert read_ratings(tmp_path).equals(expected)


def test_data_directory_of_an_export_is_rejected_as_input(tmp_path):
    export_items(ANIMALS, tmp_path)
    with pytest.raises(NormstudyError, match="Name the whole directory"):
        read_ratings(tmp_path / "data")
