"""Fitting the estimators of `evaluate` and `Evaluation.add`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._data._units import strata_from
from .._fit import (
    Job,
    Model,
    fingerprint,
    has_fingerprint,
    named_estimators,
    open_checkpoint,
    prepare,
    run,
)
from .._notes import keeping_warnings, merge_notes
from .._notes.data import models_differ_in_quantile
from .._predictions import PredictionRecord, offered_responses, resolve_metrics
from .._predictions._holder import Predictions
from .._splits import Dataset, Plan, make_plan, resubstitution_plan
from .._utils._arrays import to_array
from .._utils._estimators import has_method
from ._threshold import at_threshold


def fit_runs(
    estimators: Any,
    X: Any,
    y: Any,
    *,
    cv: Any,
    stratify: Any,
    pos_label: Any,
    quantiles: Any,
    random_state: Any,
    checkpoint: Any,
    groups: Any,
    sample_weight: Any,
    params: Any,
    **run_options: Any,
) -> Predictions:
    with keeping_warnings() as raised:
        data, models = prepare(
            estimators,
            X,
            y,
            groups=groups,
            sample_weight=sample_weight,
            params=params,
            pos_label=pos_label,
            quantiles=quantiles,
        )
        run_options["checkpoint"], seed = open_checkpoint(checkpoint, random_state)
        if cv is None or isinstance(cv, str):
            stratified, store = _stratified(data, stratify), run_options["checkpoint"]
            plan = _default_plan(stratified, cv, models[0], seed, store)
        elif stratify is not None:
            raise ValueError(
                "stratify shapes the default folds, but cv is given too. Leave "
                "cv=None, or stratify the splitter, as in cv=Bootstrap(stratify=site) "
                "or cv=StratifiedKFold().split(X, site)."
            )
        else:
            plan = make_plan(data, cv, seed).resamples_only().without_copies()
        features = fingerprint(data.X)
        records, full = _fit(data, models, plan, seed, run_options)
    return Predictions(
        records=records,
        full=full,
        seed=seed,
        features=features,
    ).noting(raised)


def add_models(
    runs: Predictions,
    estimators: Any,
    X: Any,
    y: Any,
    *,
    groups: Any,
    sample_weight: Any,
    params: Any,
    checkpoint: Any,
    **run_options: Any,
) -> Predictions:
    runs.require_predictions("Adding a fitted model")
    old, plan = runs.data, runs.plan
    if plan.source is not None:
        raise ValueError(
            "A subset does not hold all the rows that the models were trained on. Add "
            "the new model to the full evaluation, and then take the subset."
        )
    if not plan.train_sizes.all():
        raise ValueError(
            "These predictions came without their training rows, as one test set or as "
            "forecasts, so there are no training rows to fit on. Pass the new model's "
            "predictions to from_predictions, with the others."
        )
    named = named_estimators(estimators)
    if taken := [name for name in named if name in runs.records]:
        raise ValueError(
            f"There is already a model named {taken[0]!r}. Give the new one another "
            "name, as in add({'name': estimator}, X, y)."
        )
    _require_same("y", y.toarray() if hasattr(y, "toarray") else y, old.y)
    for name, given in (("groups", groups), ("sample_weight", sample_weight)):
        if given is not None:
            _require_same(name, given, getattr(old, name))
    new, models = prepare(
        named,
        X,
        y,
        groups=old.groups,
        sample_weight=old.sample_weight,
        params=params,
        quantiles=old.quantiles,
    )
    if new.task != old.task:
        raise ValueError(
            f"The models so far are {old.task}s, and {models[0].name!r} is not. Pass "
            "models of one kind."
        )
    features = fingerprint(new.X)
    if runs.features not in (None, features) and not has_fingerprint(
        new.X, runs.features
    ):
        raise ValueError(
            "X differs from the X of the models so far, in its values, order, column "
            "names, types or index, so the results could not be paired. Pass the same "
            "X, and choose or derive columns inside a pipeline."
        )
    if runs.rule is not None and runs.rule.risk is None:
        raise ValueError(
            "Each model here has its own threshold, and a new one would have none. Add "
            "models first, then call tune_threshold or at_threshold."
        )
    for model in models if runs.rule is not None else ():
        if not has_method(model.estimator, "predict_proba"):
            raise ValueError(
                f"The threshold needs probabilities, and {model.name!r} has none. Add "
                "it before at_threshold, or wrap it in CalibratedClassifierCV."
            )
    run_options["checkpoint"], _ = open_checkpoint(checkpoint, runs.seed)
    notes = [*old.notes, *new.notes]
    if new.quantiles and new.quantiles != old.quantiles:
        notes.append(models_differ_in_quantile(models[0].name, new.quantiles))
    data = replace(old, X=new.X, given_y=new.given_y, notes=merge_notes(notes))
    with keeping_warnings() as raised:
        records, full = _fit(data, models, plan, runs.seed, run_options)
    more = replace(
        runs,
        records={k: r.replace(data=data) for k, r in runs.records.items()} | records,
        full={k: r.replace(data=data) for k, r in runs.full.items()} | full,
        features=features,
    ).noting(raised)
    return more if runs.rule is None else at_threshold(more, runs.rule.risk)


def _require_same(name: str, given: Any, stored: np.ndarray | None) -> None:
    if stored is None or not np.array_equal(np.squeeze(to_array(given)), stored):
        fix = "Pass the same rows" if name == "y" else "Leave it out"
        raise ValueError(
            f"{name} differs from that of the models so far, so the results could not "
            f"be paired. {fix}, or evaluate all the models again."
        )


def _stratified(data: Dataset, stratify: Any) -> Dataset:
    if stratify is None:
        return data
    if isinstance(stratify, bool | str):
        raise ValueError(
            f"stratify takes one value a row, as in stratify=y, got {stratify!r}."
        )
    data.check_rows("stratify", stratify)
    return replace(data, strata=strata_from(stratify, "stratify"))


def _default_plan(
    data: Dataset, cv: str | None, model: Model, seed: int, store: Any
) -> Plan:
    """The metrics are not known yet, so each fold gets every class if it can."""
    if data.classes is not None:
        (ber,) = resolve_metrics("ber", model.estimator, data)
        strictest = [replace(ber, name="a metric such as the AUC")]
        try:
            return make_plan(data, cv, seed, metrics=strictest, checkpoint=store)
        except ValueError:
            pass  # a metric that needs every class says so when it is asked for
    return make_plan(data, cv, seed, checkpoint=store)


def _fit(
    data: Dataset,
    models: list[Model],
    plan: Plan,
    seed: int,
    options: Mapping[str, Any],
) -> tuple[dict[str, PredictionRecord], dict[str, PredictionRecord]]:
    """Each model's record on the plan and, for a bootstrap, on all rows."""
    resamples = plan.design.resamples
    jobs = [
        Job(
            data,
            model,
            plan,
            seed,
            offered_responses(model.estimator),
            all_rows=resamples,
            training_sample=True,
        )
        for model in models
    ]
    if resamples:
        all_rows = resubstitution_plan(data)
        jobs += [replace(job, plan=all_rows, all_rows=False) for job in jobs]
    # Without its estimator, a record answers alike before and after it is saved.
    records = [r.replace(estimator=None, metrics=()) for r in run(jobs, **options)]
    if all(record.failed.all() for record in records[: len(models)]):
        records[0].require_a_success()
    main, full = records[: len(models)], records[len(models) :]
    return {r.name: r for r in main}, {r.name: r for r in full}
