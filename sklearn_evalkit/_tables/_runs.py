"""Several rows for one model and data set: which are runs, and their average."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .._utils._result import format_count
from .._utils._validation import warn
from . import _limits
from ._grid import Column
from ._roles import Roles, listed

Key = TypeVar("Key", bound=Hashable)

# Padding for cells with fewer runs may take this many times the limit of cells.
_MOST_PADDING = 5


class Layout(NamedTuple):
    """For each row that is read: its index, data set, model and whether it scores."""

    rows: list[int]
    dataset: np.ndarray
    model: np.ndarray
    scored: np.ndarray

    @property
    def cell(self) -> np.ndarray:
        return self.dataset * (self.model.max() + 1) + self.model

    def only_scored(self) -> "Layout":
        rows = np.array(self.rows)[self.scored].tolist()
        return Layout(rows, *(part[self.scored] for part in self[1:]))

    def numbered(self, columns: list[Column]) -> np.ndarray:
        """A number for each combination of names in `columns`."""
        if not columns:
            return np.zeros(len(self.rows), int)
        names = ([column.names[i] for i in self.rows] for column in columns)
        return number_keys(zip(*names, strict=True))[0]


def number_keys(keys: Iterable[Key]) -> tuple[np.ndarray, list[Key]]:
    """Number keys in their order of appearance, and list the distinct ones."""
    numbers: dict[Key, int] = {}
    numbered = [numbers.setdefault(key, len(numbers)) for key in keys]
    return np.array(numbered, int), list(numbers)


def _combine(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def _varies(values: np.ndarray, groups: np.ndarray) -> bool:
    return bool(_combine(groups, values).max() + 1 > len(np.unique(groups)))


def check_runs(roles: Roles, layout: Layout, noun: str) -> None:
    """Refuse rows of one cell that differ in more than their run, or not even that."""
    run_columns = roles["run"] + roles["fold"]
    if roles["model"] or run_columns:
        # A run that failed, and has no score, is no rival to its repetition.
        if not layout.scored.any():
            return
        layout = layout.only_scored()
    for column in roles.free("measure"):
        if _varies(layout.numbered([column]), layout.dataset):
            raise ValueError(
                f"The column {column} holds several measures for one data set: "
                f"{_examples(column)}. Keep the rows of one measure."
            )
    cell = layout.cell
    if len(np.unique(cell)) == len(cell):
        return
    run = _combine(cell, layout.numbered(run_columns))
    firsts = np.unique(run, return_index=True)[1]
    repeated = len(firsts) < len(run)
    # Where a program marks the settings, its other columns are outcomes.
    marked = any(
        c.title.lower().startswith(("key_", "param")) for c in roles.grid.columns
    )
    for column in sorted(roles.free(), key=lambda c: c.n_distinct):
        if column.kind in ("score", "metric", "time", "spread", "record", "remark"):
            continue
        if column.kind != "setting" and (marked or column.is_unique):
            continue
        values = layout.numbered([column])
        if _varies(values, run if repeated else cell) and (
            repeated or _is_setting(column, values, layout)
        ):
            raise ValueError(
                f"Rows for the same data set and model differ in {column} "
                f"({_examples(column)}), so they are not averaged. Keep the rows of "
                "one value, or make a model of each with "
                f"{roles.fix(column, 'setting')}. "
                "The role 'run' averages over it, and 'ignored' disregards it."
            )
    if repeated:
        second = int(np.flatnonzero(firsts[run] != np.arange(len(run)))[0])
        index, first = layout.rows[second], layout.rows[firsts[run[second]]]
        keys = roles["dataset"] + roles["model"] + run_columns
        place = (roles["model"] or keys)[0]
        raise roles.grid.error(
            index,
            place,
            f"{', '.join(repr(c.names[index]) for c in keys)} is a duplicate of "
            f"{roles.grid.where(first, place)}. Remove one, or give each {noun} its "
            "own name. If such rows are runs or folds, number them in a column 'run' "
            "or 'fold'.",
        )


def _is_setting(column: Column, values: np.ndarray, layout: Layout) -> bool:
    """Whether a column that varies between runs was chosen, and not observed."""
    if column.kind == "setting":
        return True
    if column.holds_names:
        return 2 * column.n_distinct <= len(column.cells)
    # A model meets the same few values of a parameter on each data set.
    met: dict[int, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
    for model, dataset, value in zip(layout.model, layout.dataset, values, strict=True):
        met[model][dataset].add(value)
    return any(
        len(first) > 1 and rest and all(other == first for other in rest)
        for first, *rest in (sets.values() for sets in met.values())
    )


def _examples(column: Column) -> str:
    distinct = list(dict.fromkeys(column.names))
    return ", ".join(repr(name[:30]) for name in distinct[:4]) + ", ..." * bool(
        distinct[4:]
    )


def average_runs(roles: Roles, layout: Layout, numbers: np.ndarray) -> dict[str, Any]:
    """The arrays of a ScoreTable, from the value and the spread of each score."""
    shape = layout.dataset.max() + 1, layout.model.max() + 1, numbers.shape[1]
    n_cells, cell = shape[0] * shape[1], layout.cell
    failed = int(np.sum(~layout.scored))
    if np.bincount(cell[layout.scored], minlength=1).max() <= 1:
        table = np.full((n_cells, shape[2], 2), np.nan)
        table[cell[layout.scored]] = numbers[layout.scored]
        values, spreads = np.moveaxis(table.reshape(shape[0], -1, 2), -1, 0)
        if columns := roles["run"] + roles["fold"]:
            roles.grid.notes.append(f"By {listed(columns)}, each score is of one run.")
        if failed and len(np.unique(cell)) < len(cell):
            roles.grid.notes.append(f"{format_count(failed, 'row')} had no score.")
        fields = {"values": values}
        return fields if np.isnan(spreads).all() else fields | {"spreads": spreads}

    scores = numbers[..., 0]
    present = ~np.isnan(scores)

    def total(terms: np.ndarray) -> np.ndarray:
        sums = np.zeros((n_cells, shape[2]))
        np.add.at(sums, cell, np.where(present, terms, 0))
        return sums

    counts = total(present)
    means = total(scores) / np.where(counts > 0, counts, np.nan)
    squares = total((scores - means[cell]) ** 2)
    spreads = np.sqrt(squares / np.where(counts > 1, counts - 1, np.nan))
    gaps = np.bincount(cell, minlength=n_cells)[:, None] - counts
    _note_runs(roles, counts.reshape(shape[0], -1), gaps.reshape(shape[0], -1))
    fields = {"values": means, "spreads": spreads}
    fields = {name: array.reshape(shape[0], -1) for name, array in fields.items()}
    return fields | _keep_runs(
        roles, layout.only_scored(), scores[layout.scored], shape
    )


def _note_runs(roles: Roles, counts: np.ndarray, gaps: np.ndarray) -> None:
    low, high = int(counts[counts > 0].min()), int(counts.max())
    number = f"{high:,}" if low == high else f"{low:,} to {high:,}"
    notes = roles.grid.notes
    notes.append(
        f"Each score is the mean of {number} runs, by "
        f"{listed(roles['run'] + roles['fold'])}, and its spread is their standard "
        "deviation."
    )
    if gaps.any():
        notes.append(f"No score was given for {format_count(int(gaps.sum()), 'run')}.")
    if np.any((gaps > 0) & (counts > 0) & (counts < counts.max(axis=1, keepdims=True))):
        notes[-1] += " A mean over the rest misleads if the hard runs failed."
        warn(notes[-1])


def _rank_within(groups: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Number the distinct keys of each group from 0."""
    combined = _combine(groups, keys)
    starts = np.full(groups.max() + 1, len(groups))
    np.minimum.at(starts, groups, combined)
    return combined - starts[groups]


def _keep_runs(
    roles: Roles, layout: Layout, scores: np.ndarray, shape: tuple[int, int, int]
) -> dict[str, np.ndarray]:
    """Each run's score, in the same place for all models that share the run."""
    keys = layout.numbered(roles["run"] + roles["fold"])
    cell = layout.dataset * shape[1] + layout.model
    place = _rank_within(layout.dataset, keys)
    paired = _varies(layout.model, _combine(layout.dataset, keys)) or shape[1] == 1
    if not paired:
        place = _rank_within(cell, keys)
    n_runs = place.max() + 1
    if np.prod(shape) * n_runs > max(
        _MOST_PADDING * _limits.MAX_CELLS, 2 * scores.size
    ):
        roles.grid.notes.append("The runs are too uneven to keep beside their means.")
        return {}
    runs = np.full((shape[0] * shape[1], shape[2], n_runs), np.nan)
    runs[cell, :, place] = scores
    fields = {"runs": runs.reshape(shape[0], -1, n_runs)}
    if paired and roles["fold"]:
        n_folds = np.zeros(shape[0])
        folds = _rank_within(layout.dataset, layout.numbered(roles["fold"]))
        np.maximum.at(n_folds, layout.dataset, folds + 1)
        if n_folds.min() > 1:
            fields["test_size"] = 1 / n_folds
    return fields
