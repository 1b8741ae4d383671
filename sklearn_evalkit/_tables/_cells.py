"""What one cell of a score table holds: text, a number or nothing."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import numpy as np

# Text as typed, or a number that a spreadsheet or data frame already holds.
Cell = str | float

_MISSING = re.compile(r"[-‐‑‒–—―−]*|#?n[/.]?a\.?|<na>|nan|null|none|\?|\.", re.I)
_NUMBER = r"(?:\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d*)?|[.,]?\d[\d.,]*)(?:e[-+]?\d+)?"
_SCORE = re.compile(
    rf"(?:[*_]{{1,3}}|')?(?P<value>[-+]?{_NUMBER}) ?(?P<percent>%)?[*_]{{0,3}}"
    rf"(?: ?(?:±|\+(?: ?/? ?-)?|(?P<bracket>\( ?±?)) ?(?P<spread>{_NUMBER}) ?"
    r"(?P<last>%)?(?(bracket) ?\)))?[ *_†‡•◦]*",
    re.I | re.ASCII,
)
# Most numbers have one mark that cannot separate thousands, and need no more thought.
_PLAIN = re.compile(r"(?![1-9]\d{0,2}[.,]\d{3}$)\d{1,20}([.,])\d{1,30}", re.ASCII)
_TO_ASCII = str.maketrans("−–‐‑－０１２３４５６７８９．％", "-----0123456789.%")
_LONGEST_SCORE = 100
# Names and rounded scores repeat, so the work on this many cells is kept.
REMEMBERED = 2**15
_SPELLINGS = [
    re.compile(
        rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)(?:[{decimal}]\d*)?"
        r"(?:e[-+]?\d+)?",
        re.I,
    )
    for decimal, group in (".,", ",.")
]
# The reading of a number under a decimal mark that cannot spell it.
_NEVER = -math.inf
_NOTHING = (math.nan, math.nan)


class CellError(ValueError):
    """A cell that cannot be read; the caller knows where `index` is."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = int(index)


def _match_score(text: str) -> re.Match[str] | None:
    if len(text) > _LONGEST_SCORE:
        return None
    return _SCORE.fullmatch(text) or _SCORE.fullmatch(text.translate(_TO_ASCII))


def is_missing(cell: Cell) -> bool:
    """Whether a cell is empty, or has a sign for a missing score."""
    return isinstance(cell, str) and bool(_MISSING.fullmatch(cell))


def is_number(cell: Cell) -> bool:
    """Whether a cell holds a score."""
    return isinstance(cell, float) or bool(_match_score(cell))


def is_text(cell: Cell) -> bool:
    """Whether a cell is neither a number nor a sign for a missing one."""
    return not (is_number(cell) or is_missing(cell))


def rough_value(cell: Cell) -> float:
    """A cell's number, if need be by a guess at its decimal mark; or else NaN."""
    readings = [abs(value) for value in _read_cell(cell)[:2] if math.isfinite(value)]
    return min(readings, default=math.nan)


def read_numbers(cells: Sequence[Cell], decimal: str | None) -> np.ndarray:
    """The (value, spread) of each cell. They are read together, to settle "1,234"."""
    flat = chain.from_iterable(map(lru_cache(REMEMBERED)(_read_cell), cells))
    read = np.fromiter(flat, float, 5 * len(cells)).reshape(-1, 5)
    for index in np.flatnonzero(np.isnan(read[:, 4]))[:1]:
        if str(cells[index]).startswith("="):
            raise CellError(
                index,
                "is not a number, but a formula that was never calculated. Open the "
                "workbook in a spreadsheet program, recalculate it and save it.",
            )
        raise CellError(
            index, "is not a number. Correct it, or empty it if it is missing."
        )
    numbers = _choose_mark(read[:, 0:4:2], read[:, 1:4:2], decimal)
    for index in np.flatnonzero(np.isinf(numbers).any(axis=1))[:1]:
        raise CellError(index, "is infinite. Empty it if the score is missing.")
    _check_one_scale(np.abs(numbers[:, 0]), read[:, 4] == 1)
    return numbers


def _read_cell(cell: Cell) -> tuple[float, ...]:
    """Both readings of the value and of the spread; then 1 for a %, NaN for text."""
    if isinstance(cell, float):
        value = math.inf if math.isinf(cell) else cell
        return value, value, math.nan, math.nan, 0
    if plain := _PLAIN.fullmatch(cell):
        if plain[1] == ".":
            return float(cell), _NEVER, math.nan, math.nan, 0
        return _NEVER, float(cell.replace(",", ".")), math.nan, math.nan, 0
    if match := _match_score(cell):
        token, percent, _, spread, last = match.groups()
        spreads = _readings(spread) if spread else _NOTHING
        return *_readings(token), *spreads, bool(percent or last)
    return *_NOTHING, *_NOTHING, 0 if is_missing(cell) else math.nan


def _readings(token: str) -> tuple[float, float]:
    """The value of `token` with a decimal point, and with a decimal comma."""
    if token.isdigit():
        return (float(token),) * 2
    if plain := _PLAIN.fullmatch(token):
        value = float(token.replace(",", "."))
        return (value, _NEVER) if plain[1] == "." else (_NEVER, value)
    token = token.replace(" ", "").replace("'", "").replace("’", "")
    point = comma = _NEVER
    if _SPELLINGS[0].fullmatch(token):
        point = _to_float(token.replace(",", ""))
    if _SPELLINGS[1].fullmatch(token):
        comma = _to_float(token.replace(".", "").replace(",", "."))
    return point, comma


def _to_float(text: str) -> float:
    value = float(text)
    return math.inf if value == _NEVER else value


def _choose_mark(
    point: np.ndarray, comma: np.ndarray, decimal: str | None
) -> np.ndarray:
    """Pick each number's reading by the decimal mark that the clear ones show."""
    by_point, by_comma = point != _NEVER, comma != _NEVER
    spelled = {".": by_point, ",": by_comma, None: by_point | by_comma}[decimal]
    for place in map(tuple, np.argwhere(~spelled)[:1]):
        hint = f" with decimal={decimal!r}" * bool(by_point[place] or by_comma[place])
        raise CellError(
            place[0], f"is not a number{hint}. Check its points and commas."
        )
    if decimal:
        return point if decimal == "." else comma
    points, commas = np.any(by_point & ~by_comma), np.any(by_comma & ~by_point)
    trusted, other = (comma, point) if commas else (point, comma)
    # Only a decimal mark is inferred: a lone thousands separator may be a slip.
    doubtful = np.where(trusted > 0, trusted > other, trusted < other)
    if points and commas:
        doubtful = (trusted < other) | (trusted > other)
    for place in map(tuple, np.argwhere(doubtful & by_point & by_comma)[:1]):
        low, high = sorted([point[place], comma[place]])
        raise CellError(
            place[0],
            f"could be {low:g} or {high:g}. Pass decimal='.' or decimal=',' to "
            "read_scores.",
        )
    np.copyto(trusted, other, where=trusted == _NEVER)
    return trusted


def _check_one_scale(sizes: np.ndarray, percent: np.ndarray) -> None:
    if not np.any(sizes[percent] > 1):
        return
    small = ~percent & (sizes > 0) & (sizes <= 1)
    if np.any(~percent & (sizes > 1)):
        # Some percentages lack their sign, so a small one near the rest may too.
        small &= 10 * sizes < sizes[~small & (sizes > 0)].min()
    for index in np.flatnonzero(small)[:1]:
        raise CellError(
            index,
            "could be a fraction or a percentage, as other cells end in %. Write all "
            "scores in the same way.",
        )
