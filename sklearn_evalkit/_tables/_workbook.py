"""The cells of an xlsx workbook, as its user sees them."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._utils._optional import import_optional
from . import _limits
from ._cells import Cell

SAVE_AS = "Save the table as CSV, TSV or xlsx."
Sheet = tuple[str, list[list[Cell]]]


@contextmanager
def open_sheets(
    content: bytes, sheet: str | None
) -> Iterator[tuple[list[str], Iterator[Sheet]]]:
    """The names of all sheets, and the rows of the named one or the visible ones."""
    openpyxl = import_optional("openpyxl", "Reading an xlsx file")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        _limits.check_bytes(size, "bytes once unpacked")
        with warnings.catch_warnings():
            # These are about styles and extensions, which hold no scores.
            warnings.filterwarnings("ignore", module="openpyxl")
            book = openpyxl.reader.excel.ExcelReader(
                io.BytesIO(content), read_only=True, data_only=True
            )
            book.read()
            formulas = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
            pages = book.wb.worksheets
            chosen = (
                (page.title, _read_sheet(openpyxl, book, page, formulas[page.title]))
                for page in pages
                if page.title == sheet or (not sheet and page.sheet_state == "visible")
            )
            yield [page.title for page in pages], chosen
    except Exception as error:  # openpyxl has no error type of its own
        raise ValueError(f"Cannot read this as xlsx. {SAVE_AS} ({error})") from error


def _read_sheet(
    openpyxl: Any, book: Any, values: Any, formulas: Any
) -> list[list[Cell]]:
    # Many programs write a wrong size, which would cut the table short.
    values.reset_dimensions()
    formulas.reset_dimensions()
    rows: list[list[Cell]] = []
    results, n_cells = {}, 0
    for cells, sources in zip(values.rows, formulas.rows, strict=True):
        n_cells += len(cells) or 1
        _limits.check_cells(n_cells)
        for column, (cell, source) in enumerate(zip(cells, sources, strict=True)):
            if source.data_type == "f" and cell.data_type != "str":
                results[len(rows), column] = cell.value, source.value
        rows.append([_read_cell(cell) for cell in cells])

    # A program that cannot calculate stores nothing or 0, and asks for a calculation.
    # openpyxl reads that request as made by default, and skips merges when streaming.
    settings = book.archive.read(book.parser.workbook_part_name)
    pending = re.search(rb'fullCalcOnLoad="(1|true)"', settings)
    placeholders = pending and not any(value for value, _ in results.values())
    for (row, column), (value, formula) in results.items():
        if value is None or placeholders:
            rows[row][column] = getattr(formula, "text", None) or str(formula)
    parts = {sheet.name: link.target for sheet, link in book.parser.find_sheets()}
    source = book.archive.read(parts[values.title]).decode(errors="replace")
    for merged in re.findall(r'mergeCell ref="(\w+:\w+)"', source):
        left, top, _, bottom = openpyxl.utils.range_boundaries(merged)
        n_cells += _repeat_down(rows[top - 1 : bottom], left - 1)
        _limits.check_cells(n_cells)
    return rows


def _repeat_down(rows: list[list[Cell]], column: int) -> int:
    """Copy a merged cell into each row that it covers, within the size limit."""
    work = len(rows)
    if rows and column < len(rows[0]):
        for row in rows[1:]:
            if any(cell != "" for cell in row):
                padding = max(0, column + 1 - len(row))
                _limits.check_cells(work := work + padding)
                row += [""] * padding
                row[column] = rows[0][column]
    return work


def _read_cell(cell: Any) -> Cell:
    value = cell.value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    # Quoted, escaped, or after the "_" and "*" that pad, a % does not scale.
    if "%" in re.sub(r'"[^"]*"|[\\_*].', "", cell.number_format):
        return f"{100 * value:.14e}%"  # as shown, and as its CSV export would read
    return float(value)
