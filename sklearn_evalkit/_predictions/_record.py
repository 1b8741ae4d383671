"""The record of one model: its predictions, to be scored without another fit."""

import html
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from .._notes.fitting import fits_failed, only_fit_failed
from .._splits import Dataset, Plan, gather_segments, offsets_of
from .._utils._estimators import last_step
from .._utils._optional import import_optional
from . import _plots
from ._batch import RESPONSES, PredictionBatch, Replay
from ._item_scores import mean_of_items
from ._metric import Metric
from ._own_score import name_scorers
from ._scoring import resolve_metrics

_BLOCK_ENTRIES = 2**19
_RESPONSE_WORDS = dict(
    zip(RESPONSES, ["labels", "probabilities", "scores"], strict=True)
)


class PredictionRecord:
    """The predictions of one model on every split of a plan.

    Made by :func:`record_predictions`, and kept by the evaluators as `record_`. A
    pickled record holds the targets, groups and weights, but not `X`.

    Attributes
    ----------
    n_splits : int
        The number of splits.
    design : str
        What the splits form: ``"kfold"``, ``"holdout"``, ``"loo"``, ``"bootstrap"``,
        ``"bootstrap632"``, ``"resubstitution"``, ``"forward"`` or ``"other"``.
    errors : dict of int to str
        The traceback of each split that failed under ``error_score=np.nan``.
    fit_times : ndarray of shape (n_splits,)
        Seconds per fit; NaN where the fit failed or a shortcut replaced it.
    n_fits : int
        How many fits were really made.
    path : str
        ``"refit"``, or the name of the shortcut that computed the predictions.
    path_reason : str
        Why no shortcut was taken, or why it left some splits to be refitted.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_evalkit import record_predictions
    >>> record = record_predictions(GaussianNB(), *load_iris(return_X_y=True), cv=5)
    >>> record.design, record.n_splits
    ('kfold', 5)
    """

    def __init__(
        self,
        *,
        name: str,
        data: Dataset,
        plan: Plan,
        responses: dict[str, np.ndarray],
        metrics: Sequence[Metric] = (),
        estimator: Any = None,
        all_rows: bool = False,
        training_sample: PredictionBatch | None = None,
        live_scores: dict[tuple[str, str], np.ndarray] | None = None,
        probed: Sequence[Any] = (),
        errors: dict[int, str] | None = None,
        fit_times: np.ndarray | None = None,
        n_fits: int = 0,
        path: str = "given",
        path_reason: str = "",
        is_one_tree: bool = False,
        run_names: tuple[Any, ...] = (),
        later_runs: tuple[dict[str, np.ndarray], ...] = (),
    ) -> None:
        # `responses` follow the plan's test rows or, with `all_rows`, hold every row
        # for each split. `live_scores` are the scores that were taken beside the fit.
        # `training_sample` has a segment for each split: its predictions of some of
        # its own training rows, which the default variance reads.
        # Outside predictions may come in runs. `responses` are then the first run's.
        self.run_names, self.later_runs = run_names, later_runs
        self.training_sample = training_sample
        self.name, self.data, self.plan, self.responses = name, data, plan, responses
        self.metrics, self.estimator, self.all_rows = list(metrics), estimator, all_rows
        self.live_scores, self.probed = live_scores or {}, probed
        self.errors, self.n_fits = errors or {}, n_fits
        self.fit_times = np.full(len(plan), np.nan) if fit_times is None else fit_times
        self.path, self.path_reason = path, path_reason
        # Kept apart from the estimator, which an `Evaluation` lets go.
        trees = DecisionTreeClassifier, DecisionTreeRegressor
        self.is_one_tree = is_one_tree or isinstance(last_step(estimator), trees)
        self.n_splits, self.design = len(plan), plan.design.name
        self.failed = np.zeros(len(plan), dtype=bool)
        self.failed[list(self.errors)] = True

    def score(self, scoring: Any = None, *, pooled: bool = False) -> Any:
        """Score the stored predictions.

        Parameters
        ----------
        scoring : str, callable, list, dict or None, default=None
            As for the evaluators; None is the estimator's own `score`. Values are in
            the units of the name: ``"ber"`` is an error rate, ``"neg_ber"`` minus it.
        pooled : bool, default=False
            Score the predictions of each repetition together, in place of each split
            alone. A holdout or a bootstrap resample is a repetition of its own.

        Returns
        -------
        ndarray of shape (n_splits,) or (n_repeats,)
            NaN where a fit failed. A dict of such arrays for several metrics. Of
            several runs, it is their mean.
        """
        metrics = self.bind(scoring)
        score = self.pooled_scores if pooled else self.split_scores
        scores = {metric.name: score(metric) for metric in metrics}
        several = len(metrics) > 1 or None not in name_scorers(scoring)
        return scores if several else scores[metrics[0].name]

    def to_frame(self) -> Any:
        """Return one line for each test row of each split. Needs pandas.

        Returns
        -------
        pandas.DataFrame
            The columns `split`, `repeat`, `fold`, `row` (the position in `X`),
            `group` if there are groups, `y_true`, and whichever of `y_pred`,
            `proba_<class>` and `decision` were recorded. Failed splits are left out.
            Of several outputs, `proba_<output>` is that of label 1, if there is one.
            Several runs add a column `run`, and scores of items are in `score`.
        """
        pandas = import_optional("pandas", "to_frame()")
        self.require_a_success()
        if self.later_runs:
            frames = (r.to_frame().assign(run=r.run_names[0]) for r in self.each_run())
            return pandas.concat(frames, ignore_index=True)
        data, plan = self.data, self.plan
        predictions = self.predictions()
        split = plan.split_of_row
        columns = {"split": split, "repeat": plan.repeat[split]}
        columns |= {"fold": plan.fold[split], "row": predictions.rows}
        if plan.source is not None:
            columns["row"] = plan.source.rows[predictions.rows]
        if data.groups is not None:
            columns["group"] = data.groups[predictions.rows]
        blocks = {"y_true": data.y[predictions.rows]}
        titles = dict(zip(RESPONSES, ["y_pred", "proba", "decision"], strict=True))
        blocks |= {
            titles[name]: data.kind.as_given(name, values)
            for name, values in predictions.responses.items()
        }
        if data.item_scores is not None:
            blocks = {"score": blocks["y_pred"]}
        if data.y.ndim == 2 and not (data.y == 1).any():
            blocks.pop("proba", None)
        for title, values in blocks.items():
            if values.ndim == 1:
                columns[title] = values
                continue
            labels = data.kind.column_labels(values.shape[1])
            columns |= {f"{title}_{k}": values[:, i] for i, k in enumerate(labels)}
        return pandas.DataFrame(columns)[~self.failed[split]].reset_index(drop=True)

    def plot_roc(self, ax: Any = None, *, pos_label: Any = None) -> Any:
        """Draw the mean ROC curve, its spread over the splits, and the AUC.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; by default a new figure.
        pos_label : int, float, bool or str, default=None
            The positive class, taken against the rest. By default 1, which is then
            required to be one of two classes.

        Returns
        -------
        RocSpreadDisplay
        """
        return _plots.plot_roc([self], ax, pos_label, named=False)

    def plot_confusion_matrix(
        self, ax: Any = None, *, normalize: str | None = None
    ) -> Any:
        """Draw the confusion matrix of the test predictions.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; by default a new figure.
        normalize : {"true", "pred", "all"} or None, default=None
            Show shares of each true class, of each predicted class or of the total.
            With None, the counts add up to the tested rows: one that was tested several
            times is shared equally among its predictions.

        Returns
        -------
        sklearn.metrics.ConfusionMatrixDisplay
        """
        return _plots.plot_confusion_matrix(self, ax, normalize)

    def plot_confidence(self, ax: Any = None) -> Any:
        """Draw the model's predicted probabilities, by true class.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        ConfidenceDisplay
        """
        return _plots.plot_confidence(self, ax)

    def __repr__(self) -> str:
        words = {"refit": "refitted", "given": "as the predictions were given"}
        path = words.get(self.path, f"{self.path} shortcut")
        reason = f" ({self.path_reason})" if self.path_reason else ""
        lines = [
            f"Predictions of {self.name} on {self.plan.describe()}",
            f"  responses  {', '.join(self.responses) or 'none'}",
            f"  fits       {self.n_fits}, {path}{reason}",
        ]
        notes = (*self.plan.notes, *self.failure_notes())
        return "\n".join(lines + [f"  Note: {note}" for note in notes])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"

    # The rest serves this package, and is not promised to its users.

    @property
    def n_runs(self) -> int:
        """How often the model was run on these rows.

        :meta private:
        """
        return 1 + len(self.later_runs)

    def each_run(self) -> list["PredictionRecord"]:
        """A record for each run.

        :meta private:
        """
        if not self.later_runs:
            return [self]
        runs = zip(self.run_names, (self.responses, *self.later_runs), strict=True)
        return [
            self.replace(responses=responses, run_names=(name,), later_runs=())
            for name, responses in runs
        ]

    def with_runs(self, runs: Sequence["PredictionRecord"]) -> "PredictionRecord":
        """Undo `each_run`: join the records of this model's runs into one.

        :meta private:
        """
        if not self.run_names:
            return runs[0]
        later = tuple(run.responses for run in runs[1:])
        return runs[0].replace(run_names=self.run_names, later_runs=later)

    def require_one_run(self, purpose: str = "This question") -> None:
        """Refuse a model with several runs.

        :meta private:
        """
        if self.later_runs:
            raise ValueError(
                f"{purpose} is about one fitted model, but {self.name!r} has "
                f"{self.n_runs} runs. Keep the rows of one run in the table, or read "
                "each run as a model of its own, as in from_frame(frame, "
                "model=['model', 'seed'], ...)."
            )

    def predictions(self, on: str = "test") -> PredictionBatch:
        """One segment per split, of its "test" rows, its "train" rows, or "all".

        The entries of failed splits mean nothing.

        :meta private:
        """
        self.require_one_run()
        plan, n_samples = self.plan, self.data.n_samples
        if not self.all_rows:
            assert on == "test", "only a job with all_rows predicts other rows"
            return PredictionBatch(plan.test_rows, plan.offsets, self.responses)
        if on == "all":
            rows = np.tile(np.arange(n_samples), len(plan))
            return PredictionBatch(rows, self._offsets, self.responses)
        rows, sizes = plan.test_rows, plan.test_sizes
        if on == "train":
            rows = np.concatenate([plan.train(i) for i in range(len(plan))])
            sizes = plan.train_sizes
        positions = np.repeat(np.arange(len(plan)) * n_samples, sizes) + rows
        responses = {name: values[positions] for name, values in self.responses.items()}
        return PredictionBatch(rows, offsets_of(sizes), responses)

    def held_out(self) -> PredictionBatch:
        """The test predictions of the fits that did not fail.

        :meta private:
        """
        good = ~(self.failed | self.plan.tests_training_rows)
        return self.predictions() if good.all() else self.predictions().segments(good)

    def held_out_of_all_runs(self) -> PredictionBatch:
        """`held_out` with the segments of one run after another's, as for a plot.

        :meta private:
        """
        runs = [run.held_out() for run in self.each_run()]
        if len(runs) == 1:
            return runs[0]
        return PredictionBatch(
            np.tile(runs[0].rows, len(runs)),
            offsets_of(np.tile(np.diff(runs[0].offsets), len(runs))),
            {k: np.concatenate([r.responses[k] for r in runs]) for k in self.responses},
        )

    def replace(self, **changes: Any) -> "PredictionRecord":
        """A record with some arguments of the constructor changed.

        New splits or responses drop the training sample, which no longer matches them.

        :meta private:
        """
        if "responses" in changes and "later_runs" not in changes:
            self.require_one_run()
        if changes.keys() & {"plan", "responses"}:
            changes.setdefault("training_sample", None)
        arguments = inspect.signature(PredictionRecord).parameters
        return PredictionRecord(**{k: getattr(self, k) for k in arguments} | changes)

    def map_responses(
        self,
        change: Callable[[np.ndarray, dict[str, np.ndarray]], dict[str, np.ndarray]],
    ) -> "PredictionRecord":
        """A record with ``change(rows, responses)`` for all its stored predictions.

        :meta private:
        """
        if self.later_runs:
            return self.with_runs([r.map_responses(change) for r in self.each_run()])
        stored = self.predictions("all" if self.all_rows else "test")
        sample = self.training_sample
        if sample is not None:
            sample = replace(sample, responses=change(sample.rows, sample.responses))
        responses = change(stored.rows, stored.responses)
        return self.replace(responses=responses, training_sample=sample)

    def select_splits(self, splits: Any) -> "PredictionRecord":
        """Some splits, by position, mask or slice; a slice copies no prediction.

        :meta private:
        """
        if self.later_runs:
            return self.with_runs([r.select_splits(splits) for r in self.each_run()])
        chosen = np.arange(self.n_splits)[splits]
        entries: Any
        if isinstance(splits, slice) and splits.step is None:
            entries = slice(*self._offsets[[chosen[0], chosen[-1] + 1]])
        else:
            entries, _ = gather_segments(self._offsets, chosen)
        failed = np.flatnonzero(self.failed[chosen]).tolist()
        sample = self.training_sample
        return self.replace(
            plan=self.plan.subset(splits),
            training_sample=None if sample is None else sample.segments(chosen),
            responses={k: v[entries] for k, v in self.responses.items()},
            live_scores={k: v[chosen] for k, v in self.live_scores.items()},
            probed=self.probed and [self.probed[i] for i in chosen],
            errors={i: self.errors[chosen[i]] for i in failed},
            fit_times=self.fit_times[chosen],
        )

    def blocks(self) -> Iterator[tuple[slice, "PredictionRecord"]]:
        """Consecutive splits and their records, in blocks that need little memory.

        :meta private:
        """
        size = max(1, int(_BLOCK_ENTRIES * self.n_splits // self._offsets[-1]))
        if size >= self.n_splits:
            yield slice(None), self
            return
        for start in range(0, self.n_splits, size):
            splits = slice(start, start + size)
            yield splits, self.select_splits(splits)

    def split_scores(
        self, metric: Metric, on: str = "test", skip: np.ndarray | None = None
    ) -> np.ndarray:
        """One score per split; NaN where it failed or is marked in `skip`.

        :meta private:
        """
        if self.later_runs:
            return np.mean(
                [r.split_scores(metric, on, skip) for r in self.each_run()], 0
            )
        good = ~self.failed if skip is None else ~(self.failed | skip)
        scores = np.full(self.n_splits, np.nan)
        for recorded in (
            self.metrics if metric.requires_estimator and good.any() else ()
        ):
            if recorded.scorer is metric.scorer and recorded.params is metric.params:
                return np.where(good, self.live_scores[recorded.name, on], np.nan)
        for splits, block in self.blocks():
            if (kept := good[splits]).any():
                predictions = block.predictions(on)
                scores[splits][kept] = metric.score(
                    predictions if kept.all() else predictions.segments(kept)
                )
        return scores

    def pooled_scores(self, metric: Metric) -> np.ndarray:
        """One score per repetition, of the splits in it that did not fail.

        :meta private:
        """
        if self.later_runs:
            return np.mean([r.pooled_scores(metric) for r in self.each_run()], axis=0)
        plan, good = self.plan, ~self.failed
        require_poolable(plan, metric)
        repeat = np.unique(plan.repeat, return_inverse=True)[1]
        sizes = np.bincount(repeat, plan.test_sizes * good).astype(np.intp)
        scores = np.full(len(sizes), np.nan)
        if good.any():
            predictions = self.predictions()
            predictions = predictions if good.all() else predictions.segments(good)
            offsets = offsets_of(sizes[sizes > 0])
            scores[sizes > 0] = metric.score(replace(predictions, offsets=offsets))
        return scores

    def error_summaries(self) -> list[str]:
        """The type and first line of each failed split's error.

        :meta private:
        """
        pattern = re.compile(r"^  .*\n(\S.*)", re.MULTILINE)
        return [pattern.findall(text)[-1] for text in self.errors.values()]

    def failure_notes(self) -> tuple[str, ...]:
        """A result's note on the failed splits, if there are any.

        :meta private:
        """
        if not self.errors:
            return ()
        first = self.error_summaries()[0]
        if self.n_splits == 1:
            return (only_fit_failed(self._failed_fits(), first),)
        return (fits_failed(len(self.errors), self.n_splits, self.name, first),)

    def require_a_success(self) -> None:
        """Refuse a record whose fits all failed.

        :meta private:
        """
        if self.failed.all():
            raise ValueError(
                f"{self._failed_fits()} failed. The first error:\n\n{self.errors[0]}"
            )

    def _failed_fits(self) -> str:
        if self.plan.is_resubstitution:
            return f"The fit of {self.name} on all rows"
        if self.n_splits == 1:
            return f"The only fit of {self.name}"
        return f"All {self.n_splits:,} fits of {self.name}"

    def bind(self, scoring: Any, *, pos_label: Any = None) -> list[Metric]:
        """The metrics of `scoring` on this record, with its weights; or a refusal.

        :meta private:
        """
        params = {} if self.weights is None else {"sample_weight": self.weights}
        if self.data.item_scores is not None:
            return [mean_of_items(scoring, self.data, params)]
        routed = dict.fromkeys(name_scorers(scoring), params)
        model = self.estimator
        if model is None:
            model = Replay(self.data, None, self.responses)
        metrics = resolve_metrics(
            scoring, model, self.data, routed, pos_label=pos_label
        )
        return [self._available(metric) for metric in metrics]

    @property
    def _offsets(self) -> np.ndarray:
        return self.plan.entry_offsets(self.all_rows)

    @property
    def weights(self) -> np.ndarray | None:
        """The rows' weights in scoring.

        :meta private:
        """
        return self.metrics[0].weights if self.metrics else self.data.sample_weight

    def _available(self, metric: Metric) -> Metric:
        """The metric in a form that this record can give, or a refusal."""
        for recorded in self.metrics:
            if recorded.scorer == metric.scorer and recorded.sign == metric.sign:
                return replace(recorded, name=metric.name)
        missing = [name for name in metric.responses if name not in self.responses]
        if self.failed.all() or (metric.responses and not missing):
            return metric
        if missing and self.estimator is None:
            held = " and ".join(_RESPONSE_WORDS[name] for name in self.responses)
            raise ValueError(
                f"{metric.name!r} needs {_RESPONSE_WORDS[missing[0]]} ({missing[0]}), "
                f"but {self.name!r} has only {held}. Choose another metric, or a model "
                "or predictions that have them."
            )
        raise ValueError(
            f"{metric.name!r} needs {missing[0] if missing else 'the fitted model'}, "
            f"which the record of {self.name!r} does not hold. evaluate keeps every "
            "response of a model, for any metric afterwards. A scorer that reads the "
            "fitted model must be in an evaluator's scoring= beforehand."
        )


def require_poolable(plan: Plan, metric: Metric) -> None:
    """Refuse to score predictions of different fits together where that is unsound."""
    metric.require_replay("Pooling the predictions of several splits")
    is_one_out = plan.design.one_row_out if plan.source else plan.test_sizes.max() == 1
    if metric.ranks_rows and is_one_out:
        raise ValueError(
            f"{metric.name} cannot be estimated by leave-one-out: one row has no "
            "ranking, and pooling the scores of different fits is biased (a model that "
            "knows only the class shares gets an AUC of 0). Use stratified k-fold, as "
            "in ErrorEstimator(method='cv')."
        )
