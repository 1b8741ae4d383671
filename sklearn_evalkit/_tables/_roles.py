"""Find the role of each column from `columns=`, its title and its contents."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from .._notes import tables as say
from .._utils._markup import clean
from ._cells import is_text
from ._grid import Column, Grid
from ._labels import is_numbered_run, is_saved, is_summary, kind_of

ROLES = ("dataset", "model", "score", "spread", "run", "fold", "setting", "ignored")
_NEVER_NAMES = ("remark", "record", "measure", "setting", "run", "fold")
_NEVER_SCORES = ("spread", "id", "count", "fact", "record", "remark", "setting")
_MOST_LISTED = 12
IN_COLUMNS = "models_in='columns'"


@dataclass
class Roles:
    """The columns of a grid by role. Those that have none yet are `free`."""

    grid: Grid
    models_in: str | None
    assigned: dict[Column, str] = field(default_factory=dict)
    # The column of spreads that goes with a column of scores.
    spread_of: dict[Column, Column] = field(default_factory=dict)

    def __getitem__(self, role: str) -> list[Column]:
        return [c for c in self.grid.columns if self.assigned.get(c) == role]

    def free(self, *kinds: str) -> list[Column]:
        columns = (c for c in self.grid.columns if c not in self.assigned)
        return [c for c in columns if not kinds or c.kind in kinds]

    def give(self, role: str, columns: Iterable[Column]) -> None:
        self.assigned.update(dict.fromkeys(columns, role))

    def fix(self, column: Column, role: str) -> str:
        """The call that gives a column a role, for a message."""
        return self.grid.call(f"columns={{{column.title!r}: {role!r}}}")


def listed(columns: list[Column]) -> str:
    """Titles for a message."""
    rest = len(columns) - _MOST_LISTED
    return ", ".join(map(str, columns[:_MOST_LISTED])) + f" and {rest} more" * (
        rest > 0
    )


def assign_keys(grid: Grid, given: Mapping[str, str], models_in: str | None) -> Roles:
    """Find the columns that say whose score a row holds: data set, model and run."""
    roles = Roles(grid, models_in)
    for title, role in given.items():
        roles.give(role, [_find_column(grid, title)])
    if is_saved(grid.columns[0].title) and not roles["dataset"] and not roles["model"]:
        roles.give("dataset", grid.columns[:1])
        # Its models may have any name. Only what was added by hand is in doubt.
        added = [c for c in roles.free() if c.is_only_text or not c.title]
        models = [c for c in roles.free() if c not in added]
        roles.give("score", [c for c in models if not is_summary(c.header)])
        return roles
    _check_columns_are_not_runs(roles)
    _find_runs(roles)
    if models_in is None and not roles["model"]:
        roles.give("model", _find_model(roles))
    if not roles["dataset"]:
        roles.give("dataset", _find_dataset(roles))
        _check_rows_are_datasets(roles)
    return roles


def _find_column(grid: Grid, title: str) -> Column:
    plain = re.sub(r"^Unnamed: \d+$", "", clean(str(title)))
    matches = [column for column in grid.columns if column.title == plain]
    if len(matches) != 1:
        raise ValueError(
            f"Expected one column {title!r}, but the header has {listed(grid.columns)}."
        )
    return matches[0]


def _check_columns_are_not_runs(roles: Roles) -> None:
    grid = roles.grid
    if roles.models_in is not None or roles["score"]:
        return
    corner, *others = grid.columns
    numbered = [c for c in roles.free() if is_numbered_run(c.title)]
    axis = grid.axis_title
    if corner.holds_names and all(c.title.isdigit() for c in others):
        axis = axis or corner.title
    if kind_of(axis) in ("run", "fold"):
        numbered = [c for c in others if not c.holds_names]
    if len(numbered) > 1 and 2 * len(numbered) >= len(others):
        raise ValueError(
            f"The columns {listed(numbered)} are resamples, folds or runs of one "
            "model, and not models. Average them, and set several models side by "
            f"side. If they are models, use {grid.call(IN_COLUMNS)}."
        )


def _find_runs(roles: Roles) -> None:
    for column in roles.free("run", "fold"):
        labels = {name for name in set(column.names) if name and not is_summary(name)}
        whole = all(re.fullmatch(r"\d+(\.0)?", label) for label in labels)
        # A split is as often "train" or "test", which must not be averaged.
        if "split" in column.title.lower():
            if whole or all(map(is_numbered_run, labels)):
                roles.give("run", [column])
        elif labels and (whole or column.holds_names) and not _labels_header(column):
            roles.give(column.kind, [column])
    # A tracker's id for each row adds nothing to a seed, and would hide duplicates.
    runs = roles["run"] + roles["fold"]
    ids = [c for c in runs if c.is_unique and c.title.lower().endswith("id")]
    if len(ids) < len(runs):
        for column in ids:
            del roles.assigned[column]


def _texts(roles: Roles) -> list[Column]:
    return [
        c
        for c in roles.free()
        if c.holds_names and (c.kind not in _NEVER_NAMES or c is roles.grid.columns[0])
    ]


def _most_distinct(columns: list[Column]) -> list[Column]:
    """The column that tells most rows apart; the others only classify its names."""
    return sorted(columns, key=lambda c: (not c.holds_names, -c.n_distinct))[:1]


def varies_within(column: Column, keys: list[Column]) -> bool:
    """Whether rows that agree in `keys` differ in `column`."""
    groups = [key.cells for key in keys]
    both = set(zip(column.cells, *groups, strict=True))
    return len(both) > len(set(zip(*groups, strict=True)))


def _find_model(roles: Roles) -> list[Column]:
    """The column of a long table that names the models; none in a wide table."""
    if len(roles.grid.columns) < 3:
        return []
    datasets = roles["dataset"] or _most_distinct(roles.free("dataset"))
    labelled = _most_distinct(roles.free("model"))
    texts = [c for c in _texts(roles) if c not in labelled and not c.is_unique]
    if not datasets:
        datasets = _most_distinct(texts) or roles.free("id")[:1]
        if not datasets or (labelled and labelled[0].is_unique):
            return []
        if labelled and not varies_within(datasets[0], labelled):
            return []
    if labelled and labelled[0].holds_names:
        return labelled
    crossed = [c for c in texts if c.kind != "dataset" and varies_within(c, datasets)]
    numbers = [c for c in roles.free() if not c.holds_names and c not in datasets]
    numbers = [c for c in numbers if c.title and c.kind not in _NEVER_SCORES]
    if labelled and not datasets[0].is_unique:
        column = labelled[0]
        if column.is_whole or 2 * column.n_distinct <= len(column.cells):
            crossed.append(column)
    elif len(numbers) > 1 and not any(c.kind in ("score", "metric") for c in numbers):
        return []
    known = roles["dataset"] or roles.free("dataset")
    if len(crossed) > 1 or (crossed and not known and crossed != labelled):
        raise ambiguous_long(roles, "the models", crossed + datasets * (not known))
    return crossed


def ambiguous_long(roles: Roles, what: str, candidates: list[Column]) -> ValueError:
    """The refusal of a long table in which `what` could be in several columns."""
    grid = roles.grid
    header = f"Row {grid.header} looks like the header of" if grid.header else "This is"
    actual = f"any of {listed(candidates)}" if candidates else "none of them"
    fix = "Name the data set, the model and the score, in that order, with "
    fix += grid.call("columns=(...)")
    if what == "the score" and candidates:
        fix = f"Choose one, as in {roles.fix(candidates[0], 'score')}"
    return ValueError(
        f"{header} a long table, but its columns are ambiguous: {actual} could hold "
        f"{what}. {fix}."
    )


def _find_dataset(roles: Roles) -> list[Column]:
    """The column that names the data sets, or the rows if these are the models."""
    grid, texts = roles.grid, _texts(roles)
    labelled = roles.free("dataset")
    if roles["model"]:
        texts = [c for c in texts if not c.is_unique] or texts
        candidates = _plainest(labelled) or texts or roles.free("id")
        if len(candidates) != 1:
            raise ambiguous_long(roles, "the data sets", candidates)
        return candidates
    if roles.models_in == "rows":
        labelled = roles.free("model")[:1] or labelled
    # A column of scores may be headed "Data" or "Benchmark".
    labelled = [c for c in labelled if c.holds_names or c.is_whole or _leads(roles, c)]
    best = _plainest(labelled)
    if best and (best[0].is_unique or "set" in best[0].title.lower()):
        return best
    runs = roles["run"] + roles["fold"]
    names = [c for c in texts if c.is_unique or not best]
    names = (best if runs else []) or _most_distinct(names) or best
    # Text among the scores is a slip to report, and no list of names.
    if names and (
        names[0].is_only_text or names[0].is_index or _leads(roles, names[0])
    ):
        return _check_orientation(roles, names)
    if runs:
        return []
    ids = [c for c in roles.free("id") if c.is_whole]
    first = [c for c in grid.columns if roles.assigned.get(c) != "ignored"][:1]
    first = [c for c in first if c not in roles.assigned]
    if ids or (first and _names_rows(roles, first[0])):
        names = _check_orientation(roles, ids[:1] or first)
        grid.notes.append(say.numbers_as_names(str(names[0])))
        return names
    return []


def _leads(roles: Roles, column: Column) -> bool:
    return column is next((c for c in roles.free() if not c.counts_rows), None)


def _plainest(labelled: list[Column]) -> list[Column]:
    """Prefer "data set" to "task" or "domain", unless it only groups their names."""
    return _most_distinct(sorted(labelled, key=lambda c: "set" not in c.title.lower()))


def _labels_header(column: Column) -> bool:
    """A plural with a colon, "Estimators:", is about the titles that follow it."""
    return column.title.endswith("s:")


def _check_orientation(roles: Roles, names: list[Column]) -> list[Column]:
    column = names[0]
    if (
        roles.models_in is None
        and column.kind == "model"
        and not _labels_header(column)
    ):
        if roles.free("score", "metric"):
            raise ValueError(
                f"No column of {listed(roles.grid.columns)} names the data sets. Add a "
                "column 'dataset'. For one data set, use ModelComparison."
            )
        raise roles.grid.error(
            None,
            column,
            f"{column} suggests a row for each model, not for each data set. Say "
            f"which with {roles.grid.call('models_in=...')}: 'rows' or 'columns'.",
        )
    return names


def _names_rows(roles: Roles, first: Column) -> bool:
    """Whether a first column of numbers names the rows, or is a model's scores."""
    is_file = roles.grid.row_labels is None
    if first.is_index or (first.kind == "model" and is_file):
        return True
    if not first.title and any(map(is_text, first.cells)):
        return True
    words = [name for name in first.names if not name.isdigit()]
    if words and all(map(is_text, words)) and len(words) > len(first.names) / 4:
        return True
    if not first.is_whole or not first.is_unique or first.kind in ("fact", "count"):
        return False
    if not first.title or (is_file and first.counts_rows):
        return True
    others = [c for c in roles.grid.columns if c is not first and c.sizes.size]
    if not others:
        return False
    sizes = np.concatenate([column.sizes for column in others])
    margin = np.ptp(sizes) / 2
    inside = (first.sizes >= sizes.min() - margin) & (
        first.sizes <= sizes.max() + margin
    )
    all_whole = all(column.is_whole for column in others)
    if is_file and (inside.any() if all_whole else inside.all() and sizes.max() <= 100):
        raise roles.grid.error(
            None,
            first,
            f"{first} could hold the names of the data sets or a model's scores. Say "
            f"which with {roles.fix(first, 'dataset')}, or with 'score'.",
        )
    return is_file or not (all_whole or (inside.any() and not first.counts_rows))


def _check_rows_are_datasets(roles: Roles) -> None:
    datasets, runs = roles["dataset"], roles["run"] + roles["fold"]
    if datasets and roles.models_in != "rows":
        runs = datasets if datasets[0].kind != "dataset" else []
        runs = [c for c in runs if all(map(is_numbered_run, c.names))]
        names = set(datasets[0].names)
        n_measures = sum(kind_of(name) in ("metric", "time") for name in names)
        if datasets[0].kind != "dataset" and n_measures > max(len(names) / 2, 1):
            raise ValueError(
                f"The names in {datasets[0]} are measures, such as accuracy, and not "
                "data sets. Ranking needs one measure on several data sets. If they "
                f"are data sets, use {roles.fix(datasets[0], 'dataset')}."
            )
    elif datasets:
        return
    if runs:
        raise ValueError(
            f"{runs[0]} shows that the rows are folds or runs on one data set, which "
            "are not independent. Use ModelComparison or stats.corrected_ttest for "
            "those. If each row is a data set, rename the column to 'dataset', or use "
            f"{roles.fix(runs[0], 'dataset')}."
        )
