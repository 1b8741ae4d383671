"""Several rows for one model and data set: which are runs, and their average."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .._notes import tables as say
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
        # A failed run and its successful repetition are not duplicates.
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
    scores, notes = numbers[..., 0], roles.grid.notes
    present, run_columns = ~np.isnan(scores), roles["run"] + roles["fold"]

    def total(terms: np.ndarray) -> np.ndarray:
        sums = np.zeros((n_cells, shape[2]))
        np.add.at(sums, cell, np.where(present, terms, 0))
        return sums

    counts = total(present)
    means = total(scores) / np.where(counts > 0, counts, np.nan)
    is_averaged = counts.max() > 1
    if is_averaged:
        squares = total((scores - means[cell]) ** 2)
        spreads = np.sqrt(squares / np.where(counts > 1, counts - 1, np.nan))
        fewest, most = int(counts[counts > 0].min()), int(counts.max())
        notes.append(say.mean_of_runs(fewest, most, listed(run_columns)))
    else:
        spreads = np.where(counts > 0, total(numbers[..., 1]), np.nan)
        if run_columns:
            notes.append(say.one_run_each(listed(run_columns)))
    if not present.all() and len(np.unique(cell)) < len(cell):
        notes.append(say.runs_without_score(int(np.sum(~present))))
    if run_columns:
        incomplete = _find_incomplete(roles, layout, present, counts)
        means[incomplete] = spreads[incomplete] = np.nan
        if incomplete.any():
            notes.append(say.incomplete_runs(int(incomplete.sum())))
    fields = {"values": means.reshape(shape[0], -1)}
    if not np.isnan(spreads).all():
        fields["spreads"] = spreads.reshape(shape[0], -1)
    if not is_averaged:
        return fields
    return fields | _keep_runs(
        roles, layout.only_scored(), scores[layout.scored], shape
    )


def _find_incomplete(
    roles: Roles, layout: Layout, present: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Mark the cells whose mean would leave out a failed run or a fold.

    A run that was repeated with success, or that failed for every model, is harmless.
    """
    cell, n_datasets = layout.cell, layout.dataset.max() + 1

    def any_score(groups: np.ndarray) -> np.ndarray:
        has_score = np.zeros((groups.max() + 1, present.shape[1]), bool)
        np.logical_or.at(has_score, groups, present)
        return has_score[groups]

    def fewer_than_others(tally: np.ndarray) -> np.ndarray:
        most = tally.reshape(n_datasets, -1).max(axis=1)
        return tally < np.repeat(most, len(tally) // n_datasets)[:, None]

    run = layout.numbered(roles["run"] + roles["fold"])
    others_have_it = any_score(_combine(layout.dataset, run)).any(axis=1, keepdims=True)
    failed = ~any_score(_combine(cell, run))
    incomplete = np.zeros(counts.shape, bool)
    is_short = fewer_than_others(counts)[cell]
    np.logical_or.at(incomplete, cell, failed & (others_have_it | is_short))
    # A seed that has no row may never have been run, but every fold is needed.
    folds = _combine(cell, layout.numbered(roles["fold"]))
    firsts = np.unique(folds, return_index=True)[1]
    n_folds = np.zeros(counts.shape)
    np.add.at(n_folds, cell[firsts], any_score(folds)[firsts])
    return (incomplete | fewer_than_others(n_folds)) & (counts > 0)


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
        roles.grid.notes.append(say.runs_not_kept())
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
