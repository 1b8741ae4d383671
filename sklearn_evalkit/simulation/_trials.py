"""What the audits share: naming methods, running trials and tabulating their answers.

A trial is one simulated data set. It maps (metric, method) to a tuple of numbers, or
to the text of a refusal; the metric is None where a refusal holds for them all.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._fit import Job, Model, map_tasks, prepare, run
from .._predictions import Metric, name_scorers, takes_keyword
from .._splits import HOLDOUT, Dataset, plan_from_splits
from .._utils._estimators import is_pairwise
from .._utils._validation import check_option
from .._utils._warnings import capture_warnings, counted_warnings
from ..exceptions import ReliabilityWarning

Trial = dict[tuple[str | None, str | None], tuple[Any, ...] | str]

# The key under which a trial holds the truth; no method has an empty name.
TRUTH = ""
_TRIALS_PER_TASK = 5
# A method that refuses this many data sets in a row is taken to be a mistake.
_FIRST_TRIALS = 20


def name_methods(method: Any, keywords: Collection[str]) -> dict[str, Any]:
    """Each method under its name, as a function or as the evaluator's keywords."""
    if isinstance(method, Mapping):
        named = dict(method)
    else:
        listed = method if isinstance(method, list | tuple) else [method]
        named = {_name_of(entry): entry for entry in listed}
        if len(named) < len(listed):
            raise ValueError(
                "Two methods have the same name. Pass a dict of {name: method}."
            )
    if not named or not all(isinstance(name, str) and name for name in named):
        raise ValueError(
            f"method must hold at least one method, with text names, got {method!r}."
        )
    for name, entry in named.items():
        if isinstance(entry, Mapping):
            for keyword in entry:
                check_option("keyword", keyword, keywords)
        elif not callable(entry):
            named[name] = {"method": entry}
    return named


def _name_of(method: Any) -> str:
    if isinstance(method, Mapping):
        return ", ".join(map(_name_of, method.values()))
    return getattr(method, "__name__", None) or getattr(method, "_name", str(method))


def check_models(estimators: Iterable[Any]) -> None:
    if any(not isinstance(e, type) and is_pairwise(e) for e in estimators):
        raise ValueError(
            "An audit draws new rows, which a precomputed kernel cannot take. Let the "
            "model compute its kernel from the features."
        )


def has_several(scoring: Any) -> bool:
    return None not in name_scorers(scoring)


def bind(estimator: Any, X: Any, y: Any, scoring: Any) -> tuple[Dataset, Model]:
    data, (model,) = prepare(
        {type(estimator).__name__: estimator}, X, y, scoring=scoring
    )
    return data, model


def true_scores(
    data: Dataset, model: Model, n_samples: int, seed: int
) -> dict[str, float]:
    """Each metric of a fit on the first `n_samples` rows, tested on the rest."""
    split = np.arange(n_samples), np.arange(n_samples, data.n_samples)
    plan = plan_from_splits([split], data.n_samples, HOLDOUT)
    (record,) = run([Job(data, model, plan, seed)])
    return {metric.name: record.split_scores(metric)[0] for metric in model.metrics}


def call_method(
    function: Callable[..., Any], *arguments: Any, **offered: Any
) -> tuple[Any, bool]:
    """Call a user's method with the keywords it takes; also say whether it warned."""
    taken = {key: v for key, v in offered.items() if takes_keyword(function, key)}
    with capture_warnings() as raised:
        answer = function(*arguments, **taken)
    ours = [key for key in raised.counts if issubclass(key[0], ReliabilityWarning)]
    for key in ours:
        del raised.counts[key]
    raised.show()
    return answer, bool(ours)


def run_trials(
    trial: Callable[[Any, np.random.Generator], Trial],
    source: Any,
    names: Collection[str],
    *,
    n_datasets: int,
    seed: Sequence[int],
    n_jobs: int | None,
    advance: Callable[[int], Any],
) -> list[Trial]:
    """Data set i depends on `seed` and i alone."""
    finished: dict[int, Trial] = {}

    def run_these(numbers: range) -> None:
        starts = range(0, len(numbers), _TRIALS_PER_TASK)
        chunks = [numbers[start : start + _TRIALS_PER_TASK] for start in starts]
        tasks = [(trial, source, seed, chunk) for chunk in chunks]
        for index, trials in map_tasks(_run_chunk, tasks, n_jobs):
            finished.update(zip(chunks[index], trials, strict=True))
            advance(len(trials))

    with counted_warnings():
        run_these(range(n_datasets)[:_FIRST_TRIALS])
        _require_answers([finished[number] for number in sorted(finished)], names)
        run_these(range(n_datasets)[_FIRST_TRIALS:])
    return [finished[number] for number in range(n_datasets)]


def _run_chunk(trial: Any, source: Any, seed: Any, numbers: range) -> list[Trial]:
    return [trial(source, np.random.default_rng([*seed, i])) for i in numbers]


def _require_answers(trials: list[Trial], names: Collection[str]) -> None:
    """Stop early if a method, or every method for some metric, always refuses."""
    answers = [(*key, a) for t in trials for key, a in t.items() if key[1]]
    subjects = {f"{name!r} refused": (1, name) for name in names} | {
        f"For {metric}, every method refused": (0, metric)
        for metric in metrics_of(trials)
    }
    for subject, (position, wanted) in subjects.items():
        outcomes = [entry[2] for entry in answers if entry[position] == wanted]
        if all(isinstance(answer, str) for answer in outcomes):
            raise ValueError(
                f"{subject} each of the first {len(trials)} data sets. {outcomes[0]}"
            )


@dataclass(frozen=True)
class TrialAnswers:
    """One method's numbers for one metric: a line per data set, NaN where refused."""

    values: np.ndarray
    refusals: list[str]

    @property
    def enough(self) -> bool:
        return len(self.values) - len(self.refusals) >= 2


def metrics_of(trials: list[Trial]) -> list[str]:
    return list(dict.fromkeys(m for trial in trials for m, _ in trial if m is not None))


def about(metrics: Iterable[Metric]) -> Trial:
    """The entries, under no method's name, that `fields_of` reads."""
    return {(m.name, None): tuple(m.result_fields.items()) for m in metrics}


def fields_of(trials: list[Trial], metric: str) -> dict[str, Any]:
    """What a result says of the metric."""
    description: Any = next(t[metric, None] for t in trials if (metric, None) in t)
    return dict(description)


def tabulate(trials: list[Trial], metric: str, name: str) -> TrialAnswers:
    answers = [t.get((metric, name)) or t[None, name] for t in trials]
    width = max((len(a) for a in answers if not isinstance(a, str)), default=0)
    lines = [(np.nan,) * width if isinstance(a, str) else a for a in answers]
    refusals = [answer for answer in answers if isinstance(answer, str)]
    return TrialAnswers(np.array(lines, dtype=float), refusals)


def usable_methods(
    tables: Mapping[str, Sequence[TrialAnswers]],
) -> tuple[list[str], list[str]]:
    """The methods with enough answers in each of their tables; notes on refusals."""
    names, notes = [], []
    for name, parts in tables.items():
        refusals = [text for part in parts for text in part.refusals]
        total = sum(len(part.values) for part in parts)
        if all(part.enough for part in parts):
            names.append(name)
        if refusals:
            fate = "which are left out" if name in names else "and is left out"
            notes.append(
                f"{name} refused {len(refusals)} of {total} data sets, {fate}. The "
                f"first reason: {refusals[0]}"
            )
    if not names:
        raise ValueError(f"No method answered on 2 data sets. {notes[0]}")
    return names, notes
