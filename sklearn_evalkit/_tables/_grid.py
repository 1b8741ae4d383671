"""From rows of cells to titled columns: find the header and the rows of scores."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest

import numpy as np

from .._notes import Note
from .._notes import tables as say
from . import _limits
from ._cells import Cell, is_missing, is_number, is_text, rough_value
from ._files import Rows
from ._labels import is_summary, kind_of, read_name
from ._workbook import SAVE_AS

_REMARK = re.compile(r"[#*†]|(notes?|sources?)\b", re.I)
_WHOLE = re.compile(r"\d+(\.0)?", re.ASCII)
# What stands where a score should: a formula, its error, a failure, a spoilt number.
_SPOILT = re.compile(
    r"=|#[A-Z/0]+[!?]|(oom|dnf|tbd|-?inf|error|failed|time ?out)$|\W{0,3}\d*[.,]\d",
    re.I,
)
_UNIT = re.compile(r"[-%]?|\(\D{1,12}\)|\[\D{1,12}\]")
_SAMPLE_SIZE = 50


@dataclass(eq=False)
class Column:
    """A title and the cells under it."""

    number: int
    header: str
    cells: Sequence[Cell]
    is_index: bool = False

    @cached_property
    def title(self) -> str:
        return read_name(self.header)

    @cached_property
    def kind(self) -> str:
        return kind_of(self.header)

    @cached_property
    def names(self) -> list[str]:
        name_of = {cell: read_name(cell) for cell in set(self.cells)}
        return list(map(name_of.__getitem__, self.cells))

    @cached_property
    def n_distinct(self) -> int:
        return len(set(self.cells))

    @property
    def is_unique(self) -> bool:
        return self.n_distinct == len(self.cells)

    @cached_property
    def is_empty(self) -> bool:
        return all(map(is_missing, self.cells))

    @cached_property
    def _sample(self) -> list[Cell]:
        filled = [cell for cell in self.cells if cell != ""]
        # Golden-ratio steps avoid sampling the same model in every block of rows.
        if len(filled) > _SAMPLE_SIZE:
            steps = np.arange(_SAMPLE_SIZE) * 0.6180339887 % 1
            return [filled[int(step * len(filled))] for step in steps]
        return filled

    @cached_property
    def holds_names(self) -> bool:
        texts = [cell for cell in self._sample if is_text(cell)]
        names = sum(not str(cell).startswith("=") for cell in texts)
        labels = self.is_index and not self.counts_rows
        return labels or names > len(self._sample) / 2

    @cached_property
    def is_only_text(self) -> bool:
        """Whether no cell is a score, or a failed attempt at one."""
        return not self.is_empty and not any(
            is_number(cell) or _SPOILT.match(str(cell)) for cell in self.cells
        )

    @cached_property
    def is_whole(self) -> bool:
        return not self.is_empty and all(
            _WHOLE.fullmatch(read_name(cell)) or is_missing(cell) for cell in self.cells
        )

    @property
    def counts_rows(self) -> bool:
        if not self.is_whole or self.names[0] not in ("0", "1"):
            return False
        start = int(self.names[0])
        return all(name == str(n) for n, name in enumerate(self.names, start))

    @cached_property
    def sizes(self) -> np.ndarray:
        """The absolute values of a sample of the numbers."""
        values = np.array([rough_value(cell) for cell in self._sample])
        return values[~np.isnan(values)]

    @cached_property
    def typical(self) -> float:
        return float(np.median(self.sizes)) if self.sizes.size else np.nan

    def __str__(self) -> str:
        return repr(self.title) if self.title else f"column {self.number}"


@dataclass
class Grid:
    """Columns, with the numbers that the user sees on the header and the rows."""

    columns: list[Column]
    header: int
    rows: list[int]
    notes: list[Note] = field(default_factory=list)
    # A frame's row labels, which name the data sets if no column does.
    row_labels: list[str] | None = None
    # What a frame calls its columns, as `pivot` does.
    axis_title: str = ""

    def where(self, index: int | None, column: Column) -> str:
        """A cell's place; the index None is the header."""
        if index is None:
            return f"row {self.header}, column {column.number}"
        title = f" ({column.title!r})" if column.title else ""
        return f"row {self.rows[index]}, column {column.number}{title}"

    def error(self, index: int | None, column: Column, problem: str) -> ValueError:
        return ValueError(f"In {self.where(index, column)}: {problem}")

    def call(self, option: str) -> str:
        """The call that passes `option`, for a message."""
        return f"read_scores({'frame' if self.header == 0 else 'path'}, {option})"


def find_grid(rows: Rows) -> Grid:
    """Find the header of a file under its titles."""
    scored = {n for n, row in rows.items() if _n_filled(row) > 1 and _has_scores(row)}
    if not scored:
        raise ValueError(
            "Found no scores. The file needs a header with the models' names, then a "
            f"row for each data set, separated by commas, semicolons or tabs. {SAVE_AS}"
        )
    numbers = [n for n, cells in rows.items() if not _is_comment(cells)]
    header = _find_header(rows, numbers, scored)
    notes = []
    before = [n for n in numbers if n < header]
    first = rows[header], rows.get(header + 1, rows[header])
    if before and header in scored and _lacks_corner(rows[before[-1]], *first):
        header = before.pop()
        titles = ["", *rows[header]]
        notes.append(say.header_one_cell_short())
    else:
        titles = _join_header(rows.get(header - 1, []), rows[header])
    if skipped := [n for n in before if n in scored]:
        notes.append(say.rows_above_header(skipped))

    body = [n for n in numbers if n > header]
    if body and _n_filled(below := rows[body[0]]) == 1:
        # Under a header of two rows, pandas gives the index's name a row of its own.
        place = len(below) - 1
        if kind_of(str(below[place])) == "dataset" and place < len(titles):
            titles[place] = below[place]
            del body[0]
    elif body and all(map(_UNIT.fullmatch, map(str, rows[body[0]]))):
        notes.append(say.row_of_units(body.pop(0)))
    tables: list[list[int]] = [[]]
    for n in body:
        if rows[n] == rows[header]:
            tables.append([])
        else:
            tables[-1].append(n)
    if (n_tables := sum(map(bool, tables))) > 1:
        notes.append(say.tables_joined(n_tables))
    grid = build_grid(titles, header, rows, tables, notes)
    _check_header(grid)
    return grid


def build_grid(
    titles: Sequence[Cell],
    header: int,
    rows: Rows,
    tables: list[list[int]],
    notes: list[Note],
) -> Grid:
    """Make columns of the rows, without closing rows and unused columns."""
    # pandas reads an empty title as "Unnamed: 3".
    headers = [
        re.sub(r"^Unnamed: [\d.]+$", "", t if isinstance(t, str) else read_name(t))
        for t in titles
    ]
    kinds = list(map(kind_of, headers))
    name_column = kinds.index("dataset") if "dataset" in kinds else None
    closing = [n for t in tables for n in _pop_closing_rows(t, rows, name_column)]
    if closing:
        notes.append(say.closing_rows(closing))
    body = [n for table in tables for n in table]
    if not body:
        raise ValueError("Found a header but no data sets under it.")
    if header:
        _limits.check_shape(len(body), max(len(headers), *(len(rows[n]) for n in body)))
    transposed = zip_longest(headers, *(rows[n] for n in body), fillvalue="")
    columns = [
        Column(number, str(cells[0]), cells[1:])
        for number, cells in enumerate(transposed, start=1)
        if _n_filled(cells)
    ]
    return Grid(columns, header, body, notes)


def _n_filled(cells: Sequence[Cell]) -> int:
    return len(cells) - cells.count("")


def _has_scores(cells: list[Cell]) -> bool:
    return any(is_number(cell) or str(cell).startswith("=") for cell in cells[::-1])


def _is_words(cells: Sequence[Cell]) -> bool:
    return all(is_text(cell) for cell in cells if cell != "")


def _is_comment(cells: list[Cell]) -> bool:
    return str(cells[0]).startswith("# ") and _is_words(cells)


def _find_header(rows: Rows, numbers: list[int], scored: set[int]) -> int:
    # A title is narrower than the table, or has gaps that the next row fills.
    widths = Counter(len(rows[n]) for n in scored)
    width = min(widths, key=lambda size: (-widths[size], size))
    candidates = [n for n in numbers if len(rows[n]) > 1] or sorted(scored)
    candidates = [n for n in candidates if len(rows[n]) >= width] or candidates
    header = candidates[0]
    for below in candidates[1:]:
        gaps = _n_filled(rows[below]) > _n_filled(rows[header])
        if below in scored or not _is_words(rows[below]):
            break
        if not (gaps or header + 1 not in rows):
            break
        header = below
    # The second row of a header starts with a gap, or with a cell merged down.
    first, second = rows[header], rows.get(header + 1, [])
    if _n_filled(second) > 1 and _is_words(second) and header + 1 not in scored:
        pairs = enumerate(zip(first, second, strict=False))
        start = next((i for i, pair in pairs if pair != ("", "")), 0)
        if second != first and (second[start] in ("", first[start]) or _repeats(first)):
            return header + 1
    return header


def _repeats(titles: list[Cell]) -> bool:
    return len(set(titles) - {""}) < _n_filled(titles)


def _lacks_corner(above: list[Cell], first: list[Cell], second: list[Cell]) -> bool:
    """Whether `above` is a header without a cell over the row names, as R writes."""
    if len(above) != len(first) - 1 or len(above) < 2 or not all(map(is_text, above)):
        return False
    unlike = any(
        is_text(a) != is_text(b) for a, b in zip(first[1:], second[1:], strict=False)
    )
    if unlike or first[0] == "" or kind_of(str(first[0])):
        return False
    return is_text(first[1]) or kind_of(str(above[0])) not in ("dataset", "model")


def _join_header(above: list[Cell], titles: list[Cell]) -> list[Cell]:
    """Complete a header from the row above it, where that names or groups columns."""
    if _n_filled(above) < 2 or not _is_words(above) or _is_comment(above):
        return list(titles)
    counts = Counter(titles)
    corner = next(i for i, cell in enumerate(above) if cell != "")
    joined: list[Cell] = []
    group: Cell = ""
    for place, (upper, title) in enumerate(zip_longest(above, titles, fillvalue="")):
        group = upper or group
        if title == "":
            is_caption = place == corner and kind_of(str(upper)) != "dataset"
            joined.append("" if is_caption else upper)
        elif counts[title] > 1:
            joined.append(f"{group} {read_name(title)}".strip())
        else:
            joined.append(title)
    return joined


def _pop_closing_rows(body: list[int], rows: Rows, column: int | None) -> list[str]:
    """Averages and footnotes under a table are not data sets."""
    dropped = []
    while body:
        cells = rows[body[-1]]
        first, *rest = [cell for cell in cells if cell != ""] or [""]
        remark = _REMARK.match(str(first)) and all(map(is_text, rest))
        name = cells[column] if column is not None and column < len(cells) else ""
        name = first if name == "" else name
        if not (is_summary(name) or remark or (not rest and is_text(first))):
            break
        dropped.append(f"{read_name(name)[:40]!r} (row {body.pop()})")
    return dropped[::-1]


def _check_header(grid: Grid) -> None:
    corner, *others = grid.columns
    titles = [column.header for column in others]
    numeric = any(map(is_number, titles)) and not any(map(is_text, titles))
    axis = corner.kind in ("dataset", "model", "run", "fold")
    if numeric and corner.header and not axis:
        raise grid.error(
            None,
            others[0],
            "expected a header, but found numbers. Put a row above the scores with a "
            "name for every column, the first being 'dataset'.",
        )
