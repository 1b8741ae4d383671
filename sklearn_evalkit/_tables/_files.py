"""From the bytes of a file to rows of cells."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

import chardet

from .._utils._markup import clean
from . import _limits
from ._cells import REMEMBERED, Cell, is_number
from ._labels import kind_of
from ._workbook import SAVE_AS, open_sheets

# The cells of each row that has any, by the row number that the user sees.
Rows = dict[int, list[Cell]]

_SAMPLE_ROWS = 200
_ENCODINGS = ["utf-8", "utf-8-sig", "cp1252"]
_ENCODINGS += [
    f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")
]
_EMPHASIS = re.compile(
    r"(?<![\\\w*])(\*{1,3}|_{1,3}|`)(?=[^\s*])(.{0,200}?[^\s\\])\1(?!\w)"
    r"|(?<!\\)</?(?:b|i|u|em|strong|ins)>"
)
_WEKA: dict[str, Any] = {"quotechar": "'", "escapechar": "\\"}


def read_rows(path: str | os.PathLike, sheet: str | None) -> Rows:
    """Read a file, telling its format from its content and not from its extension."""
    with open(path, "rb") as file:
        content = file.read(_limits.MAX_BYTES + 1)
    _limits.check_bytes(len(content))
    if content.startswith(b"PK\x03\x04"):
        return _read_workbook(content, sheet)
    if sheet is not None:
        raise ValueError(f"sheet={sheet!r} was given, but this is not an xlsx file.")
    text = _decode(content.removesuffix(b"\x1a"))  # the end-of-file mark of DOS
    if re.search(r"\\begin\{(tabular|longtable)|\\(midrule|hline)\b", text):
        raise ValueError(f"This is a LaTeX table, which cannot be read. {SAVE_AS}")
    if re.match(r"\s*Tester: +weka\.", text) or "(v/ /*)" in text:
        raise ValueError(
            "This is the analysis that Weka prints, which cannot be read. Pass the "
            "Experimenter's results file instead, saved as ARFF or CSV."
        )
    _limits.check_cells(max(map(text.count, ",;\t|\r\n")))
    if re.search(r"(?<![^\r\n]) {0,3}\|? ?:?-+:? ?\|[-:| ]*(?![^\r\n])", text):
        return _collect(_split_markdown(text))
    if text.startswith("@relation"):
        return _collect(_split_arff(text))
    if text.startswith("Key_Dataset,") and ',"' not in text:
        return _collect(_split(text, ",", **_WEKA))
    return _collect(_split(text, _find_delimiter(text)))


def _decode(content: bytes) -> str:
    encoding = chardet.detect(
        content, include_encodings=_ENCODINGS, max_bytes=len(content) or 1
    )["encoding"]
    if encoding is not None:
        with suppress(UnicodeDecodeError):
            return content.decode(encoding)
    raise ValueError(
        f"This is not text in UTF-8, UTF-16, UTF-32 or Windows-1252. {SAVE_AS}"
    )


def _reader(text: str, delimiter: str, **options: Any) -> Any:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **options)


def _split(text: str, delimiter: str, **options: Any) -> Iterator[list[str]]:
    # Quoting is strict, as a stray mark can swallow rows; trailing spaces are harmless.
    text = re.sub(rf'"[ \xa0]+(?=[{delimiter}\r\n]|$)', '"', text)
    reader = _reader(text, delimiter, strict=True, **options)
    last_line = 0
    try:
        for row in reader:
            if reader.line_num > last_line + 1 and _swallows_rows(row, delimiter):
                raise csv.Error("one cell holds the scores of the next row")
            last_line = reader.line_num
            yield row
    except csv.Error as error:
        raise ValueError(
            f"Row {last_line + 1} cannot be split into cells ({error}). Remove the "
            "quotation mark in that row, or close it at the end of its cell."
        ) from None


def _swallows_rows(row: list[str], delimiter: str) -> bool:
    """Whether two stray quotation marks, such as ditto marks, made rows one cell."""
    for cell in row:
        if "\n" in cell or "\r" in cell:
            pieces = re.split(f"[{delimiter}\r\n]", cell)
            numbers = sum(is_number(clean(piece)) for piece in pieces)
            if numbers and cell.count(delimiter) >= max(1, len(row) - numbers):
                return True
    return False


def _find_delimiter(text: str) -> str:
    """Pick the delimiter that yields numbers, and try the comma last."""
    counts = {}
    for delimiter in "\t;|,":
        rows = (row for row in _reader(text[:100_000], delimiter) if len(row) > 1)
        sample = list(islice(rows, _SAMPLE_ROWS))
        corner = sample[0][0] if sample else ""
        if kind_of(corner) == "dataset" and re.search(r"[\w)]$", corner):
            return delimiter
        counts[delimiter] = sum(any(is_number(clean(c)) for c in row) for row in sample)
    best = max(counts.values())
    return next((d for d, count in counts.items() if count > best / 2), ",")


def _split_markdown(text: str) -> Iterator[list[str]]:
    for line in text.splitlines():
        if "|" not in line or re.fullmatch(r"[-:| ]*", line):
            yield []
            continue
        cells = re.findall(r"((?:\\.|[^\\|])*)\|", line + " |")
        for _ in range(2):  # bold may hold italics or code
            cells = [_EMPHASIS.sub(lambda m: m[2] or "", cell) for cell in cells]
        yield [re.sub(r"\\([^\w\s]|_)", r"\1", cell) for cell in cells]


def _split_arff(text: str) -> Iterator[list[str]]:
    """Weka's results, in which the attributes are the header."""
    head, _, body = text.partition("\n@data")
    header = ",".join(re.findall(r"^@attribute ('[^']*'|\S+)", head, re.M))
    return _split("\n" * (head.count("\n") + 1) + header + body, ",", **_WEKA)


def _collect(rows: Iterable[Iterable[Cell]]) -> Rows:
    collected, n_cells, cleaned = {}, 0, lru_cache(REMEMBERED)(clean)
    for number, row in enumerate(rows, start=1):
        cells = [cleaned(cell) if isinstance(cell, str) else cell for cell in row]
        n_cells += len(cells) or 1
        _limits.check_cells(n_cells)
        while cells and cells[-1] == "":
            cells.pop()
        if cells:
            collected[number] = cells
    return collected


def _read_workbook(content: bytes, sheet: str | None) -> Rows:
    with open_sheets(content, sheet) as (names, pages):
        sheets = {name: _collect(rows) for name, rows in pages}
    filled = [
        name
        for name, rows in sheets.items()
        if sum(any(map(_is_result, row[1:])) for row in rows.values()) > 1
    ]
    candidates = filled or list(sheets)
    if len(candidates) != 1:
        raise ValueError(f"Choose the sheet with the scores: sheet= one of {names}.")
    return sheets[candidates[0]]


def _is_result(cell: Cell) -> bool:
    return is_number(cell) or str(cell).startswith("=")
