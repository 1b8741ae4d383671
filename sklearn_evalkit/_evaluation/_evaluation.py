"""The public face: each method is a short call into the file of its question."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from .._comparison import ModelComparisonResult, PairedTestResult
from .._estimation import ErrorEstimateResult, estimate_metric
from .._notes import noting_warnings, warn_of
from .._predictions import PredictionRecord
from .._predictions._holder import Predictions
from ..plot._confusion import ConfusionMatricesDisplay
from ..plot._residuals import ResidualsDisplay
from ..plot._roc import PrecisionRecallSpreadDisplay, RocSpreadDisplay
from ..plot._thresholds import ClassScoresDisplay
from . import (
    _calibration,
    _compare,
    _cross_validated,
    _decision_curve,
    _fitting,
    _from_frame,
    _from_predictions,
    _from_scores,
    _instability,
    _per_class,
    _plot,
    _quantile_calibration,
    _saving,
    _subgroups,
    _subset,
    _summary,
    _threshold,
    _threshold_curve,
    _tune_threshold,
)
from ._calibration import CalibrationResult
from ._decision_curve import DecisionCurveResult
from ._instability import InstabilityResult
from ._per_class import PerClassResult
from ._subgroups_result import SubgroupResult
from ._summary_result import SummaryResult
from ._threshold_curve import ThresholdCurveResult


class Evaluation:
    """Several models' predictions on the same rows, to be asked about without a fit.

    Made by :func:`evaluate`, :meth:`from_predictions`, :meth:`from_frame`,
    :meth:`from_scores`, :meth:`from_cross_validate` or :meth:`load`.
    It never changes: :meth:`add` and :meth:`at_threshold` return a new
    one. Its `repr` is the :meth:`summary`, and ``evaluation[name]`` is that model's
    :class:`PredictionRecord`.

    Examples
    --------
    >>> from sklearn_evalkit import Evaluation
    >>> y = [0, 0, 0, 1, 1, 1, 1, 0]
    >>> runs = Evaluation.from_predictions(
    ...     y,
    ...     {
    ...         "rule": [0, 0, 1, 1, 1, 1, 0, 0],
    ...         "network": [0.1, 0.3, 0.4, 0.9, 0.8, 0.7, 0.2, 0.1],
    ...     },
    ... )
    >>> runs.models
    ('rule', 'network')
    >>> runs.estimate("error", model="network").estimate
    0.125
    """

    def __init__(self, _runs: Predictions) -> None:
        if not isinstance(_runs, Predictions):
            raise TypeError(
                "An Evaluation is made by evaluate, Evaluation.from_predictions, "
                "from_frame, from_scores, from_cross_validate or load."
            )
        self._runs = _runs

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        predictions: Mapping[str, Any],
        *,
        response: str | Mapping[str, str] = "auto",
        folds: Any = None,
        groups: Any = None,
        times: Any = None,
        sample_weight: Any = None,
        classes: Any = None,
        pos_label: Any = None,
        quantiles: Any = None,
        random_state: Any = None,
    ) -> "Evaluation":
        """Evaluate predictions that were made anywhere.

        Rows are matched by position. pandas objects must share one index. For a long
        table, or for several seeds, use :meth:`from_frame`. See :ref:`outside`.

        Parameters
        ----------
        y_true : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The true labels or values.
        predictions : dict of str to array-like
            Each model's predictions: one for each row, or a column for each class.
            With several repeats in `folds`, a first axis holds the repeats.
        response : str or dict of str to str, default="auto"
            What the predictions are, for all models or by name: "labels",
            "probabilities", "scores" (which only rank the rows) or "values" (of a
            regressor). scikit-learn's "predict", "predict_proba" and
            "decision_function" serve too. "auto" takes the one reading that fits, and
            otherwise asks. One number a row is for the positive class, and a
            probability of 0.5 or more predicts it. Of several columns, the largest
            gives the label.
        folds : array-like of shape (n_samples,) or (n_repeats, n_samples), default=None
            The fold in which each row was held out; the results are then about the
            algorithms. None is one test set, and they are about the fitted models.
        groups : array-like of shape (n_samples,), default=None
            Rows with the same label, such as a user's, are not independent.
        times : array-like of shape (n_samples,), default=None
            For forecasts, each row's time: numbers, dates or timestamps, in any order.
            Blocks of time are then the independent units, in place of rows or
            groups, and any `folds` must follow one another in time.
        sample_weight : array-like of shape (n_samples,), default=None
            The rows' weights in every metric.
        classes : array-like, default=None
            All the classes, in the order of the predictions' columns. By default those
            of `y_true`, sorted. Columns that are named by class go by their names.
        pos_label : int, float, bool or str, default=None
            The positive class. It is needed unless the labels are 0 and 1, -1 and 1,
            or booleans.
        quantiles : float or array-like of shape (n_quantiles,), default=None
            If the predictions are quantiles, the level of each column in rising order.
            The bounds of a 90% interval are ``[0.05, 0.95]``; see :ref:`quantiles`.
        random_state : int, RandomState, Generator or None, default=None
            Seeds the resampling in intervals and tests. It is drawn once, so the same
            question always gets the same answer.

        Returns
        -------
        Evaluation
        """
        runs = _from_predictions.from_predictions(
            y_true,
            predictions,
            response=response,
            folds=folds,
            groups=groups,
            times=times,
            sample_weight=sample_weight,
            classes=classes,
            pos_label=pos_label,
            quantiles=quantiles,
            random_state=random_state,
        )
        return cls(runs)

    @classmethod
    def from_scores(
        cls,
        scores: Mapping[str, Any],
        *,
        greater_is_better: bool,
        groups: Any = None,
        sample_weight: Any = None,
        random_state: Any = None,
    ) -> "Evaluation":
        """Evaluate models by a score that each item was given elsewhere.

        The scores may be marks of 0 and 1, a judge's grades or any loss. The one metric
        is their mean, named "score". Questions that need predictions are refused. See
        :ref:`outside`.

        Parameters
        ----------
        scores : dict of str to array-like of shape (n_items,) or (n_runs, n_items)
            Each model's scores of the same items, in the same order. With several runs,
            as from several seeds, intervals and tests allow for the variance between
            them. The models may have different numbers of runs.
        greater_is_better : bool
            True for a score, and False for a loss.
        groups : array-like of shape (n_items,), default=None
            Items with the same label, such as a passage's questions, are not
            independent.
        sample_weight : array-like of shape (n_items,), default=None
            The items' weights in the mean.
        random_state : int, RandomState, Generator or None, default=None
            Seeds the tests that resample.

        Returns
        -------
        Evaluation

        Examples
        --------
        >>> from sklearn_evalkit import Evaluation
        >>> marks = {"small": [1, 0, 0, 1], "large": [[1, 1, 0, 1], [1, 1, 1, 1]]}
        >>> runs = Evaluation.from_scores(marks, greater_is_better=True)
        >>> runs.compare("large", "small").difference
        0.375
        """
        runs = _from_scores.from_scores(
            scores,
            greater_is_better=greater_is_better,
            groups=groups,
            sample_weight=sample_weight,
            random_state=random_state,
        )
        return cls(runs)

    @classmethod
    def from_frame(
        cls,
        frame: Any,
        *,
        model: Any,
        item: Any,
        truth: Any = None,
        prediction: Any = None,
        score: Any = None,
        run: Any = None,
        repeat: Any = None,
        fold: Any = None,
        group: Any = None,
        time: Any = None,
        weight: Any = None,
        response: str | Mapping[str, str] = "auto",
        classes: Any = None,
        pos_label: Any = None,
        quantiles: Any = None,
        greater_is_better: bool | None = None,
        random_state: Any = None,
    ) -> "Evaluation":
        """Evaluate a long table, which has one row for each model, run and item.

        You name the columns, and nothing is guessed. The rows may come in any order.
        An item that is absent or listed twice is refused. See :ref:`outside`.

        The evaluation's rows are the items in sorted order. :meth:`by` and
        :meth:`subset` also take a dict from item to value, or a pandas Series that is
        indexed by item.

        Parameters
        ----------
        frame : pandas or polars DataFrame
            The table. Columns that are not named are ignored.
        model, item : str or list of str
            The columns that identify the model, and the item that it was tested on.
        truth : str or list of str, default=None
            The column of true labels or values; a list for several outputs.
        prediction : str, list of str or dict, default=None
            The column of predictions; a list for the classes, quantiles or outputs. For
            several kinds at once, pass a dict with the keys "labels", "probabilities"
            or "scores". A model may then leave the columns of a kind empty.
        score : str, default=None
            In place of `truth` and `prediction`, the column of each item's score, as in
            :meth:`from_scores`.
        run : str or list of str, default=None
            The column of each row's run, such as its seed. The models may have
            different numbers of runs, and runs are not paired between models.
        repeat, fold : str, default=None
            For cross-validation, the columns of each row's repeat and fold.
        group, time, weight : str, default=None
            The columns of each item's group, time and weight, which are the `groups`,
            `times` and `sample_weight` of :meth:`from_predictions`.
        response, classes, pos_label, quantiles, random_state
            As in :meth:`from_predictions`.
        greater_is_better : bool, default=None
            The direction of `score`, which is required with it.

        Returns
        -------
        Evaluation

        Examples
        --------
        >>> import pandas as pd
        >>> from sklearn_evalkit import Evaluation
        >>> frame = pd.DataFrame(
        ...     {
        ...         "system": ["a", "a", "a", "b", "b", "b"],
        ...         "id": [1, 2, 3, 3, 2, 1],
        ...         "price": [5.0, 7.5, 9.0, 9.0, 7.5, 5.0],
        ...         "forecast": [5.5, 7.0, 9.5, 8.5, 8.5, 3.5],
        ...     }
        ... )
        >>> runs = Evaluation.from_frame(
        ...     frame, model="system", item="id", truth="price", prediction="forecast"
        ... )
        >>> runs.compare("a", "b", "mae").difference
        -0.5
        """
        columns = {"model": model, "item": item, "run": run, "repeat": repeat}
        columns |= {"truth": truth, "prediction": prediction, "score": score}
        columns |= {"fold": fold, "group": group, "time": time, "weight": weight}
        reading = {"response": response, "classes": classes, "pos_label": pos_label}
        reading["quantiles"] = quantiles
        return cls(
            _from_frame.from_frame(
                frame, columns, reading, greater_is_better, random_state
            )
        )

    @classmethod
    def from_cross_validate(
        cls,
        results: Mapping[str, Any],
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        pos_label: Any = None,
        random_state: Any = None,
    ) -> "Evaluation":
        """Evaluate the models that `cross_validate` has fitted, without refitting.

        Parameters
        ----------
        results : dict of str to dict
            For each model, what :func:`~sklearn.model_selection.cross_validate` gave
            with ``return_estimator=True, return_indices=True``, all on the same splits.
        X : array-like, frame, sparse matrix or list of shape (n_samples, ...)
            The features that it was given, in the same order. This is checked by
            computing its test scores again.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The target that it was given.
        groups : array-like of shape (n_samples,), default=None
            The groups that it was given.
        pos_label : int, float, bool or str, default=None
            The positive class, as in :func:`evaluate`.
        random_state : int, RandomState, Generator or None, default=None
            Seeds the resampling in intervals and tests, and the models of :meth:`add`.

        Returns
        -------
        Evaluation
        """
        runs = _cross_validated.from_cross_validate(
            results, X, y, groups=groups, pos_label=pos_label, random_state=random_state
        )
        return cls(runs)

    @classmethod
    def load(cls, path: str | os.PathLike) -> "Evaluation":
        """Open a file that :meth:`save` wrote. No code in it can run.

        Parameters
        ----------
        path : str or path-like
            The file.

        Returns
        -------
        Evaluation
        """
        return cls(_saving.load(path))

    def save(self, path: str | os.PathLike) -> None:
        """Write one file, whole or not at all. It holds no X and no fitted model.

        Parameters
        ----------
        path : str or path-like
            The file, such as ``"runs.evalkit"``. One that exists is replaced.
        """
        _saving.save(self._runs, path)

    def to_frame(self) -> Any:
        """Return all the test predictions as a long table. Needs pandas.

        :meth:`from_frame` reads it back, for one test set, for k-fold cross-validation
        and for forecasts. Failed fits are left out.

        Returns
        -------
        pandas.DataFrame
            The columns `model` and `item`, which is the row's position unless the items
            have names. Then those of `run`, `repeat`, `fold`, `group`, `time` and
            `weight` that apply. Then either `score`, or `truth` with whichever of
            `prediction`, `proba_<class>` and `decision` the models have. Several
            quantiles or outputs each get a column, such as `prediction_0.05`.
        """
        return _from_frame.to_frame(self._runs)

    @property
    def models(self) -> tuple[str, ...]:
        """The models' names, in the order in which they came."""
        return self._runs.models

    def add(
        self,
        estimators: Any,
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        sample_weight: Any = None,
        params: dict[str, Any] | None = None,
        checkpoint: str | os.PathLike | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        shortcuts: bool = True,
        error_score: Any = "raise",
    ) -> "Evaluation":
        """Fit more models on the same splits, and return an evaluation with them all.

        Parameters
        ----------
        estimators : estimator or dict of str to estimator
            The new models, under names that are not taken.
        X : array-like, frame, sparse matrix or list of shape (n_samples, ...)
            The original features. Any others are refused.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The original target.
        groups, sample_weight : array-like of shape (n_samples,), default=None
            The original ones are remembered. If given again, they must be the same.
        params, checkpoint, n_jobs, verbose, shortcuts, error_score
            As in :func:`evaluate`, for the new models.

        Returns
        -------
        Evaluation
        """
        runs = _fitting.add_models(
            self._runs,
            estimators,
            X,
            y,
            groups=groups,
            sample_weight=sample_weight,
            params=params,
            checkpoint=checkpoint,
            n_jobs=n_jobs,
            verbose=verbose,
            shortcuts=shortcuts,
            error_score=error_score,
        )
        return Evaluation(runs)

    def subset(self, rows: Any) -> "Evaluation":
        """Return an evaluation of some of the rows, to ask any question of them.

        Nothing is refitted: the models stay those that were trained on all the data.
        Each score is that of the chosen rows together, however the splits divide them.
        See :ref:`subgroups`.

        Parameters
        ----------
        rows : array-like of bool or of int
            A mask with an entry for each row, or the rows' positions. A pandas mask
            must have the index of the evaluated rows.

        Returns
        -------
        Evaluation
            Its :meth:`by` and :meth:`subset` take an entry for each of its own rows, or
            for each row of the full data.
        """
        return Evaluation(_subset.subset(self._runs, rows))

    def at_threshold(
        self, threshold: float | Mapping[str, float], *, pos_label: Any = None
    ) -> "Evaluation":
        """Return an evaluation whose labels are positive where risk >= `threshold`.

        Its :meth:`summary` gives the sensitivity, specificity, PPV, NPV and net benefit
        there, and ``scoring="net_benefit"`` takes this threshold. Nothing is refitted.

        This is for a threshold that was fixed beforehand. To choose one on these
        predictions, use :meth:`tune_threshold`, which allows for the choice.

        Parameters
        ----------
        threshold : float or dict of str to float
            A risk of the positive class, strictly between 0 and 1. A dict gives each
            model its own, which applies to its scores if it has no probabilities.
        pos_label : int, float, bool or str, default=None
            The class whose risk is meant; by default the evaluation's positive class.

        Returns
        -------
        Evaluation
        """
        return Evaluation(
            _threshold.at_threshold(self._runs.about_class(pos_label), threshold)
        )

    def tune_threshold(
        self,
        scoring: Any,
        *,
        at_least: Mapping[str, float] | None = None,
        pos_label: Any = None,
    ) -> "Evaluation":
        """Choose each model's threshold, and return an evaluation that allows for it.

        Each row is labelled by a threshold that was chosen without that row or its
        group and, over time, on earlier rows only. So no estimate or test on the result
        is flattered by the choice. :attr:`thresholds` gives the ones to deploy.
        Nothing is refitted. See :ref:`thresholds`.

        Parameters
        ----------
        scoring : str or scorer
            The metric of labels to make best, such as ``"f1"``, ``"recall"`` or
            ``metrics.get_scorer("cost", false_positive=1, false_negative=10)``. It
            becomes the new evaluation's default metric.
        at_least : dict of str to float, default=None
            Constraints, such as ``{"precision": 0.8}``. If no threshold meets them, a
            `ValueError` gives the best that can be reached.
        pos_label : int, float, bool or str, default=None
            The positive class; by default the evaluation's.

        Returns
        -------
        Evaluation
        """
        runs = self._runs.about_class(pos_label)
        return Evaluation(_tune_threshold.tune_threshold(runs, scoring, at_least))

    @property
    def thresholds(self) -> dict[str, float] | None:
        """Each model's threshold; None if the labels are the models' own.

        After :meth:`tune_threshold` these were chosen on all rows, and are the ones to
        pass to :class:`~sklearn.model_selection.FixedThresholdClassifier`.
        """
        return None if self._runs.rule is None else dict(self._runs.rule.thresholds)

    @noting_warnings
    def threshold_curve(
        self,
        scoring: Any = None,
        *,
        model: str | None = None,
        thresholds: Any = None,
        pos_label: Any = None,
        confidence_level: float = 0.95,
    ) -> ThresholdCurveResult:
        """Estimate metrics of one model's labels at many thresholds, with intervals.

        Parameters
        ----------
        scoring : str, scorer, list, dict or None, default=None
            Metrics of labels. None is the sensitivity, specificity and PPV, and any
            that the threshold was tuned for.
        model : str, default=None
            The model's name; None is the only one.
        thresholds : array-like of shape (n_thresholds,), default=None
            Probabilities, or scores if the model has none. By default up to 100 round
            numbers across their range.
        pos_label : int, float, bool or str, default=None
            The positive class; by default the evaluation's.
        confidence_level : float, default=0.95
            The level of the intervals.

        Returns
        -------
        ThresholdCurveResult
        """
        runs = self._runs.about_class(pos_label)
        return _warned(
            _threshold_curve.threshold_curve(
                runs, scoring, model, thresholds, confidence_level
            )
        )

    @noting_warnings
    def estimate(
        self,
        scoring: Any = None,
        *,
        model: str | None = None,
        method: Any = "auto",
        interval: str | None = "auto",
        estimand: str = "auto",
        confidence_level: float = 0.95,
    ) -> ErrorEstimateResult:
        """Estimate one metric of one model, with an interval.

        Parameters
        ----------
        scoring : str, scorer or None, default=None
            The metric; None is "error", or "mse" for regressors. For a function of your
            own, pass ``make_scorer(function)``.
        model : str, default=None
            The model's name; None is the only one.
        method : str, default="auto"
            "auto" follows the splits. On a bootstrap it is ".632+", and "oob", ".632"
            and "optimism" can be named.
        interval : str or None, default="auto"
            As in :class:`ErrorEstimator`, except those that need further fits.
        estimand : {"auto", "rows", "groups"}, default="auto"
            With groups, whether each row counts once in the score, or each group, as in
            :class:`ErrorEstimator`.
        confidence_level : float, default=0.95
            The level of the interval.

        Returns
        -------
        ErrorEstimateResult
        """
        name = self._runs.pick(model)
        return self._noted(
            estimate_metric(
                self._runs,
                name,
                self._runs.metric(name, scoring),
                method=method,
                interval=interval,
                estimand=estimand,
                confidence_level=confidence_level,
            ),
        )

    @noting_warnings
    def summary(
        self,
        scoring: Any = None,
        *,
        method: Any = "auto",
        estimand: str = "auto",
        confidence_level: float = 0.95,
    ) -> SummaryResult:
        """Estimate every metric of every model, with intervals and fit times.

        Parameters
        ----------
        scoring : str, scorer, list, dict or None, default=None
            The metrics. None is a few that suit the task and the stored predictions.
        method, estimand : str, default="auto"
            As in :meth:`estimate`.
        confidence_level : float, default=0.95
            The level of each interval.

        Returns
        -------
        SummaryResult
        """
        return _warned(
            _summary.summarise(
                self._runs,
                scoring,
                method=method,
                estimand=estimand,
                confidence_level=confidence_level,
            )
        )

    @noting_warnings
    def compare(
        self,
        a: str,
        b: str,
        scoring: Any = None,
        *,
        method: str = "auto",
        margin: float | None = None,
        alternative: str = "two-sided",
        alpha: float = 0.05,
        rope: float | None = None,
        estimand: str = "auto",
    ) -> PairedTestResult:
        """Test whether two models differ. Differences are `a` minus `b`.

        Parameters
        ----------
        a, b : str
            The models' names.
        scoring : str, scorer or None, default=None
            The metric; None is "error", or "mse" for regressors.
        method : str, default="auto"
            "auto" is the default test for these splits. Any test of
            :class:`PairedModelTest` that suits them can be named, except
            "conservative_z", which needs further fits.
        margin : float, default=None
            The largest difference that does not matter, in the metric's units. The
            result then says whether `a` is `non_inferior` to `b`, and `equivalent`.
        alternative, alpha, rope, estimand
            As in :class:`PairedModelTest`.

        Returns
        -------
        PairedTestResult
        """
        return self._noted(
            _compare.compare(
                self._runs,
                a,
                b,
                scoring,
                method=method,
                alternative=alternative,
                alpha=alpha,
                rope=rope,
                margin=margin,
                estimand=estimand,
            ),
        )

    @noting_warnings
    def compare_all(
        self,
        scoring: Any = None,
        *,
        control: str | None = None,
        method: str = "auto",
        correction: str | None = "holm",
        alpha: float = 0.05,
        rope: float | None = None,
        estimand: str = "auto",
    ) -> ModelComparisonResult:
        """Test all pairs of models, allowing for the number of tests.

        Parameters
        ----------
        scoring : str, scorer or None, default=None
            The metric; None is "error", or "mse" for regressors.
        control : str, default=None
            A model to test against each of the others, in place of all pairs.
        method : str, default="auto"
            As in :meth:`compare`.
        correction, alpha, rope, estimand
            As in :class:`ModelComparison`.

        Returns
        -------
        ModelComparisonResult
        """
        return self._noted(
            _compare.compare_all(
                self._runs,
                scoring,
                control=control,
                method=method,
                correction=correction,
                alpha=alpha,
                rope=rope,
                estimand=estimand,
            ),
        )

    @noting_warnings
    def calibration(
        self,
        *,
        model: str | None = None,
        estimand: str = "auto",
        pos_label: Any = None,
        confidence_level: float = 0.95,
    ) -> CalibrationResult:
        """Measure how well predicted risks, or values, match the observed ones.

        It gives the calibration intercept, slope, O:E ratio and ICI, and a smooth
        curve. See :ref:`risk_models`. For predicted quantiles it gives the observed
        against the nominal coverage at each level; see :ref:`quantiles`.

        Parameters
        ----------
        model : str, default=None
            The model's name; None is the only one.
        estimand : {"auto", "rows", "groups"}, default="auto"
            With groups, whether each row counts once, as by default, or each group.
        pos_label : int, float, bool or str, default=None
            The class whose risk is meant; by default the evaluation's positive class.
        confidence_level : float, default=0.95
            The level of the intervals.

        Returns
        -------
        CalibrationResult
        """
        kind = _quantile_calibration if self._runs.data.quantiles else _calibration
        return _warned(
            kind.calibration(
                self._runs.about_class(pos_label), model, estimand, confidence_level
            )
        )

    @noting_warnings
    def decision_curve(
        self,
        thresholds: Any = None,
        *,
        estimand: str = "auto",
        pos_label: Any = None,
        confidence_level: float = 0.95,
    ) -> DecisionCurveResult:
        """Weigh the good and the harm of acting on each model (Vickers and Elkin 2006).

        Parameters
        ----------
        thresholds : array-like of shape (n_thresholds,), default=None
            Risks at or above which a row is treated; by default 0.01, 0.02, ... 0.99.
        estimand : {"auto", "rows", "groups"}, default="auto"
            With groups, whether each row counts once, as by default, or each group.
        pos_label : int, float, bool or str, default=None
            The class whose risk is meant; by default the evaluation's positive class.
        confidence_level : float, default=0.95
            The level of the intervals.

        Returns
        -------
        DecisionCurveResult
        """
        return _warned(
            _decision_curve.decision_curve(
                self._runs.about_class(pos_label),
                thresholds,
                estimand,
                confidence_level,
            )
        )

    @noting_warnings
    def by(
        self,
        subgroups: Any,
        scoring: Any = None,
        *,
        model: str | None = None,
        against: str | None = None,
        reference: Any = None,
        margin: float | None = None,
        estimand: str = "auto",
        confidence_level: float = 0.95,
    ) -> SubgroupResult:
        """Estimate a metric in each subgroup, and test its gap from the others.

        With ``cv=LeaveOneGroupOut()`` and those groups as `subgroups`, this is
        internal-external validation (Debray et al. 2017). See :ref:`subgroups`.

        Parameters
        ----------
        subgroups : array-like of shape (n_samples,), frame or dict of columns
            Each row's subgroup. Each column of a frame is scanned in turn, and the
            worst subgroups are listed first. Fractions are cut into quartiles; in a
            frame, so are whole numbers and dates with over 20 values. Missing values
            form the subgroup ``"missing"``.
        scoring : str, scorer or None, default=None
            The metric; None is "error", or "mse" for regressors.
        model : str, default=None
            The model's name; None is the only one, besides any named in `against`.
        against : str, default=None
            Another model. The estimates are then those of `model` minus this one's.
        reference : object, default=None
            The subgroup from which gaps are measured; by default all the other rows.
            For a frame, a ``(column, value)`` pair or a dict of them.
        margin : float, default=None
            The largest gap that does not matter, in the metric's units. The result then
            says which subgroups are `equivalent` to the others.
        estimand : {"auto", "rows", "groups"}, default="auto"
            With groups, whether each row counts once, as by default, or each group.
        confidence_level : float, default=0.95
            The level of the intervals.

        Returns
        -------
        SubgroupResult
        """
        return self._noted(
            _subgroups.by(
                self._runs,
                subgroups,
                scoring,
                model=model,
                against=against,
                reference=reference,
                margin=margin,
                estimand=estimand,
                confidence_level=confidence_level,
            ),
        )

    @noting_warnings
    def per_class(
        self,
        scoring: Any = None,
        *,
        model: str | None = None,
        confidence_level: float = 0.95,
    ) -> PerClassResult:
        """Estimate metrics of each class against the rest, and list the confusions.

        This is :func:`~sklearn.metrics.classification_report` with intervals. See
        :ref:`subgroups`.

        Parameters
        ----------
        scoring : str, scorer, list, dict or None, default=None
            Metrics of two classes, such as ``"roc_auc"``. Each class in turn is the
            positive one, labelled 1. None is the precision, recall and F1.
        model : str, default=None
            The model's name; None is the only one.
        confidence_level : float, default=0.95
            The level of each interval.

        Returns
        -------
        PerClassResult
        """
        return self._noted(
            _per_class.per_class(self._runs, scoring, model, confidence_level)
        )

    @noting_warnings
    def instability(
        self,
        *,
        model: str | None = None,
        threshold: float | None = None,
        pos_label: Any = None,
        confidence_level: float = 0.95,
    ) -> InstabilityResult:
        """Measure how far each row's risk moves between bootstrap refits of a model.

        It needs ``evaluate(..., cv=Bootstrap(stratify=False))``. Put any tuning inside
        the model, so that it is repeated too (Riley and Collins 2023).

        Parameters
        ----------
        model : str, default=None
            The model's name; None is the only one.
        threshold : float, default=None
            The risk at or above which a row is treated. None is the threshold of
            :meth:`at_threshold`, or else 0.5. A regression ignores it.
        pos_label : int, float, bool or str, default=None
            The class whose risk is meant; by default the evaluation's positive class.
        confidence_level : float, default=0.95
            The share of the bootstrap models inside each row's interval.

        Returns
        -------
        InstabilityResult
        """
        return _warned(
            _instability.instability(
                self._runs.about_class(pos_label), model, threshold, confidence_level
            )
        )

    def plot_roc(
        self, ax: Any = None, *, model: str | None = None, pos_label: Any = None
    ) -> RocSpreadDisplay:
        """Draw each model's mean ROC curve, with its spread over the splits.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.
        model : str, default=None
            The one model to draw; all by default.
        pos_label : int, float, bool or str, default=None
            The class to take against the rest; by default the positive one.

        Returns
        -------
        RocSpreadDisplay
            That of the last model, whose `ax_` holds them all.
        """
        return _plot.plot_roc(self._runs, ax, model, pos_label)

    def plot_precision_recall(
        self, ax: Any = None, *, model: str | None = None, pos_label: Any = None
    ) -> PrecisionRecallSpreadDisplay:
        """Draw each model's mean precision-recall curve, with its spread.

        Parameters
        ----------
        ax, model, pos_label
            As in :meth:`plot_roc`.

        Returns
        -------
        PrecisionRecallSpreadDisplay
            That of the last model, whose `ax_` holds them all.
        """
        return _plot.plot_precision_recall(self._runs, ax, model, pos_label)

    def plot_confusion_matrix(
        self, ax: Any = None, *, model: str | None = None, normalize: str | None = None
    ) -> ConfusionMatricesDisplay:
        """Draw each model's confusion matrix, in which every tested row counts once.

        Parameters
        ----------
        ax : sequence of matplotlib.axes.Axes, default=None
            Where to draw, one for each model; a new figure by default.
        model : str, default=None
            The one model to draw; all by default.
        normalize : {"true", "pred", "all"} or None, default=None
            Show shares of each true class, of each predicted class or of the total.

        Returns
        -------
        ConfusionMatricesDisplay
        """
        return _plot.plot_confusion_matrix(self._runs, ax, model, normalize)

    def plot_confidence(
        self, ax: Any = None, *, model: str | None = None, pos_label: Any = None
    ) -> ClassScoresDisplay:
        """Draw the scores of each class's rows, with the threshold, for each model.

        With more than two classes and no `pos_label`, each row's score is that of its
        own class.

        Parameters
        ----------
        ax : sequence of matplotlib.axes.Axes, default=None
            Where to draw, one for each model; a new figure by default.
        model : str, default=None
            The one model to draw; by default all that have probabilities or scores.
        pos_label : int, float, bool or str, default=None
            The class whose scores are drawn; by default the positive one.

        Returns
        -------
        ClassScoresDisplay
        """
        return _plot.plot_confidence(self._runs.about_class(pos_label), ax, model)

    def plot_residuals(
        self, ax: Any = None, *, model: str | None = None, kind: str = "both"
    ) -> ResidualsDisplay:
        """Draw each regressor's true values and residuals against its predictions.

        Parameters
        ----------
        ax : array-like of matplotlib.axes.Axes, default=None
            Where to draw, of shape (n_kinds, n_models); a new figure by default.
        model : str, default=None
            The one model to draw; all by default.
        kind : {"both", "actual_vs_predicted", "residual_vs_predicted"}, default="both"
            What to draw.

        Returns
        -------
        ResidualsDisplay
        """
        return _plot.plot_residuals(self._runs, ax, model, kind)

    def __getitem__(self, name: str) -> PredictionRecord:
        return self._runs.record(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.models)

    def __len__(self) -> int:
        return len(self.models)

    def __repr__(self) -> str:
        return repr(self._overview)

    def _repr_html_(self) -> str:
        return self._overview._repr_html_()

    def _noted(self, result: Any) -> Any:
        return _warned(_threshold.with_threshold_note(result, self._runs))

    @cached_property
    def _overview(self) -> Any:
        return _summary.overview(self._runs)


def _warned(result: Any) -> Any:
    warn_of(result.notes)
    return result
