"""Holding the scores that items were given elsewhere, in one run or several."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._data._index import common_index, index_of
from .._predictions._holder import Predictions
from .._predictions._item_scores import kind_of_scores
from .._utils._arrays import check_same_length, to_array
from .._utils._frames import given_names, is_frame
from .._utils._validation import check_named
from ._from_predictions import from_predictions
from ._reading import as_array


def from_scores(
    scores: Mapping[str, Any], *, groups: Any, sample_weight: Any, **options: Any
) -> Predictions:
    """Check and read the arguments of `Evaluation.from_scores`."""
    check_named("scores", scores, "{'model': item_scores}")
    tables = {name: _as_table(name, values) for name, values in scores.items()}
    (first, expected), *others = tables.items()
    for name, table in others:
        if table.shape[1] != expected.shape[1]:
            raise ValueError(
                f"{first!r} has scores of {expected.shape[1]:,} items, but {name!r} of "
                f"{table.shape[1]:,}. Give every model the same items, with one line "
                "for each run: runs x items."
            )
    others_by_item = {"groups": groups, "sample_weight": sample_weight}
    check_same_length(scores=expected[0], **others_by_item)
    _require_same_columns(scores)
    named = {
        f"{name!r}{'' if own is values else f' (run {run})'}": own
        for name, values in scores.items()
        for run, own in enumerate(_runs_with_an_index(values))
    }
    index = common_index(named | others_by_item)
    runs = {name: dict(enumerate(table)) for name, table in tables.items()}
    held = hold_scores(runs, **others_by_item, **options)
    return held.on(replace(held.data, index=index))


def hold_scores(
    scores: Mapping[str, Mapping[Any, np.ndarray]],
    *,
    greater_is_better: Any,
    **options: Any,
) -> Predictions:
    """Hold each model's scores by run. `options` are those of `from_predictions`."""
    if not isinstance(greater_is_better, bool | np.bool_):
        raise TypeError(
            "greater_is_better must be True for a score or False for a loss, got "
            f"{greater_is_better!r}."
        )
    every_run = [run for runs in scores.values() for run in runs.values()]
    given = {str(place): run for place, run in enumerate(every_run)}
    held = from_predictions(
        np.zeros(every_run[0].shape[-1]),
        given,
        response=None,
        for_one_metric=True,
        **options,
    )
    kind = bool(greater_is_better), kind_of_scores(every_run)
    held = replace(held.on(replace(held.data, item_scores=kind)), readings={})
    places = iter(given)
    return held.gathered(
        {name: {run: [next(places)] for run in runs} for name, runs in scores.items()}
    )


def as_numbers(values: np.ndarray, what: str) -> np.ndarray:
    if values.dtype.kind not in "biuf":
        raise ValueError(
            f"{what} must be numbers, but hold {values.ravel()[:1].tolist()[0]!r:.60}. "
            "Give each grade its number."
        )
    return values.astype(float, copy=False)


def _as_table(name: str, given: Any) -> np.ndarray:
    """One model's scores as runs x items."""
    what = f"The scores of {name!r}"
    try:
        values = to_array(given)
    except ValueError:
        raise ValueError(
            f"{what} are runs of different lengths. Give every run the same items."
        ) from None
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(
            f"{what} must be one number for each item, or runs x items, got shape "
            f"{values.shape}."
        )
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        *run, item = np.argwhere(~np.isfinite(values))[0]
        if values.ndim == 1 and (index := index_of(given)) is not None:
            item = repr(index[item : item + 1].tolist()[0])
        raise ValueError(
            f"{name!r} has a missing or infinite score for item {item}"
            f"{f' in run {run[0]}' if run else ''}. Score that item, or drop it for "
            "every model."
        )
    values = as_numbers(as_array(given, f"The score array of {name!r}"), what)
    return values.reshape(1, -1) if values.shape[1:] in [(), (1,)] else values


def _runs_with_an_index(values: Any) -> list[Any]:
    """The parts whose pandas index names items. That of a frame names its runs."""
    if isinstance(values, list | tuple):
        return list(values) if np.ndim(values[0]) else []
    return [] if is_frame(values) and values.shape[1] > 1 else [values]


def _require_same_columns(scores: Mapping[str, Any]) -> None:
    frames = {k: v for k, v in scores.items() if is_frame(v) and v.shape[1] > 1}
    named = [(name, own) for name, v in frames.items() if (own := given_names(v))]
    for name, columns in named[1:]:
        if columns != named[0][1]:
            raise ValueError(
                f"The columns of {name!r} differ from those of {named[0][0]!r}, so "
                "their items cannot be paired. Put them in one order."
            )
