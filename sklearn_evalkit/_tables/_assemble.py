"""From columns with roles to a score table: name the cells and average the runs."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain

import numpy as np

from .._notes import tables as say
from . import _limits
from ._cells import CellError, read_numbers
from ._grid import Column
from ._labels import direction_of, is_summary, without_mean
from ._roles import Roles, listed
from ._runs import Layout, average_runs, check_runs, number_keys
from ._score_columns import is_margin, note_kept
from ._table import ScoreTable

# Separators, emphasis, HTML and terminal colours, which make no different name.
_DECORATION = re.compile(r"\x1b\[[\d;]*m|</?\w+>|&nbsp;|[\0* _-]")


def assemble(roles: Roles, decimal: str | None) -> ScoreTable:
    """Build the table, with notes on all that was assumed."""
    grid = roles.grid
    nouns = (
        ("model", "data set") if roles.models_in == "rows" else ("data set", "model")
    )
    titles = _titles(roles, nouns[1])
    numbers = _read_scores(roles, decimal)
    scored = ~np.isnan(numbers[..., 0]).all(axis=1)
    rows = _rows_to_read(roles, scored)
    datasets = _names(roles, roles["dataset"], rows, nouns[0])
    if not roles["dataset"]:
        labels = grid.row_labels or [str(index) for index in range(len(grid.rows))]
        datasets = [labels[index] for index in rows]
        if grid.row_labels is None:
            grid.notes.append(say.numbered_datasets())
    models = _names(roles, roles["model"], rows, "model")
    if roles["model"]:
        runs = [[c.names[i] for i in rows] for c in roles["run"] + roles["fold"]]
        for role, names, other in (
            ("model", models, datasets),
            ("dataset", datasets, models),
        ):
            partners = zip(other, *runs, strict=True)
            _check_spelling(roles, roles[role][0], rows, names, partners)
    models = _with_settings(roles, rows, datasets, models)

    (dataset_of, dataset_names), (model_of, variants) = map(
        number_keys, (datasets, models)
    )
    _limits.check_shape(len(dataset_names), len(variants) if grid.header else 1)
    layout = Layout(rows, dataset_of, model_of, scored[rows])
    check_runs(roles, layout, nouns[0])
    numbers = numbers[rows]
    for column in roles.free("measure"):
        _check_directions(roles, column, rows, numbers[..., 0])
    fields = average_runs(roles, layout, numbers)
    model_names = [f"{title}{variant}" for variant in variants for title in titles]
    _add_notes(roles, rows, dataset_of)
    if roles.models_in == "rows":
        dataset_names, model_names = model_names, dataset_names
        fields = {
            name: array.swapaxes(0, 1)
            for name, array in fields.items()
            if array.ndim > 1
        }
    return ScoreTable(
        datasets=dataset_names, models=model_names, notes=tuple(grid.notes), **fields
    )


def _titles(roles: Roles, noun: str) -> list[str]:
    """The names that a wide table has in its header."""
    if roles["model"]:
        return [""]
    seen: dict[str, Column] = {}
    for column in roles["score"]:
        title = (
            without_mean(column.title) if column in roles.spread_of else column.title
        )
        if not title:
            raise roles.grid.error(None, column, f"the {noun} has no name.")
        if (first := seen.setdefault(title, column)) is not column:
            raise roles.grid.error(
                None,
                column,
                f"{title!r} is a duplicate of {roles.grid.where(None, first)}. Give "
                f"each {noun} its own name.",
            )
    return list(seen)


def _read_scores(roles: Roles, decimal: str | None) -> np.ndarray:
    """The value and the spread in each row and column of scores."""

    def read(columns: list[Column]) -> np.ndarray:
        cells = list(chain.from_iterable(zip(*(c.cells for c in columns), strict=True)))
        try:
            return read_numbers(cells, decimal).reshape(-1, len(columns), 2)
        except CellError as error:
            index, place = divmod(error.index, len(columns))
            problem = f"{str(cells[error.index])[:60]!r} {error}"
            raise roles.grid.error(index, columns[place], problem) from None

    scores = roles["score"]
    numbers = read(scores)
    if places := [i for i, score in enumerate(scores) if score in roles.spread_of]:
        spreads = [roles.spread_of[scores[place]] for place in places]
        numbers[:, places, 1] = read(spreads)[..., 0]
    return numbers


def _rows_to_read(roles: Roles, scored: np.ndarray) -> list[int]:
    """All rows but the means among the runs, and those with no name and no score."""
    skipped: set[int] = set()
    for column in roles["run"] + roles["fold"]:
        means = set(filter(is_summary, set(column.cells)))
        skipped.update(i for i, cell in enumerate(column.cells) if cell in means)
    for column in roles["dataset"] + roles["model"]:
        skipped.update(
            i for i in np.flatnonzero(~scored).tolist() if column.cells[i] == ""
        )
    if any(is_margin(roles, column) for column in roles["ignored"]):
        skipped.add(len(scored) - 1)
    if len(skipped) == len(scored):
        raise ValueError("Found a header but no data sets under it.")
    if skipped:
        numbers = [roles.grid.rows[index] for index in sorted(skipped)]
        roles.grid.notes.append(say.rows_left_out(numbers))
    return [index for index in range(len(scored)) if index not in skipped]


def _names(
    roles: Roles, columns: list[Column], rows: list[int], noun: str
) -> list[str]:
    parts = [[column.names[index] for index in rows] for column in columns]
    for column, names in zip(columns, parts, strict=True):
        if "" in names:
            raise roles.grid.error(
                rows[names.index("")],
                column,
                f"the {noun} has no name. Write it in each of its rows.",
            )
    return list(map(" / ".join, zip(*parts, strict=True))) or [""] * len(rows)


def _with_settings(
    roles: Roles, rows: list[int], datasets: list[str], models: list[str]
) -> list[str]:
    """Make a model of each setting, where a model has several on one data set."""
    # In Weka's results, a scheme with other options is another model.
    roles.give("setting", [c for c in roles.free() if c.title == "Key_Scheme_options"])
    labels = list(models)
    for column in roles["setting"]:
        values = [column.names[index] for index in rows]
        first: dict[Hashable, str] = {}
        varied = {
            model
            for dataset, model, value in zip(datasets, models, values, strict=True)
            if first.setdefault((dataset, model), value) != value
        }
        prefix = "" if column.holds_names else f"{column.title}="
        labels = [
            f"{label} ({prefix}{value})" if model in varied and value else label
            for label, model, value in zip(labels, models, values, strict=True)
        ]
    return labels


def _check_spelling(
    roles: Roles,
    column: Column,
    rows: list[int],
    names: list[str],
    partners: Iterable[Hashable],
) -> None:
    """Refuse "svm" beside "SVM" as a typo, if they share no data set."""
    met = defaultdict(set)
    for name, partner in zip(names, partners, strict=True):
        met[name].add(partner)
    spellings: dict[str, str] = {}
    for name in met:
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        first = spellings.setdefault(_DECORATION.sub("", plain), name)
        if met[first].isdisjoint(met[name]):
            raise roles.grid.error(
                rows[names.index(name)],
                column,
                f"{name!r} looks like another spelling of {first!r}. Use one spelling, "
                "or names that differ more.",
            )


def _check_directions(
    roles: Roles, column: Column, rows: list[int], scores: np.ndarray
) -> None:
    """Refuse a table that has losses on some data sets and scores on others."""
    names = np.array(column.names)[rows]
    measures = sorted(set(names.tolist()) - {""})
    directions = {}
    for measure in measures:
        # A loss is never negative, unless it was negated to make it a score.
        is_negated = np.any(scores[names == measure] < 0)
        known = direction_of(measure)
        directions[True if known is False and is_negated else known] = measure
    fix = roles.fix(column, "ignored")
    if True in directions and False in directions:
        raise ValueError(
            f"The column {column} mixes measures where lower is better, such as "
            f"{directions[False]!r}, with ones where higher is better, such as "
            f"{directions[True]!r}. Negate the losses, or rank the two kinds apart. If "
            f"the scores already share one direction, use {fix}."
        )
    if None in directions and len(measures) > 1:
        roles.grid.notes.append(say.measures_of_unknown_direction(str(column), fix))


def _add_notes(roles: Roles, rows: Sequence[int], dataset_of: np.ndarray) -> None:
    notes, left_out = roles.grid.notes, roles.free()
    if roles["model"] and (left_out or roles["run"] or roles["fold"]):
        columns = (listed(roles[role]) for role in ("dataset", "model", "score"))
        notes.append(say.column_roles(*columns))
    elif roles.spread_of and not roles["model"]:
        notes.append(say.spread_columns(listed(roles["spread"])))
    if left_out:
        notes.append(say.columns_left_out(listed(left_out)))
    if roles.models_in != "rows":
        for column in roles["dataset"][:1]:
            for first in np.unique(dataset_of, return_index=True)[1]:
                if is_summary(column.cells[rows[first]]):
                    note_kept(roles, rows[first], column, "data set")
