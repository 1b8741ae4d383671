"""What every result shares: immutability, text and HTML views, and exports."""

import html
import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, NamedTuple

import numpy as np

from ._note import merge_notes
from ._optional import import_optional

_MAX_TABLE_ROWS = 40
_TEXT_WIDTH = 79


class ConfidenceInterval(NamedTuple):
    """The two ends of an interval."""

    low: float
    high: float


def format_number(value: float) -> str:
    """Four significant digits, without an exponent at everyday sizes."""
    if 1e4 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value + 0.0:.4g}"  # adding zero turns -0 into 0


def format_interval(interval: ConfidenceInterval) -> str:
    """``[low, high]``."""
    return f"[{format_number(interval.low)}, {format_number(interval.high)}]"


def format_level(confidence_level: float) -> str:
    """``95%``."""
    return f"{100 * confidence_level:g}%"


def format_metric(
    name: str,
    greater_is_better: bool | None,
    pos_label: Any = None,
    target: float | None = None,
) -> str:
    """A metric's name with its direction and its positive class, if it has them."""
    if target is not None:
        name += f" (nearer to {target:g} is better)"
    elif greater_is_better is not None:
        name += f" ({'higher' if greater_is_better else 'lower'} is better)"
    return name if pos_label is None else f"{name}, positive class {pos_label!r}"


def format_count(count: int, noun: str) -> str:
    """``1 fold``, ``10 folds``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def to_plain(value: Any) -> Any:
    """Convert to strict JSON types: NaN and infinities become None."""
    if is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in fields(value)]
        value = {n: getattr(value, n) for n in names if not n.startswith("_")}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str):
        return str(value)
    return value if value is None or isinstance(value, int) else repr(value)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """Base of all results.

    A subclass repeats the decorator above, and describes itself through `_title`,
    `_facts` and `_table`, from which the text and the notebook view are both made.
    Fields whose names start with an underscore are not exported.
    """

    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        vars(self)["notes"] = merge_notes(self.notes)
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                # A copy, so that the caller's own array stays writeable.
                vars(self)[name] = frozen = value.copy()
                frozen.flags.writeable = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        Result.__post_init__(self)

    def _title(self) -> str:
        """The first line: what this is, with the metric and its direction."""
        raise NotImplementedError

    def _facts(self) -> Sequence[tuple[str, str]]:
        """(label, text) lines, the answer first."""
        return ()

    def _table(self) -> Sequence[Sequence[str]]:
        """Rows of text under the facts; the first row is the header."""
        return ()

    def _columns(self) -> Mapping[str, Any]:
        """The columns of `to_frame`; by default one row of the scalar fields."""
        row: dict[str, Any] = {}
        for field in fields(self):
            value = getattr(self, field.name)
            is_unused = value is None and field.name in ("pos_label", "target")
            if field.name.startswith("_") or is_unused:
                continue
            if field.name == "confidence_interval":
                row["ci_low"], row["ci_high"] = value or (math.nan, math.nan)
            elif value is None or np.isscalar(value):
                row[field.name] = value
        return {name: [value] for name, value in row.items()}

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as plain JSON types.

        Returns
        -------
        dict
            One entry per field. NaN and infinite values become None.
        """
        return to_plain(self)

    def to_frame(self) -> Any:
        """Return the result as a table. Needs pandas.

        Returns
        -------
        pandas.DataFrame
        """
        pandas = import_optional("pandas", "to_frame()")
        return pandas.DataFrame(dict(self._columns()))

    def _shown_table(self) -> tuple[Sequence[Sequence[str]], tuple[str, ...]]:
        """The table cut to a readable length, and the notes that go with it."""
        table = self._table()
        hidden = len(table) - 1 - _MAX_TABLE_ROWS
        if hidden <= 0:
            return table, self.notes
        cut = f"to_frame() also holds the {format_count(hidden, 'row')} not shown."
        return table[: _MAX_TABLE_ROWS + 1], (cut, *self.notes)

    def __repr__(self) -> str:
        facts = self._facts()
        table, notes = self._shown_table()
        lines = [self._title()]
        width = max((len(label) for label, _ in facts), default=0)
        lines += [_wrap(f"  {label:<{width}}  ", text) for label, text in facts]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        for row in table:
            cells = (cell.ljust(size) for cell, size in zip(row, widths, strict=True))
            lines.append(f"  {'  '.join(cells)}".rstrip())
        lines += [_wrap("  Note: ", note) for note in notes]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        # No colours are set, so the notebook's light or dark theme decides them.
        table, notes = self._shown_table()
        facts = [_cell("th", key) + _cell("td", text) for key, text in self._facts()]
        rows = [
            "".join(_cell("td" if index else "th", text) for text in row)
            for index, row in enumerate(table)
        ]
        parts = [f"<strong>{html.escape(self._title())}</strong>"]
        parts += [_html_table(block) for block in (facts, rows) if block]
        parts += [
            f'<div style="font-size:0.9em">Note: {html.escape(note)}</div>'
            for note in notes
        ]
        # The classes stop MathJax from reading a name with two "$" as a formula.
        return (
            '<div class="sklearn-evalkit tex2jax_ignore mathjax_ignore" '
            f'style="max-width:48em">{"".join(parts)}</div>'
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MetricResult(Result):
    """Base of the results about one metric, whose `result_fields` fill these in."""

    metric: str
    greater_is_better: bool | None
    pos_label: Any = None
    target: float | None = None
    _options: str = ""

    @property
    def _metric_label(self) -> str:
        name = f"{self.metric} for {self._options}" if self._options else self.metric
        return format_metric(name, self.greater_is_better, self.pos_label, self.target)


def _wrap(label: str, text: str) -> str:
    return textwrap.fill(
        text,
        _TEXT_WIDTH,
        initial_indent=label,
        subsequent_indent=" " * len(label),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _cell(tag: str, text: str) -> str:
    style = "text-align:left;vertical-align:top;padding:0.15em 0.6em"
    return f'<{tag} style="{style}">{html.escape(text)}</{tag}>'


def _html_table(rows: Sequence[str]) -> str:
    rule = "border-top:1px solid rgba(128,128,128,0.35)"
    body = "".join(f'<tr style="{rule}">{row}</tr>' for row in rows)
    style = "border-collapse:collapse;margin:0.4em 0;width:auto;table-layout:auto"
    return f'<table style="{style}">{body}</table>'
