"""Sheets as tables, and results as a sheet."""

from __future__ import annotations

import functools
import io
import os
import re
import unicodedata
import warnings
import zipfile
from datetime import datetime, time
from decimal import Decimal
from typing import Any

import openpyxl
import pyarrow as pa
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font

from veritable.arrow import pack
from veritable.channel import Channel, Message
from veritable.errors import Refusal

LONGEST_CELL = 32_767
LARGEST_UNPACKED = 2 << 30


@functools.lru_cache(maxsize=2)
def _workbook(path: str, values: bool) -> Any:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > LARGEST_UNPACKED:
                raise Refusal(
                    f"{path} unpacks to more than the limit of {LARGEST_UNPACKED >> 30} GB", hint="export CSV"
                )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return openpyxl.load_workbook(path, data_only=values, read_only=True)
    except Refusal:
        raise
    except Exception as error:
        raise Refusal(f"cannot read {path} as a workbook: {error}", hint="save it as .xlsx, with no password") from None


def _sheets(options: dict[str, Any]) -> list[tuple[str, str]]:
    """Each chosen sheet's name, and its table's."""
    names = [sheet.title for sheet in _workbook(options["path"], True).worksheets]
    by_case = {name.casefold(): name for name in names}
    for wanted in options["only"]:
        if wanted.casefold() not in by_case:
            raise Refusal(f"{options['path']} has no sheet `{wanted}`", hint="its sheets are " + ", ".join(names))
    chosen = [by_case[wanted.casefold()] for wanted in options["only"]] or names
    return [(name, _plain(name) if options.get("plain_tables") else name) for name in chosen]


def list_sheets(request: Message, _: Channel) -> dict[str, Any]:
    return {"tables": [table for _, table in _sheets(request.body)]}


def read_sheet(request: Message, _: Channel) -> Message:
    """The nth of the chosen sheets, whose first row that is not empty names its columns."""
    options = request.body
    sheets = _sheets(options)
    name, table = sheets[options["sheet"]]
    for other, its_table in sheets:
        if other != name and its_table.casefold() == table.casefold():
            raise Refusal(f"the sheets `{name}` and `{other}` would both be the table `{table}`")
    header, *rows = _rows(options["path"], name, options.get("skips_struck", False)) or [[]]
    width = max(map(len, [header, *rows]))
    columns: dict[str, pa.Array] = {}
    for index in range(width):
        title, *cells = (row[index] if index < len(row) else None for row in [header, *rows])
        if title is None and all(cell is None for cell in cells):
            continue
        label = (_text(title) or "").strip() or f"column{index + 1}"
        label = _plain(label) if options.get("plain_columns") else label
        while label.casefold() in map(str.casefold, columns):
            label += f"_{index + 1}"
        columns[label] = _column(cells, options.get("all_text", False))
    return pack(pa.table(columns)) if columns else Message({})


def _rows(path: str, name: str, skips_struck: bool) -> list[list[Any]]:
    sheets = [_workbook(path, values)[name] for values in (True, False)]
    for sheet in sheets:
        sheet.reset_dimensions()  # Some programs state a wrong size.
    rows: list[list[Any]] = []
    for cells, formulas in zip(*(sheet.iter_rows() for sheet in sheets), strict=True):
        for cell, formula in zip(cells, formulas, strict=True):
            # A formula that gives empty text is marked as text.
            if cell.value is None and formula.data_type == "f" and cell.data_type == "n":
                place = f"{os.path.basename(path)}, sheet `{name}`, cell {formula.coordinate}"
                raise Refusal(f"{place}: the formula has no saved value", hint="open the workbook and save it")
        # Skipping a header would put a row of data in its place.
        is_struck = skips_struck and rows and any(cell.value is not None and cell.font.strike for cell in cells)
        if not is_struck and any(cell.value is not None for cell in cells):
            rows.append([cell.value for cell in cells])
    return rows


def _column(cells: list[Any], all_text: bool) -> pa.Array:
    kinds = {type(cell) for cell in cells if cell is not None}
    if kinds == {datetime} and all(cell is None or cell.time() == time() for cell in cells) and not all_text:
        return pa.array([cell and cell.date() for cell in cells], pa.date32())
    is_large = any(isinstance(cell, int) and abs(cell) > 2 ** (53 if float in kinds else 62) for cell in cells)
    if not all_text and not is_large and (kinds == {int, float} or len(kinds) == 1):
        return pa.array(cells)
    return pa.array(map(_text, cells), pa.large_string())


def _text(value: Any) -> str | None:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{Decimal(repr(value)).normalize():f}"
    return None if value is None else str(value)


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "", unicodedata.normalize("NFKD", name)) or name


def write_workbook(request: Message, _: Channel) -> Message:
    rows = request.body["rows"]
    names = list(dict.fromkeys(name for row in rows for name in row))
    workbook = openpyxl.Workbook()
    sheet = workbook.worksheets[0]
    sheet.title = "Results"
    for number, values in enumerate([names, *([row.get(name) for name in names] for row in rows)], start=1):
        for column, value in enumerate(values, start=1):
            if value:
                cell = sheet.cell(number, column, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value)[:LONGEST_CELL])
                cell.data_type = "s"  # Even if it starts with `=`.
                cell.font = Font(bold=number == 1)
                sheet.column_dimensions[cell.column_letter].width = 28
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = sheet.dimensions
    file = io.BytesIO()
    workbook.save(file)
    return Message({}, file.getvalue())
