"""A score table as text for a paper: LaTeX, Markdown or CSV."""

import csv
import io
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .._utils._markup import clean, escape_latex, escape_markdown
from .._utils._validation import check_count
from ..stats._ranking._ranks import rank_rows
from ._labels import CSV_CORNER, is_summary, protect_name

_MAX_DIGITS = 100


class Scores(Protocol):
    """What is written of a score table."""

    @property
    def values(self) -> np.ndarray: ...
    @property
    def spreads(self) -> np.ndarray | None: ...
    @property
    def models(self) -> Sequence[str]: ...
    @property
    def datasets(self) -> Sequence[str]: ...


@dataclass(frozen=True)
class _Markup:
    escape: Callable[[str], str]
    bold: str
    spread: str
    mark: str
    minus: str
    missing: str


_LATEX = _Markup(
    escape_latex, r"\textbf{%s}", r" $\pm$ ", r"\rlap{$^{*}$}", "$-$", "--"
)
_MARKDOWN = _Markup(escape_markdown, "**%s**", " ± ", r"\*", "-", "n/a")
_PLAIN = _Markup(str, "%s", " ± ", "*", "-", "n/a")


@dataclass(frozen=True)
class PaperTable:
    """A score table with what a result adds: bold, marks, mean ranks and a legend."""

    table: Scores
    digits: int | None = None
    greater_is_better: bool | None = None
    marks: np.ndarray | None = None
    mean_ranks: np.ndarray | None = None
    rank_marks: np.ndarray | None = None
    rank_name: str = ""
    legend: Sequence[str] = ()
    target: float | None = None

    def latex(self) -> str:
        """A booktabs tabular, with the legend under it."""
        header, *rows = (" & ".join(row) + r" \\" for row in self._rows(_LATEX))
        if self.mean_ranks is not None:
            rows.insert(-1, r"\midrule")
        n_models = len(self.table.models)
        lines = [rf"\begin{{tabular}}{{l{'r' * n_models}}}", r"\toprule", header]
        lines += [r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
        if self.legend:
            legend = escape_latex(" ".join(self.legend))
            lines.append(rf"\par\smallskip{{\footnotesize {legend}\par}}")
        return "\n".join(lines) + "\n"

    def markdown(self) -> str:
        """A pipe table, with the legend under it."""
        rows = self._rows(_MARKDOWN)
        # Read back, a data set named "Mean" would pass for a closing row.
        for row in rows[1 : 1 + len(self.table.datasets)]:
            row[0] = "'" * is_summary(row[0]) + row[0]
        widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * widths[0], *("-" * (w - 1) + ":" for w in widths[1:])])
        lines = []
        for name, *cells in rows:
            padded = [name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]
            lines.append(f"| {' | '.join(padded)} |")
        if self.legend:
            legend = escape_markdown(" ".join(self.legend)).replace(r"\|", "&#124;")
            lines += ["", legend]
        return "\n".join(lines) + "\n"

    def plain(self) -> list[list[str]]:
        """The cells without markup."""
        return self._rows(_PLAIN)

    def _rows(self, markup: _Markup) -> list[list[str]]:
        table = self.table
        values = table.values
        spreads = (
            np.full_like(values, np.nan) if table.spreads is None else table.spreads
        )
        marks = np.zeros(values.shape, bool) if self.marks is None else self.marks
        bold = np.zeros(values.shape, bool)
        if self.target is not None:
            bold = _smallest(np.abs(values - self.target))
        elif self.greater_is_better is not None:
            bold = _smallest(-values if self.greater_is_better else values)
        rows = [["Data set", *map(markup.escape, table.models)]]
        for i, digits in enumerate(self._digits()):
            cells = zip(values[i], spreads[i], bold[i], marks[i], strict=True)
            name = markup.escape(table.datasets[i])
            rows.append([name, *(_format(markup, digits, *cell) for cell in cells)])
        if self.mean_ranks is not None and self.rank_marks is not None:
            best = _smallest(self.mean_ranks[None])[0]
            ranks = zip(self.mean_ranks, best, self.rank_marks, strict=True)
            texts = [_format(markup, 2, rank, math.nan, *rest) for rank, *rest in ranks]
            rows.append([self.rank_name, *texts])
        return rows

    def _digits(self) -> list[int]:
        """Decimals by row: the same for all, but more for very small scores."""
        sizes = np.nan_to_num(np.abs(self.table.values)).max(axis=1)
        if self.digits is not None:
            digits = check_count("digits", self.digits, minimum=0, maximum=_MAX_DIGITS)
            return [digits] * len(sizes)
        powers = np.floor(np.log10(np.where(sizes > 0, sizes, 1))).astype(int)
        common = np.clip(3 - int(np.median(powers)), 0, 3)
        return np.maximum(common, 1 - powers).tolist()


def _smallest(values: np.ndarray) -> np.ndarray:
    ranks = np.nan_to_num(rank_rows(values), nan=np.inf)
    return ranks == ranks.min(axis=1, keepdims=True)


def _format(
    markup: _Markup, digits: int, value: float, spread: float, bold: bool, mark: bool
) -> str:
    if math.isnan(value):
        return markup.missing
    text = f"{value:z.{digits}f}".replace("-", markup.minus)
    if bold:
        text = markup.bold % text
    if not math.isnan(spread):
        text += f"{markup.spread}{spread:.{digits}f}"
    return text + markup.mark * bool(mark)


def write_csv(table: Scores) -> str:
    """Write a table at full precision, escaping names that look like formulas."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow([CSV_CORNER, *(protect_name(clean(m)) for m in table.models)])
    for i, dataset in enumerate(table.datasets):
        cells = ["n/a" if math.isnan(v) else repr(v) for v in table.values[i].tolist()]
        for j, spread in enumerate([] if table.spreads is None else table.spreads[i]):
            if cells[j] != "n/a" and not math.isnan(spread):
                cells[j] += f" ± {float(spread)!r}"
        writer.writerow([protect_name(clean(dataset)), *cells])
    return buffer.getvalue()
