"""The one holder of predictions, which every estimate and test reads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .._notes import Note, gather_notes, merge_notes
from .._notes.runs import one_run
from .._splits import Dataset, Plan
from .._utils._validation import check_option
from ..stats._labels import positive_class
from ._batch import RESPONSES
from ._decision_rule import DecisionRule
from ._functions import with_scorers
from ._metric import Metric
from ._own_score import name_scorers
from ._record import PredictionRecord
from ._scoring import only_metric


class UnknownModel(ValueError, KeyError):
    """A bad value as an argument, and a missing key in ``evaluation[name]``."""

    __str__ = ValueError.__str__  # KeyError would quote the message


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Predictions:
    """Several models' records, which share one `Dataset` and one `Plan`.

    `Evaluation` is its public face; the evaluators each build one and ask it one
    question. `full` holds each model's fit on all rows, which a bootstrap needs, and
    `extra` its fits on the further splits that some named methods add. `readings` says
    how given predictions were read. `features` is a digest of X, where X was seen.
    `rule` is set where the labels come from a threshold, and not from the models.
    """

    records: Mapping[str, PredictionRecord]
    full: Mapping[str, PredictionRecord] = field(default_factory=dict)
    extra: Mapping[str, PredictionRecord] = field(default_factory=dict)
    seed: int
    readings: Mapping[str, str] = field(default_factory=dict)
    features: str | None = None
    rule: DecisionRule | None = None

    def __post_init__(self) -> None:
        for record in self.all_records:
            for responses in (record.responses, *record.later_runs):
                for values in responses.values():
                    values.flags.writeable = False

    @classmethod
    def of(
        cls,
        main: PredictionRecord,
        full: PredictionRecord | None = None,
        extra: PredictionRecord | None = None,
        *,
        seed: int = 0,
    ) -> "Predictions":
        """The predictions of a single model."""
        return cls(
            records={main.name: main},
            full={} if full is None else {main.name: full},
            extra={} if extra is None else {main.name: extra},
            seed=seed,
        )

    def only(self, model: str) -> "Predictions":
        """The predictions of one of the models."""
        parts = self.record(model), self.full.get(model), self.extra.get(model)
        return Predictions.of(*parts, seed=self.seed)

    @property
    def main(self) -> PredictionRecord:
        """The record of the only model."""
        (record,) = self.records.values()
        return record

    @property
    def on_all_rows(self) -> PredictionRecord:
        """The only model's fit on all rows, for a method that makes one."""
        (record,) = self.full.values()
        return record

    @property
    def all_records(self) -> list[PredictionRecord]:
        return [*self.records.values(), *self.full.values(), *self.extra.values()]

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(self.records)

    @property
    def data(self) -> Dataset:
        return self.records[self.models[0]].data

    @property
    def pos_label(self) -> Any:
        return self.data.pos_label

    @property
    def plan(self) -> Plan:
        return self.records[self.models[0]].plan

    @property
    def on_one_test_set(self) -> bool:
        """Whether inference is about fitted models, and not about their algorithms."""
        return len(self.plan) == 1

    @property
    def about(self) -> str:
        """What the results are about, in words."""
        if self.plan.design.ordered:
            return "these forecasts over time, if the process is stationary"
        if self.plan.is_resubstitution:
            return "these fitted models, on their own training rows"
        if self.on_one_test_set and any(r.later_runs for r in self.records.values()):
            return "each model's mean over new runs, on new items"
        if self.on_one_test_set and self.data.item_scores is not None:
            return "this run of each model, on new items"
        if self.on_one_test_set:
            return "these fitted models, on new rows"
        if self.plan.design.resamples:
            return "each model trained on all these rows, on new rows"
        return "each algorithm, trained on new data of this size"

    @property
    def usable(self) -> list[str]:
        """The models of which some fit succeeded."""
        return [name for name, r in self.records.items() if not r.failed.all()]

    def estimable(self) -> list[str]:
        """The usable models whose fit on all rows, if any, succeeded too."""
        lost = [name for name, record in self.full.items() if record.failed.all()]
        names = [name for name in self.usable if name not in lost]
        if lost and not names:
            self.full[lost[0]].require_a_success()
        return names

    def failure_notes(self) -> list[str]:
        """The notes on every model's failed fits."""
        return [note for record in self.all_records for note in record.failure_notes()]

    @property
    def notes(self) -> tuple[Note, ...]:
        """What every result of these predictions says: on the data, splits and fits."""
        return notes_on(*self.all_records)

    def noting(self, notes: Iterable[Note]) -> "Predictions":
        """The same predictions, with warnings that were raised while making them."""
        new = [note for note in notes if note not in self.data.notes]
        if not new:
            return self
        return self.on(replace(self.data, notes=(*self.data.notes, *new)))

    def record(self, model: str) -> PredictionRecord:
        """The record of a named model."""
        if not isinstance(model, str) or model not in self.records:
            try:
                check_option("model", model, self.records)
            except ValueError as error:
                raise UnknownModel(str(error)) from None
        return self.records[model]

    def pick(self, model: str | None) -> str:
        """The name of a model; None is the only one."""
        if model is None and len(self.records) > 1:
            raise ValueError(
                "There are several models, so name one with model=: "
                f"{', '.join(map(repr, self.records))}."
            )
        return self.models[0] if model is None else self.record(model).name

    def bind(self, model: str, scoring: Any) -> list[Metric]:
        """The metrics of `scoring` for one model, where None is the default one."""
        data = self.data
        if data.item_scores is not None:
            return self.record(model).bind(scoring)
        held = {name for record in self.records.values() for name in record.responses}
        if scoring is None and self.rule is not None:
            scoring = self.rule.objective
        if scoring is None:
            scoring = data.kind.require_default_metric()
        scoring = with_scorers(scoring, data, held)
        bound = []
        for name, entry in name_scorers(scoring).items():
            if self.rule is not None and isinstance(entry, str):
                name, entry = name or entry, self.rule.scorer_for(entry)
            metrics = self.record(model).bind(entry if name is None else {name: entry})
            bound += [metric.as_reported() for metric in metrics]
        if 0 < len(data.empty_classes) < data.n_classes - 1:
            # No test set can hold a class that is only ever predicted.
            return [replace(m, needs_every_class=m.ranks_rows) for m in bound]
        return bound

    def metric(self, model: str, scoring: Any) -> Metric:
        """The one metric of `scoring`, for a question that takes only one."""
        return only_metric(self.bind(model, scoring))

    def about_class(self, pos_label: Any) -> "Predictions":
        """The same predictions with this positive class; None keeps their own."""
        if pos_label is None:
            return self
        return self.on(self.data.with_pos_label(pos_label))

    def gathered(
        self, parts: Mapping[str, Mapping[Any, list[str]]], *, are_runs: bool = True
    ) -> "Predictions":
        """Join records into models. `parts` names the records of each model's runs.

        The records of one run hold its kinds of response, and later ones prevail.
        """
        records, readings = {}, {}
        for model, runs in parts.items():
            joined = {}
            for run, names in runs.items():
                own = [self.records[name].each_run() for name in names]
                for pieces in zip(*own, strict=True):
                    inner = pieces[0].run_names
                    label = (
                        run if not inner else (run, *inner) if are_runs else inner[0]
                    )
                    joined[label] = {
                        k: v for r in pieces for k, v in r.responses.items()
                    }
            first, *later = (
                {k: own[k] for k in RESPONSES if k in own} for own in joined.values()
            )
            if any(run.keys() != first.keys() for run in later):
                raise ValueError(
                    f"Some runs of {model!r} read as labels, and some as probabilities "
                    "or scores. Say which they are with response=."
                )
            records[model] = self.records[names[0]].replace(
                name=model,
                responses=first,
                run_names=tuple(joined) if are_runs or later else (),
                later_runs=tuple(later),
            )
            if self.readings:
                readings[model] = " and ".join(self.readings[name] for name in names)
        return replace(self, records=records, readings=readings)

    def on(self, data: Dataset) -> "Predictions":
        """The same predictions, with `data` in place of their `Dataset`."""
        records, full, extra = (
            {name: record.replace(data=data) for name, record in own.items()}
            for own in (self.records, self.full, self.extra)
        )
        return replace(self, records=records, full=full, extra=extra)

    def positive_code(self, purpose: str) -> int:
        """The position of the positive one of two classes; or a refusal."""
        self.require_predictions(purpose)
        return positive_code(self.data, purpose)

    def require_predictions(self, purpose: str) -> None:
        """Refuse an evaluation that holds only each item's score."""
        if self.data.item_scores is not None:
            raise ValueError(
                f"{purpose} needs predictions, but {self.data.kind.description}. Pass "
                "the truth and the predictions to from_predictions or from_frame."
            )

    def require_risks(self, model: str, purpose: str) -> None:
        """Refuse a model without probabilities."""
        if "predict_proba" not in self.records[model].responses:
            raise ValueError(
                f"{purpose} needs probabilities, and {model!r} has none. Wrap the "
                "model in CalibratedClassifierCV, or pass its probabilities."
            )


def notes_on(*records: PredictionRecord) -> tuple[Note, ...]:
    """The notes on the first record's data and splits, and on all the fits."""
    # The data were warned of before the fitting.
    on_data = (note.changed(was_raised=True) for note in records[0].data.notes)
    failures = (note for record in records for note in record.failure_notes())
    kind, tested = (
        records[0].data.kind,
        (r for r in records if not r.plan.is_resubstitution),
    )
    on_responses = gather_notes({r.name: kind.notes_on(r.responses) for r in tested})
    has_runs = any(record.run_names for record in records)
    on_runs = gather_notes(
        {r.name: [one_run()] * (has_runs and r.n_runs == 1) for r in records}
    )
    notes = *on_data, *records[0].plan.notes, *on_responses, *on_runs, *failures
    return merge_notes(notes)


def positive_code(data: Dataset, purpose: str) -> int:
    """The position of the positive one of two classes; or a refusal."""
    labels = data.class_labels
    if len(labels) != 2:
        raise ValueError(
            f"{purpose} needs two classes, but {data.kind.description}. Evaluate a "
            "classifier of one event, such as y == label."
        )
    try:
        return labels.index(positive_class(labels, data.pos_label))
    except ValueError as error:
        raise ValueError(f"{purpose} needs a positive class. {error}") from None
