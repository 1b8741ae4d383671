"""Reading a long table of predictions or scores, and writing one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._predictions._holder import Predictions
from .._splits import named_times
from .._utils._optional import import_optional
from .._utils._validation import check_option
from ._from_predictions import from_predictions
from ._from_scores import as_numbers, hold_scores
from ._long_table import LongTable
from ._reading import as_array, responses_by_model

# Where a model has several, its own labels come last and replace any implied ones.
_RESPONSES = "scores", "probabilities", "labels"
_OPTIONS = {"group": "groups", "time": "times", "weight": "sample_weight"}


def from_frame(
    frame: Any,
    columns: Mapping[str, Any],
    reading: Mapping[str, Any],
    greater_is_better: Any,
    random_state: Any,
) -> Predictions:
    """`columns` and `reading` hold the arguments of `Evaluation.from_frame`."""
    _check_arguments(columns, reading, greater_is_better)
    keys = {key: columns[key] for key in ("model", "item", "run", "repeat")}
    table, prediction = LongTable(frame, **keys), columns["prediction"]
    wanted = prediction if isinstance(prediction, Mapping) else {"": prediction}
    predicted = {k: table.columns("prediction", names) for k, names in wanted.items()}
    names = {k: table.columns(k, v) for k, v in columns.items() if k != "prediction"}
    for argument in ("score", "fold", *_OPTIONS):
        if len(names[argument]) > 1:
            raise ValueError(f"{argument} takes one column, got {names[argument]}.")
    table.arrange()

    options = {"random_state": random_state}
    options |= {v: table.shared(k, *names[k]) for k, v in _OPTIONS.items() if names[k]}
    repeats: Any = slice(None) if len(table.repeats) > 1 else 0
    if names["fold"]:
        folds = table.shared("fold", *names["fold"], by_repeat=True)
        folds = np.unique(folds, return_inverse=True)[1].reshape(folds.shape)[repeats]
        # OpenML lists a single test set as fold 0.
        options["folds"] = folds if folds.any() or folds.ndim > 1 else None
    if names["score"]:
        scores = _scores(table, *names["score"], repeats=repeats)
        held = hold_scores(scores, greater_is_better=greater_is_better, **options)
    else:
        truths = [table.shared("truth", name) for name in names["truth"]]
        truth = truths[0] if len(truths) == 1 else np.column_stack(truths)
        held = _predictions(table, truth, predicted, repeats, options | dict(reading))
    were_sorted = not table.lists_items_in_order
    return held.on(
        replace(held.data, index=None, items=table.items, items_were_sorted=were_sorted)
    )


def _check_arguments(
    columns: Mapping[str, Any], reading: Mapping[str, Any], greater_is_better: Any
) -> None:
    given = [k for k in ("truth", "prediction", "score") if columns[k] is not None]
    if given not in (["truth", "prediction"], ["score"]):
        raise ValueError(
            "Name the columns truth and prediction, or else the column score, got "
            f"{' and '.join(given) or 'none of them'}."
        )
    if columns["model"] is None or columns["item"] is None:
        raise ValueError(
            "model and item must each name a column. If the table holds one model, add "
            "a column with its name."
        )
    if columns["repeat"] is not None and columns["fold"] is None:
        raise ValueError(
            "repeat is for repeats of a k-fold cross-validation, so it needs fold. For "
            "several seeds on one test set, name that column as run. Repeated holdouts "
            "and bootstraps cannot be read from a table."
        )
    is_set = {k: v is not None for k, v in reading.items()}
    is_set["response"] = reading["response"] != "auto"
    if given == ["score"] and any(is_set.values()):
        unused = next(name for name, was_given in is_set.items() if was_given)
        raise ValueError(f"{unused} is for predictions, and not scores. Leave it out.")
    if given != ["score"] and greater_is_better is not None:
        raise ValueError(
            "greater_is_better is for scores of items; each metric of predictions has "
            "its own direction. Leave it out."
        )
    if isinstance(columns["prediction"], Mapping):
        for response in columns["prediction"] or [None]:
            check_option("A key of prediction", response, _RESPONSES)
        if is_set["response"]:
            raise ValueError("The keys of prediction say the response. Leave it out.")


def _scores(table: LongTable, name: Any, *, repeats: Any) -> dict[str, dict]:
    table.require_values("score", name, table.lines)
    what = f"The scores in {name!r}"
    return {
        model: {
            run: as_numbers(as_array(table.values([name], block)[repeats], what), what)
            for run, block in runs.items()
        }
        for model, runs in table.runs_of_models.items()
    }


def _predictions(
    table: LongTable,
    truth: Any,
    predicted: Mapping[str, list[Any]],
    repeats: Any,
    options: dict[str, Any],
) -> Predictions:
    """Read each response of each run as a model of its own, and then gather them."""
    own = responses_by_model(options.pop("response"), list(table.runs_of_models))
    has_runs = table.keys["run"] is not None
    given, responses, column_names = {}, {}, {}
    parts: dict[str, dict[Any, list[str]]] = {}
    for model, runs in table.runs_of_models.items():
        lines = table.lines[list(runs.values())]
        # A model may lack a kind of response altogether.
        kinds = [k for k in ("", *_RESPONSES) if k in predicted]
        kinds = [
            kind for kind in kinds if not table.missing(predicted[kind][0], lines).all()
        ] or kinds
        for kind in kinds:
            for name in predicted[kind]:
                table.require_values("prediction", name, lines)
            for run, block in runs.items():
                details = [f"run {run!r}"] * has_runs + [kind] * (len(kinds) > 1)
                part = f"{model} ({', '.join(details)})" if details else model
                given[part] = table.values(predicted[kind], block)[repeats]
                responses[part] = kind or own[model]
                column_names[part] = predicted[kind]
                parts.setdefault(model, {}).setdefault(run, []).append(part)
    held = from_predictions(
        truth, given, response=responses, column_names=column_names, **options
    )
    return held.gathered(parts, are_runs=has_runs)


def to_frame(runs: Predictions) -> Any:
    """The records' own tables, under the names of `from_frame`'s arguments."""
    pandas = import_optional("pandas", "to_frame()")
    data, plan, frames = runs.data, runs.plan, []
    has_runs = any(record.run_names for record in runs.records.values())
    for name in runs.usable:
        for record in runs.records[name].each_run():
            frames.append(own := record.to_frame().assign(model=name))
            if has_runs:
                own["run"] = list(record.run_names or [0]) * len(own)
    frame = pandas.concat(frames, ignore_index=True)
    # A subset's records give the rows' positions in the full data.
    rows = frame["row"].to_numpy()
    rows = rows if plan.source is None else plan.source.rows.searchsorted(rows)
    frame["item"] = frame["row"] if data.items is None else data.items[rows]
    unused = {"split", "row"}
    if plan.design.ordered and plan.times is not None:
        times = named_times(plan, data)
        frame["time"] = plan.times[rows] if times is None else times[plan.times[rows]]
        unused |= set() if times is None else {"group"}
    if data.sample_weight is not None:
        frame["weight"] = data.sample_weight[rows]
    unused |= {k for k in ("repeat", "fold") if not np.ptp(getattr(plan, k))}
    if data.classes is not None and data.pos_label == data.classes[0]:
        # One column of scores is always the positive class's.
        frame = frame.assign(**{k: -frame[k] for k in frame if k == "decision"})
    keys = "model", "item", "run", "repeat", "fold", "group", "time", "weight"
    order = dict.fromkeys([*keys, *frame.columns])
    frame = frame[[name for name in order if name in frame and name not in unused]]
    return frame.rename(columns=_argument_name)


def _argument_name(column: str) -> str:
    for old, new in (("y_true", "truth"), ("y_pred", "prediction")):
        if column.startswith(old):
            return new + column.removeprefix(old)
    return column
