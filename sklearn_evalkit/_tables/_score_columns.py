"""Which of the remaining columns hold scores, which spreads, and which neither."""

import re
from collections import Counter, defaultdict

import numpy as np

from .._notes import tables as say
from ._cells import is_missing, rough_value
from ._grid import Column
from ._labels import is_summary, kind_of, split_affix, words_of
from ._roles import IN_COLUMNS, Roles, ambiguous_long, listed

_MEASURES = ("score", "metric", "time", "spread")
_COUNT = re.compile(r"\d+(\.0)?|[1-9]\d{0,2}([,. ]\d{3})+|[\d.]+ ?[kmb]", re.I)


def assign_scores(roles: Roles) -> None:
    """Find the scores and their spreads. What stays free is left out."""
    if roles["model"]:
        _assign_long(roles)
    else:
        _assign_wide(roles)


def _assign_long(roles: Roles) -> None:
    numbers = [c for c in roles.free() if not (c.is_only_text or c.is_empty)]
    spreads = [c for c in numbers if _is_spread(c)]
    scores = roles["score"] or _long_candidates(
        [c for c in numbers if c not in spreads]
    )
    if len(scores) != 1:
        raise ambiguous_long(roles, "the score", scores)
    score = scores[0]
    roles.give("score", scores)
    stems = (words_of(score.title), split_affix(score.title).stem)
    own = [c for c in spreads if split_affix(c.title).stem in stems]
    spreads = roles["spread"] or own or [c for c in spreads if c.kind == "spread"]
    if len(spreads) == 1:
        roles.give("spread", spreads)
        roles.spread_of[score] = spreads[0]


def _is_spread(column: Column) -> bool:
    return column.kind == "spread" or split_affix(column.title).part == "spread"


def _long_candidates(numbers: list[Column]) -> list[Column]:
    """The columns with the best claim to be the score."""
    kinds = {column.kind for column in numbers}
    if "score" in kinds:
        claims = ("score", "metric")
    else:
        claims = ("metric", "time") if "metric" in kinds else ("", "time")
    numbers = [c for c in numbers if not c.holds_names or c.kind in _MEASURES]
    numbers = [c for c in numbers if c.title or not c.is_whole]
    return [c for c in numbers if c.kind in claims] or [
        c for c in numbers if c.kind not in ("id", "setting")
    ]


def _assign_wide(roles: Roles) -> None:
    candidates = [c for c in roles.free() if not _describes_rows(roles, c)]
    measures = [c for c in candidates if _is_measure(c)]
    if roles.models_in == "rows" and not roles["score"]:
        if len(measures) > max(len(candidates) / 2, 1):
            raise ValueError(
                f"The columns {listed(measures)} are measures, and not data sets. "
                "Ranking needs one measure on several data sets. If they are data "
                "sets, give each the role 'score' in columns=."
            )
    elif not roles["score"] and 1 < len(candidates) < len(measures) + 2:
        plain = [c for c in measures if not (_is_acronym(c) or is_summary(c.header))]
        if roles.models_in == "columns" and (plain or measures == candidates):
            return roles.give("score", candidates)
        if plain or measures == candidates:
            raise ValueError(
                f"The columns {listed(candidates)} look like measures of one "
                "model, and ranking needs two models. Give each model a column, "
                "or add a column 'model'. If they are models, use "
                f"{roles.grid.call(IN_COLUMNS)}."
            )
    candidates = [c for c in candidates if c.kind != "time"]
    _pair_spreads(roles, candidates)
    candidates = [c for c in candidates if c not in roles.assigned]
    candidates = _without_summaries(roles, candidates)
    candidates = _of_one_measure(roles, candidates)
    if roles.models_in is None:
        _check_models(roles, candidates)
    roles.give("score", candidates)
    if not roles["score"]:
        raise ValueError(
            f"Found no scores in the columns {listed(roles.grid.columns)}. Name a "
            f"column of scores with {roles.fix(roles.grid.columns[-1], 'score')}."
        )


def _describes_rows(roles: Roles, column: Column) -> bool:
    """Whether a column of a wide table is about the data sets, and is no model."""
    kind = column.kind
    if kind == "fact" or column.is_only_text:
        return True
    if kind == "remark":
        return not column.sizes.size or column.holds_names
    if kind == "count" and len(column.title) == 1:
        # "N" or "P" may as well be a model, if all the scores are whole.
        others = [c for c in roles.free("", "score", "metric") if c.sizes.size]
        largest = max((c.sizes.max() for c in others), default=0)
        stands_out = column.typical > 2 * largest or not all(c.is_whole for c in others)
        return column.is_whole and stands_out
    if kind == "count":
        cells = (name for name in column.names if not is_missing(name))
        return all(map(_COUNT.fullmatch, cells))
    if kind in ("id", "dataset", "record", "setting"):
        declared = bool(re.search(r"[._]", column.title)) and kind == "setting"
        timed = column.title.lower() == "runtime"
        return declared or timed or column.is_whole or column.holds_names
    leads = column is roles.grid.columns[0]
    if leads and roles["dataset"] and column.is_whole:
        return True
    # Each time that pandas saves a frame, it puts the row numbers in front, untitled.
    in_front = not any(c.title for c in roles.grid.columns if c.number <= column.number)
    is_old_index = in_front and column.is_whole
    return not column.title and (column.is_empty or column.counts_rows or is_old_index)


def _is_measure(column: Column) -> bool:
    affix = split_affix(column.title)
    of_measure = affix.part == "spread" and kind_of(affix.stem) in _MEASURES
    return column.kind in _MEASURES or of_measure


def _is_acronym(column: Column) -> bool:
    """MAE and MCC are also the names of models."""
    return column.title.isupper() and len(column.title) <= 4


def _pair_spreads(roles: Roles, candidates: list[Column]) -> None:
    """Pair "ridge_std" with "ridge" or "ridge_mean", or "std" with its neighbour."""
    given = set(roles["spread"])
    pool = {*candidates, *roles["score"], *given}
    columns = [c for c in roles.grid.columns if c in pool]
    spreads = given | {c for c in candidates if _is_spread(c)}
    owners = defaultdict(list)
    for column in columns:
        if column not in spreads:
            for stem in {words_of(column.title), split_affix(column.title).stem}:
                owners[stem].append(column)
    alternate = sum(c.kind == "spread" for c in spreads) > 1
    pairs = {}
    for left, column in zip([None, *columns], columns, strict=False):
        if column in spreads:
            stem = split_affix(column.title).stem
            matches = [c for c in owners[stem] if words_of(c.title) == stem] or owners[
                stem
            ]
            by_place = column in given or (alternate and column.kind == "spread")
            if len(matches) == 1:
                pairs[matches[0]] = column
            elif by_place and left is not None and left not in spreads:
                pairs[left] = column
    for score, spread in pairs.items():
        # "SVM_std" may be an SVM on standardised data, with scores of the same size.
        alike = 0.5 * score.typical < spread.typical < 2 * score.typical
        if alike and spread not in given and split_affix(score.title).part != "mean":
            if 2 * len(pairs) < len(columns) or len(pairs) == 1:
                roles.grid.notes.append(say.too_large_for_a_spread(str(spread)))
                continue
            raise ValueError(
                f"{spread} could be the spread of {score} or, by its size, a model. "
                f"Say which with {roles.fix(spread, 'spread')}, or with 'score'."
            )
        roles.give("spread", [spread])
        roles.spread_of[score] = spread


def _without_summaries(roles: Roles, candidates: list[Column]) -> list[Column]:
    """Leave out closing columns such as "Mean" and "Rank"."""
    closing: list[Column] = []
    others = roles["score"] + candidates
    while (
        len(others) > 2
        and others[-1] in candidates
        and (is_summary(others[-1].header) or is_margin(roles, others[-1]))
    ):
        closing.insert(0, others.pop())
    dropped = [c for c in closing if roles.models_in == "rows" or _sums_up(c, others)]
    for column in closing:
        if column in dropped:
            roles.give("ignored", [column])
            roles.grid.notes.append(say.closing_column(str(column)))
        else:
            note_kept(roles, None, column, "model")
    return [column for column in candidates if column not in dropped]


def is_margin(roles: Roles, column: Column) -> bool:
    """pandas ends a pivot table with a row and a column "All". One alone is a name."""
    last = [names.names[-1] for names in roles["dataset"][:1]]
    return column.header == "All" and last == ["All"]


def _sums_up(column: Column, others: list[Column]) -> bool:
    # "Mean" is also a fair name for a baseline, so the numbers decide.
    words = words_of(column.title)
    if re.search(r"rank|wins|w t l", words):
        return True
    rows = zip(*(c.cells[:200] for c in (*others, column)), strict=True)
    values = np.array([[rough_value(cell) for cell in row] for row in rows])
    values = values[~np.isnan(values).any(axis=1)]
    rest, last = values[:, :-1], values[:, -1]
    digits = next((d for d in range(9) if np.all(last.round(d) == last)), 9)
    summaries = [rest.mean(axis=1), rest.sum(axis=1), rest.std(axis=1)]
    summaries += [rest.std(axis=1, ddof=1)]
    if "median" in words:
        summaries.append(np.median(rest, axis=1))
    return any(np.all(np.abs(s - last) <= 10.0**-digits) for s in summaries)


def note_kept(roles: Roles, index: int | None, column: Column, noun: str) -> None:
    """Note that a name such as "Total" was read as a model or a data set."""
    grid = roles.grid
    name = column.title if index is None else column.names[index]
    grid.notes.append(say.possible_summary(name, grid.where(index, column), noun))


def _of_one_measure(roles: Roles, candidates: list[Column]) -> list[Column]:
    """Leave out "ridge_time" beside "ridge"; refuse "ridge_acc" beside "ridge_f1"."""
    affixes = {c: split_affix(c.title) for c in candidates}
    measured = {c: a for c, a in affixes.items() if a.part == "measure"}
    given = {c: split_affix(c.title) for c in roles["score"]}
    stems = Counter(a.stem for a in (*affixes.values(), *given.values()))
    rivals = {c: a for c, a in measured.items() if stems[a.stem] > 1}
    times = {c for c, a in rivals.items() if kind_of(a.word) == "time"}
    if chosen := {a.word for a in given.values() if a.part == "measure"}:
        return [c for c in candidates if c not in rivals or rivals[c].word in chosen]
    # Two variants of one model, "XGB MAE" and "XGB MSE", are no such pattern.
    scores = [c for c in rivals if c not in times]
    several = len({rivals[c].word for c in scores}) > 1
    if several and len(rivals) == len(candidates) and roles.models_in is None:
        raise ValueError(
            f"The columns {listed(scores)} hold several measures of each model. Choose "
            f"the measure with {roles.fix(scores[0], 'score')}. If each column is a "
            f"model, use {roles.grid.call(IN_COLUMNS)}."
        )
    return [c for c in candidates if c not in times or len(times) == len(candidates)]


def _check_models(roles: Roles, candidates: list[Column]) -> None:
    """Refuse a column whose title or numbers speak against its being a model."""
    fractional = [
        c for c in candidates + roles["score"] if c.sizes.size and not c.is_whole
    ]
    largest = max((column.sizes.max() for column in fractional), default=np.inf)
    ceiling = 1 if largest <= 1 else 100 if largest <= 100 else np.inf
    for column in candidates:
        if column.is_whole and column.typical > ceiling and len(column.cells) > 2:
            reason = f"holds whole numbers, while the scores stay within {ceiling}"
        elif column.kind == "metric" and not _is_acronym(column) and candidates[1:]:
            reason = "is the name of a measure"
        else:
            continue
        raise ValueError(
            f"{column} {reason}, so it may not be a model. Say which with "
            f"{roles.fix(column, 'ignored')}, or with 'score'."
        )
