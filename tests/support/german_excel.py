"""Simulate opening and saving a comma-separated file in German Excel."""

import csv
import io
import re

import xlsxwriter


def parse_rows(text, separator=","):
    """Return the rows of delimited `text`."""
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def format_german_cell(cell):
    if date := re.fullmatch(r"(\d{4})-(\d\d)-(\d\d) (\d\d:\d\d):\d\d", cell):
        return f"{date[3]}.{date[2]}.{date[1]} {date[4]}"
    if re.fullmatch(r"-?\d+\.\d+", cell):
        return cell.replace(".", ",")
    return {"true": "WAHR", "false": "FALSCH"}.get(cell.lower(), cell)


def convert_to_text(rows, separator=";"):
    """Return `rows` as delimited text, padded to equal length."""
    text, width = io.StringIO(), max(map(len, rows))
    csv.writer(text, delimiter=separator).writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


def build_workbook(rows):
    """Return the bytes of a workbook of `rows`, with typed numbers and booleans."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Tabelle1")
        for row_index, row in enumerate(rows):
            for column, cell in enumerate(row):
                if re.fullmatch(r"-?[1-9]\d*(\.\d+)?", cell):
                    sheet.write_number(row_index, column, float(cell))
                elif cell.lower() in ("true", "false"):
                    sheet.write_boolean(row_index, column, cell.lower() == "true")
                elif cell:
                    sheet.write_string(row_index, column, cell)
    return content.getvalue()


def _import_rows(text):
    return [list(map(format_german_cell, row)) for row in parse_rows(text)]


def _add_placeholder_header(rows):
    return [[f"Column{index + 1}" for index in range(len(rows[0]))], *rows]


def _encode_csv(text, encoding="utf-8-sig"):
    return ".csv", text.encode(encoding, errors="replace")  # "?" if unencodable, as in Excel


# Each returns a suffix and the saved bytes. A double click splits lines at semicolons only.
SAVE_METHODS = {
    "CSV UTF-8": lambda text: _encode_csv(convert_to_text(_import_rows(text))),
    "CSV": lambda text: _encode_csv(convert_to_text(_import_rows(text)), "cp1252"),
    "Unicode Text": lambda text: (
        ".txt",
        convert_to_text(_import_rows(text), "\t").encode("utf-16"),
    ),
    "sep line": lambda text: _encode_csv("sep=;\r\n" + convert_to_text(_import_rows(text))),
    "workbook": lambda text: (".xlsx", build_workbook(parse_rows(text))),
    "From Text": lambda text: _encode_csv(
        convert_to_text(_add_placeholder_header(_import_rows(text)))
    ),
    "double click": lambda text: _encode_csv(convert_to_text(parse_rows(text, ";"))),
    "double click, CSV": lambda text: _encode_csv(convert_to_text(parse_rows(text, ";")), "cp1252"),
    "double click, workbook": lambda text: (".xlsx", build_workbook(parse_rows(text, ";"))),
}
