"""The bootstrap family: out-of-bag, .632, .632+ and the optimism correction."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._notes import as_warning
from .._predictions import Metric
from .._splits import require_scorable_splits
from .._uncertainty import HeldOutScore, mean_score, undefined_notes, unscorable
from .._utils._result import format_number
from ..stats._one_model._bootstrap_error import point632_error, point632_plus_error
from ._base import ModelRecords, PlannedMethod, PointEstimate
from ._held_out import apparent_score, mean_training_score

# A training error counts as near zero below this share of the out-of-bag error.
_NEAR_ZERO = 0.2


def check_bootstrap(setup: PlannedMethod, metrics: Sequence[Metric]) -> None:
    for metric in metrics:
        if setup.name == ".632+":
            metric.require_replay("The no-information rate of .632+")
        if setup.name == ".632+" and metric.target is not None:
            raise ValueError(
                f".632+ needs a metric that overfitting improves, but {metric.name} is "
                f"best at {metric.target:g}. Use method='optimism'."
            )
        if setup.name in (".632", ".632+"):
            setup.refuse_a_total(metric)
        if unscorable(setup.plan, metric).all():
            require_scorable_splits(setup.plan, setup.data, [metric])


def out_of_bag_estimate(
    setup: PlannedMethod, fits: ModelRecords, metric: Metric
) -> PointEstimate:
    """The zero bootstrap, which only reports the apparent score, if there is one."""
    assert fits.full is not None
    (apparent,) = fits.full.split_scores(metric).tolist()
    return _terms(setup, fits, metric, apparent if np.isfinite(apparent) else None)


def _terms(
    setup: PlannedMethod, fits: ModelRecords, metric: Metric, apparent: float | None
) -> PointEstimate:
    """The out-of-bag estimate, with the terms that the other estimates combine."""
    assert fits.full is not None
    record = fits.main
    score = HeldOutScore.of(record, metric)
    scores, value = score.split_scores, score.value
    assert scores is not None
    no_information = None
    if metric.responses:
        no_information = metric.no_information(fits.full.predictions(), setup.seed)
    return PointEstimate(
        value=value,
        held_out=score,
        split_scores=scores,
        detail=score.describe(),
        apparent=apparent,
        out_of_bag=value,
        no_information=no_information,
        notes=undefined_notes(scores, record, metric),
    )


def point632_estimate(
    setup: PlannedMethod, fits: ModelRecords, metric: Metric
) -> PointEstimate:
    apparent = apparent_score(fits, metric)
    terms = _terms(setup, fits, metric, apparent)
    assert terms.split_scores is not None
    value, detail = point632_error(apparent, terms.value), terms.detail
    if setup.options.resample_averaged:
        on_train = mean_training_score(fits.main.split_scores(metric, "train"), metric)
        value = point632_error(on_train, mean_score(terms.split_scores, metric))
        detail = "resample-averaged"
    cautions = _memorising(setup, fits, metric, terms)
    return replace(
        terms,
        value=value,
        detail=detail,
        notes=terms.notes + tuple(map(as_warning, cautions)),
    )


def point632_plus_estimate(
    setup: PlannedMethod, fits: ModelRecords, metric: Metric
) -> PointEstimate:
    apparent = apparent_score(fits, metric)
    terms = _terms(setup, fits, metric, apparent)
    assert terms.no_information is not None
    value = point632_plus_error(
        apparent,
        terms.value,
        terms.no_information,
        greater_is_better=metric.sign > 0,
    )
    notes = _memorising(setup, fits, metric, terms)
    return replace(terms, value=value, notes=terms.notes + notes)


def optimism_estimate(
    setup: PlannedMethod, fits: ModelRecords, metric: Metric
) -> PointEstimate:
    record, apparent = fits.main, apparent_score(fits, metric)
    terms = _terms(setup, fits, metric, apparent)
    gaps = record.split_scores(metric, "all") - record.split_scores(metric, "train")
    value = apparent + mean_training_score(gaps, metric)
    cautions = _memorising(setup, fits, metric, terms)
    if n_lost := np.count_nonzero(np.isnan(gaps) & ~record.failed):
        cautions += (
            f"The optimism of {metric.name} is undefined on {n_lost} of the "
            f"{len(gaps)} resamples, which are left out. If they are those that "
            "overfit most, the estimate is too optimistic. Use 'cv'.",
        )
    return replace(
        terms, value=value, notes=terms.notes + tuple(map(as_warning, cautions))
    )


def _memorising(
    setup: PlannedMethod, fits: ModelRecords, metric: Metric, terms: PointEstimate
) -> tuple[str, ...]:
    """A caution if the training error is near zero and the out-of-bag error is not."""
    assert fits.full is not None
    assert terms.apparent is not None
    if metric.target is not None:
        return ()
    perfect = metric.bounds[metric.sign > 0]
    if np.isinf(perfect) and metric.responses == ("predict",):
        right = {"predict": setup.data.targets}
        perfect = metric.score(replace(fits.full.predictions(), responses=right))[0]
    if not abs(terms.apparent - perfect) < _NEAR_ZERO * abs(terms.value - perfect):
        return ()
    verdict = "too optimistic. Use 'cv' or '.632+'"
    if setup.name == ".632+":
        verdict = "still optimistic, by about 5 points of error. Prefer 'cv'"
    return (
        f"The training error is near zero ({metric.name} is "
        f"{format_number(terms.apparent)} on the training rows and "
        f"{format_number(terms.value)} out of bag). For a model that memorises, "
        f"method={setup.name!r} is {verdict}.",
    )
