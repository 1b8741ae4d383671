"""From the arguments of `fit` to a plan, and from its record to a result."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from .._data._index import common_index, require_index
from .._fit import Model
from .._notes import Note
from .._notes import bias_variance as say
from .._predictions import PredictionRecord
from .._splits import Dataset, Plan
from .._utils._column_names import class_of_single_column
from .._utils._frames import given_names
from .._utils._result import format_count
from ..stats._decomposition._bias_variance import check_truth, in_class_order
from ..stats._decomposition._definitions import DEFINITIONS, check_correction
from ..stats._decomposition._duplicates import feature_ids
from ..stats._decomposition._prediction_layout import PredictionLayout
from ..stats._decomposition._result import compute_decomposition
from ._methods import resolve_method, settle_task, wants_proba
from ._plans import (
    draw_plan,
    draw_plan_for_test_set,
    is_paired,
    is_stratified,
    measure_overlap,
)
from ._results import BiasVarianceResult
from ._test_set import append_test_set

_HEAVY_OVERLAP = 2 / 3
_FEW_FITS = 10
_FEW_OF_A_CLASS = 5  # as many as a model with inner 5-fold cross-validation needs


class NothingToDecompose(ValueError):
    """Failed fits left no row with two predictions."""


@dataclass(frozen=True, eq=False, repr=False)
class Protocol:
    """The splits, and all else that a decomposition needs besides the predictions.

    `start` is the first row of a fixed test set, or 0. `truth`, `feature_ids` and the
    layouts count rows from there.
    """

    data: Dataset
    plan: Plan
    start: int
    truth: np.ndarray | None
    feature_ids: np.ndarray | None
    stratified: bool
    notes: tuple[Note, ...]

    @cached_property
    def paired(self) -> bool:
        return is_paired(self.plan)

    @cached_property
    def _overlap(self) -> tuple[float, bool]:
        return measure_overlap(self.plan)

    @cached_property
    def _full_layout(self) -> PredictionLayout:
        return self._layout([self.plan.test(i) for i in range(len(self.plan))])

    def _layout(self, tests: list[np.ndarray]) -> PredictionLayout:
        groups, weights = self.data.group_codes, self.data.sample_weight
        return PredictionLayout(
            [test - self.start for test in tests],
            paired=self.paired,
            weights=None if weights is None else weights[self.start :],
            groups=None if groups is None else groups[self.start :],
            feature_ids=self.feature_ids,
        )

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        """Suggest stratifying if a fit fails and a training set is short of a class."""
        try:
            yield
        except ValueError as error:
            if self.data.n_classes and not self.stratified:
                codes, n_classes = self.data.targets, self.data.n_classes
                counts = (np.bincount(codes[t], None, n_classes) for t, _ in self.plan)
                if (fewest := int(min(map(np.min, counts)))) < _FEW_OF_A_CLASS:
                    error.add_note(
                        f"The training sets are not stratified, and one has only "
                        f"{format_count(fewest, 'row')} of a class. If the model needs "
                        "more, pass cv=DisjointPairsCV(stratify=True)."
                    )
            raise

    def usable_splits(self, record: PredictionRecord) -> np.ndarray:
        """The splits that did not fail, and whose partner did not."""
        usable = ~record.failed
        return usable.reshape(-1, 2).all(axis=1).repeat(2) if self.paired else usable

    def _surviving(self, record: PredictionRecord) -> tuple[PredictionLayout, Any]:
        """Return the layout of the usable predictions, and their positions."""
        if not record.errors:
            return self._full_layout, slice(None)
        plan = self.plan
        kept = self.usable_splits(record)[plan.split_of_row]
        kept &= np.bincount(plan.test_rows, kept)[plan.test_rows] >= 2
        if not kept.any():
            raise NothingToDecompose(
                f"No row is left with two fits. {record.failure_notes()[0]}"
            )
        masks = np.split(kept, plan.offsets[1:-1])
        tests = [plan.test(i)[mask] for i, mask in enumerate(masks) if mask.any()]
        return self._layout(tests), kept

    def decompose(
        self,
        record: PredictionRecord,
        method: str,
        correction: Any,
        entries: Any = slice(None),
    ) -> BiasVarianceResult:
        """Apply one definition to the predictions made on this plan.

        `entries` picks them from a record that holds other rows too.
        """
        corrected = check_correction(method, correction)
        responses = record.predictions().responses
        uses_proba = wants_proba(method, record)
        if uses_proba and "predict_proba" not in responses:
            raise ValueError(
                f"method={method!r} needs probabilities, which were not stored. Fit "
                "again with store_proba=True."
            )
        layout, kept = self._surviving(record)
        result = compute_decomposition(
            method,
            layout,
            self.data.targets[self.start :],
            responses["predict"][entries][kept],
            proba=responses["predict_proba"][entries][kept] if uses_proba else None,
            n_classes=self.data.n_classes,
            truth=self.truth,
            corrected=corrected,
        )
        from_pairs = self.paired and DEFINITIONS[method].uses_pairs
        notes = [*self.notes, *self.plan.notes, *self._failure_notes(record, layout)]
        if self.stratified:
            notes.append(say.stratified_training_sets())
        if not from_pairs:
            notes += self._pooling_notes(layout, corrected)
        shared = {field.name: getattr(result, field.name) for field in fields(result)}
        shared["notes"] = (*result.notes, *notes)
        return BiasVarianceResult(
            **shared,
            train_size=round(self.plan.train_sizes[self.usable_splits(record)].mean()),
            overlap=0.0 if from_pairs else self._overlap[0],
        )

    def _failure_notes(
        self, record: PredictionRecord, layout: PredictionLayout
    ) -> list[str]:
        notes = list(record.failure_notes())
        if layout.n_fits < len(self.plan) - len(record.errors) and self.paired:
            notes.append(say.partners_of_failed_fits_left_out())
        if len(layout.tested) < len(self._full_layout.tested):
            notes.append(say.rows_lost_to_failed_fits())
        return notes

    def _pooling_notes(self, layout: PredictionLayout, corrected: bool) -> list[Note]:
        """The caveats of a variance that compares all the fits of a row."""
        (overlap, has_duplicates), notes = self._overlap, []
        if has_duplicates:
            notes.append(say.duplicates_in_training_sets())
        elif overlap > _HEAVY_OVERLAP:
            notes.append(say.training_sets_mostly_overlap())
        elif overlap > 0:
            notes.append(say.training_sets_overlap())
        if not corrected and np.median(layout.counts) < _FEW_FITS:
            notes.append(say.few_fits_per_row(_FEW_FITS))
        return notes


def make_protocol(
    data: Dataset,
    models: list[Model],
    *,
    method: Any,
    correction: Any,
    cv: Any,
    seed: int,
    X_test: Any,
    y_test: Any,
    truth: Any,
) -> tuple[Protocol, list[Model], str]:
    """Return the protocol, the models bound to its data, and the definition's name."""
    pos_label, notes = data.pos_label, data.notes
    if X_test is None:
        require_index("truth", truth, data.index)
    else:
        common_index({"y_test": y_test, "truth": truth}, X_test, "X_test")
    y_test, truth = data.by_output("y_test", y_test), data.by_output("truth", truth)
    data, models = settle_task(data, models, method)
    method = resolve_method(method, data, models)
    check_correction(method, correction)
    start, X_tested = 0, data.X
    if X_test is None and y_test is None:
        plan = draw_plan(cv, data, seed)
    else:
        training, start, X_tested = data, data.n_samples, X_test
        data, models = append_test_set(training, models, X_test, y_test)
        resolve_method(method, data, models)  # the test set may bring another class
        plan = draw_plan_for_test_set(cv, training, data.n_samples - start, seed)
    n_rows = data.n_samples - start
    if data.n_classes:
        truth = _by_sorted_class(truth, data.class_labels, pos_label)
    truth = check_truth(truth, n_rows, data.n_classes, np.size(data.y[0]))
    ids = feature_ids(X_tested) if truth is None else None
    protocol = Protocol(data, plan, start, truth, ids, is_stratified(cv, data), notes)
    return protocol, models, method


def _by_sorted_class(truth: Any, classes: list[Any], pos_label: Any) -> Any:
    """Order true probabilities by class.

    A single column is for the class that its name gives, or else for `pos_label`.
    """
    if np.ndim(truth) != 1 or len(classes) != 2:
        return in_class_order(truth, classes)
    names = given_names(truth)
    named = class_of_single_column(names[0], classes) if names else None
    is_first = pos_label == classes[0] if named is None else named == 0
    values = np.asarray(truth)
    return 1 - values.astype(float) if is_first else values
