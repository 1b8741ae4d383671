"""The bootstrap family: out-of-bag, .632, .632+ and the optimism correction."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._notes import Note
from .._notes import estimating as say
from .._predictions import Metric, Predictions
from .._splits import require_scorable_splits
from .._uncertainty import (
    Estimate,
    HeldOutScore,
    mean_score,
    undefined_notes,
    unscorable,
)
from ..stats._one_model._bootstrap_error import point632_error, point632_plus_error
from ._base import PlannedMethod
from ._held_out import apparent_score, mean_training_score

# A training error counts as near zero below this share of the out-of-bag error.
_NEAR_ZERO = 0.2


def check_bootstrap(planned: PlannedMethod, metrics: Sequence[Metric]) -> None:
    for metric in metrics:
        if planned.name == ".632+":
            metric.require_replay("The no-information rate of .632+")
        if planned.name == ".632+" and metric.target is not None:
            raise ValueError(
                f".632+ needs a metric that overfitting improves, but {metric.name} is "
                f"best at {metric.target:g}. Use method='optimism'."
            )
        if planned.name in (".632", ".632+"):
            planned.refuse_a_total(metric)
        if unscorable(planned.plan, metric).all():
            require_scorable_splits(planned.plan, planned.data, [metric])


def out_of_bag_estimate(
    planned: PlannedMethod, fits: Predictions, metric: Metric
) -> Estimate:
    """The zero bootstrap, which only reports the apparent score, if there is one."""
    (apparent,) = fits.on_all_rows.split_scores(metric).tolist()
    return _terms(planned, fits, metric, apparent if np.isfinite(apparent) else None)


def _terms(
    planned: PlannedMethod, fits: Predictions, metric: Metric, apparent: float | None
) -> Estimate:
    """The out-of-bag estimate, with the terms that the other estimates combine."""
    record = fits.main
    score = HeldOutScore.of(record, metric)
    scores, value = score.split_scores, score.value
    assert scores is not None
    no_information = None
    if metric.responses:
        no_information = metric.no_information(
            fits.on_all_rows.predictions(), planned.seed
        )
    return Estimate(
        estimate=value,
        held_out=score,
        split_scores=scores,
        detail=score.describe(),
        terms={
            "apparent": apparent,
            "out_of_bag": value,
            "no_information": no_information,
        },
        # A resample that leaves out no row of a rare class is no cause for alarm.
        notes=tuple(
            note.changed(severity="info")
            for note in undefined_notes(scores, record, metric)
        ),
    )


def point632_estimate(
    planned: PlannedMethod, fits: Predictions, metric: Metric
) -> Estimate:
    apparent = apparent_score(fits, metric)
    out_of_bag = _terms(planned, fits, metric, apparent)
    assert out_of_bag.split_scores is not None
    value, detail = point632_error(apparent, out_of_bag.estimate), out_of_bag.detail
    if planned.options.resample_averaged:
        on_train = mean_training_score(fits.main.split_scores(metric, "train"), metric)
        value = point632_error(on_train, mean_score(out_of_bag.split_scores, metric))
        detail = "resample-averaged"
    notes = _memorising(planned, fits, metric, out_of_bag)
    return replace(
        out_of_bag,
        estimate=value,
        detail=detail,
        notes=out_of_bag.notes + notes,
    )


def point632_plus_estimate(
    planned: PlannedMethod, fits: Predictions, metric: Metric
) -> Estimate:
    apparent = apparent_score(fits, metric)
    out_of_bag = _terms(planned, fits, metric, apparent)
    no_information = out_of_bag.terms["no_information"]
    assert no_information is not None
    value = point632_plus_error(
        apparent,
        out_of_bag.estimate,
        no_information,
        greater_is_better=metric.sign > 0,
    )
    notes = _memorising(planned, fits, metric, out_of_bag)
    return replace(out_of_bag, estimate=value, notes=out_of_bag.notes + notes)


def optimism_estimate(
    planned: PlannedMethod, fits: Predictions, metric: Metric
) -> Estimate:
    record, apparent = fits.main, apparent_score(fits, metric)
    out_of_bag = _terms(planned, fits, metric, apparent)
    gaps = record.split_scores(metric, "all") - record.split_scores(metric, "train")
    value = apparent + mean_training_score(gaps, metric)
    notes = _memorising(planned, fits, metric, out_of_bag)
    if n_lost := np.count_nonzero(np.isnan(gaps) & ~record.failed):
        notes += (say.optimism_undefined(metric.name, int(n_lost), len(gaps)),)
    return replace(out_of_bag, estimate=value, notes=out_of_bag.notes + notes)


def _memorising(
    planned: PlannedMethod, fits: Predictions, metric: Metric, out_of_bag: Estimate
) -> tuple[Note, ...]:
    """A note if the training error is near zero and the out-of-bag error is not."""
    apparent = out_of_bag.terms["apparent"]
    assert apparent is not None
    if metric.target is not None:
        return ()
    perfect = metric.bounds[metric.sign > 0]
    if np.isinf(perfect) and metric.reads_labels and not metric.reads_quantiles:
        right = {"predict": planned.data.targets}
        perfect = metric.score(
            replace(fits.on_all_rows.predictions(), responses=right)
        )[0]
    if not abs(apparent - perfect) < _NEAR_ZERO * abs(out_of_bag.estimate - perfect):
        return ()
    if planned.name == ".632+":
        return (
            say.point632_plus_stays_optimistic(
                metric.name, apparent, out_of_bag.estimate
            ),
        )
    return (
        say.model_memorises(planned.name, metric.name, apparent, out_of_bag.estimate),
    )
