"""The saved format of an `Evaluation`.

A file must open in every later release. A field may be added, to be read with a default
where it is absent, only if an older release gets right numbers without it. Any other
change raises `VERSION`, and keeps the reading of the earlier ones.

Version 2 adds each record's training sample, the digest of the pandas index, the names
of the outputs, the levels of quantiles, tuned thresholds, notes with their severity,
several runs of a model, and the names and scores of items.
"""

from typing import Any

from .._predictions import (
    read_archive,
    restore_data,
    restore_plan,
    restore_record,
    store_data,
    store_plan,
    store_record,
    write_archive,
)
from .._predictions._decision_rule import DecisionRule, restore_rule, store_rule
from .._predictions._holder import Predictions
from .._predictions._saving import Field, require, restore_fields, store_fields
from .._splits import resubstitution_plan

KIND, VERSION = "sklearn-evalkit Evaluation", 2

# The optional attributes of `Predictions`. A file that lacks one gets its default.
_FIELDS = {"rule": Field(store_rule, restore_rule)}


def save(runs: Predictions, path: Any) -> None:
    models = [
        {
            "record": store_record(record),
            "full": store_record(runs.full[name]) if name in runs.full else None,
            "reading": runs.readings.get(name),
        }
        for name, record in runs.records.items()
    ]
    content = {
        "data": store_data(runs.data),
        "plan": store_plan(runs.plan),
        "models": models,
        "seed": runs.seed,
        "features_digest": runs.features,
        **store_fields(runs, _FIELDS),
    }
    write_archive(path, KIND, VERSION, content)


def load(path: Any) -> Predictions:
    return read_archive(path, KIND, VERSION, _restore)


def _restore(stored: dict[str, Any]) -> Predictions:
    data = restore_data(stored["data"])
    plan = restore_plan(stored["plan"], data)
    models = {model["record"]["name"]: model for model in stored["models"]}
    if not models:
        raise ValueError("it holds no model")
    require(len(models) == len(stored["models"]), "a name that two models share")
    for name, model in models.items():
        full = model["full"]
        require(full is None or full["name"] == name, "the name of a fit on all rows")
    fields = restore_fields(stored, _FIELDS)
    if (risk := stored.get("threshold")) is not None:  # version 1
        fields["rule"] = DecisionRule(thresholds=dict.fromkeys(models, risk), risk=risk)
    if "rule" in fields:
        require(
            fields["rule"].thresholds.keys() <= models.keys(), "a threshold's model"
        )
    all_rows = resubstitution_plan(data)
    return Predictions(
        records={k: restore_record(m["record"], data, plan) for k, m in models.items()},
        full={
            name: restore_record(model["full"], data, all_rows)
            for name, model in models.items()
            if model["full"] is not None
        },
        readings={k: m["reading"] for k, m in models.items() if m["reading"]},
        seed=int(stored["seed"]),
        features=stored["features_digest"],
        **fields,
    )
