"""One metric in each subgroup, and each subgroup's gap from the others."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._notes import Note, as_note, gather_notes
from .._notes import subgroups as say
from .._predictions import Metric, require_poolable
from .._predictions._holder import Predictions
from .._uncertainty import Estimate, independent_units, with_estimand
from .._utils._arrays import distinct
from .._utils._validation import check_fraction
from ..stats import adjust_pvalues
from ..stats._samples import check_size
from ._centres import pool
from ._gaps import gap_between, gap_pvalue
from ._score_of_rows import Scored, score_rows, undefined
from ._subgroup_columns import SubgroupColumn, find_references, read_columns
from ._subgroups_result import FEWEST_CENTRES, SubgroupResult
from ._subset import on_rows

# Beyond this many subgroups, those under a tenth of the rows take the uncertainty of
# all the rows for that of the others. It changes a gap's variance by about 1% at most.
_MANY = 10


@dataclass(frozen=True, eq=False, repr=False)
class _Question:
    """What is to be scored: `runs` holds the model, and then any to subtract."""

    runs: Predictions
    scoring: Any
    estimand: str

    @cached_property
    def metric(self) -> Metric:
        metric = self.runs.metric(self.runs.models[0], self.scoring)
        return with_estimand(metric, self.estimand)

    @cached_property
    def is_tested(self) -> np.ndarray:
        plan, records = self.runs.plan, self.runs.records.values()
        failed = np.any([record.failed for record in records], axis=0)
        rows = plan.test_rows[~failed[plan.split_of_row]]
        return np.bincount(rows, minlength=plan.n_samples) > 0

    def score(
        self, kept: np.ndarray | None, keep_groups: bool, with_interval: bool = True
    ) -> Scored:
        """The score of some rows; with None, the evaluation's own estimate."""
        runs = self.runs
        if kept is not None:
            if not (kept & self.is_tested).any():
                return undefined(self.metric, "no row was tested")
            features = self.metric.requires_estimator
            runs = on_rows(runs, kept, keep_groups=keep_groups, keep_features=features)
        estimand = self.estimand if keep_groups else "auto"
        try:
            models = [
                (record, with_estimand(runs.metric(name, self.scoring), estimand))
                for name, record in runs.records.items()
            ]
        except ValueError:  # all the rows could be scored, so these lack something
            is_one_class = runs.data.codes is not None and not np.ptp(runs.data.codes)
            reason = "there is one class only" if is_one_class else "the scorer fails"
            return undefined(self.metric, reason)
        scored = score_rows(models, runs.seed, with_interval=with_interval)
        return scored if kept is None else replace(scored, rows=np.flatnonzero(kept))


class _Division:
    """The subgroups of one column, with their scores and gaps."""

    def __init__(
        self, asked: _Question, column: SubgroupColumn, reference: int | None
    ) -> None:
        self.asked, self.column, self.reference = asked, column, reference
        runs, codes, n_levels = asked.runs, column.codes, len(column.values)
        self.sizes = np.bincount(codes[asked.is_tested], minlength=n_levels)
        self.units = independent_units(runs.plan, runs.data)
        self.n_shared, self.are_groups = 0, False
        if self.units.noun != "row":
            pairs = (self.units.of_row.astype(np.int64) * n_levels + codes)[
                asked.is_tested
            ]
            self.spans = np.bincount(distinct(pairs) // n_levels)
            self.n_shared = int(np.count_nonzero(self.spans > 1))
            # Within one centre, its rows are the independent units.
            is_one_each = self.spans.sum() == np.count_nonzero(self.sizes)
            self.are_groups = bool(is_one_each) and not (
                runs.plan.design.ordered or self.n_shared
            )
        self.scores = [self._score(codes == code) for code in range(n_levels)]
        self.gaps = self._find_gaps()
        if column.name is not None:  # a scan pools nothing, so the predictions can go
            self.scores = [Scored(one.inferred) for one in self.scores]
            vars(self).pop("_whole", None)

    def _find_gaps(self) -> list[tuple[Estimate, float]]:
        """Each subgroup's gap, with its p-value before any adjustment."""
        gaps = []
        for code, own in enumerate(self.scores):
            if not own.sides or self.asked.metric.grows_with_rows:
                gaps.append((Estimate(), np.nan))
            elif code == self.reference:
                gaps.append((Estimate(estimate=0.0), np.nan))
            else:
                other, value = self._other(code)
                units = self.units.of_row if self.n_shared else None
                gap = gap_between(own, other, value, units)
                gaps.append((gap, gap_pvalue(gap, own, other)))
        return gaps

    @cached_property
    def pair(self) -> list[int]:
        """The only two subgroups that were tested, whose gaps are one and the same."""
        tested = np.flatnonzero(self.sizes).tolist()
        return tested if len(tested) == 2 and self.reference is None else []

    def _score(self, kept: np.ndarray, with_interval: bool = True) -> Scored:
        return self.asked.score(kept, not self.are_groups, with_interval)

    def _other(self, code: int) -> tuple[Scored, float]:
        """What gives the uncertainty of the other side of a gap, and its score."""
        other = None
        if self.reference is not None:
            other = self.scores[self.reference]
        elif self.pair:
            other = self.scores[sum(self.pair) - code]
        elif len(self.sizes) <= _MANY or _MANY * self.sizes[code] >= self.sizes.sum():
            other = self._score(self.column.codes != code)
        if other is not None:
            return other, other.inferred.estimate
        if self._means_without is not None:
            value = float(self._means_without[code])
        else:
            value = self._score(self.column.codes != code, False).inferred.estimate
        return self._whole, value

    @cached_property
    def _whole(self) -> Scored:
        return self._score(np.ones(len(self.column.codes), dtype=bool))

    @cached_property
    def _means_without(self) -> np.ndarray | None:
        """For a mean over the rows, its value without each subgroup, in one pass."""
        asked = self.asked
        if not asked.metric.pointwise or asked.estimand == "groups":
            return None
        parts, plan = self._whole.contributions, asked.runs.plan
        if parts is None or len(parts.rows) < len(plan.test_rows):
            return None
        codes, n_levels = self.column.codes[parts.rows], len(self.sizes)
        totals = np.bincount(codes, parts.weights * parts.values, n_levels)
        rest = 1 - np.bincount(codes, parts.weights, n_levels)
        return (totals.sum() - totals) / np.where(rest > 1e-12, rest, np.nan)


def by(
    runs: Predictions,
    subgroups: Any,
    scoring: Any,
    *,
    model: str | None,
    against: str | None,
    reference: Any,
    margin: float | None,
    estimand: str,
    confidence_level: float,
) -> SubgroupResult:
    level = check_fraction("confidence_level", confidence_level)
    if margin is not None:
        check_size("margin", margin)
    asked = _ask(runs, model, against, scoring, estimand)
    runs, metric, columns = asked.runs, asked.metric, read_columns(runs, subgroups)
    references = find_references(columns, reference)
    divisions = [
        _Division(asked, column, own)
        for column, own in zip(columns, references, strict=True)
    ]
    levels = [level for column in columns for level in column.levels]
    named = [
        c.levels[k] for c, k in zip(columns, references, strict=True) if k is not None
    ]
    scores = [one for division in divisions for one in division.scores]
    gaps, pvalues = _adjusted_gaps(divisions)
    overall = asked.score(None, keep_groups=True).inferred
    table: dict[str, Any] = {
        "estimates": np.array([one.inferred.estimate for one in scores]),
        "confidence_intervals": _intervals([one.inferred for one in scores], level),
        "gaps": np.array([gap.estimate for gap in gaps]),
        "gap_intervals": _intervals(gaps, level),
        "gap_pvalues": pvalues,
        "n_samples": np.concatenate([division.sizes for division in divisions]),
        "n_events": _count_events(asked, columns),
        "equivalent": None,
        "in_pool": np.zeros(len(levels), dtype=bool),
    }
    if margin is not None:
        # Two one-sided tests, as in Evaluation.compare.
        table["equivalent"] = np.array(
            [
                own in named or _is_within(gap, margin, level)
                for own, gap in zip(levels, gaps, strict=True)
            ]
        )
    own_notes = [[*map(_as_info, one.inferred.notes)] for one in scores]
    notes = [*overall.notes, *runs.notes, *_cautions(asked)]
    first, order = divisions[0], np.arange(len(levels))
    if first.are_groups:  # the question is about each centre, however few there are
        notes[: len(overall.notes)] = map(_as_info, overall.notes)
    pooling: dict[str, Any] = {"scale": metric.scale}
    if first.column.name is not None:
        order = _worst_first(table, metric, against, reference)
        table = {k: None if v is None else v[order] for k, v in table.items()}
    elif not first.n_shared:
        pooling |= pool(scores, metric, level)
        table["in_pool"] = pooling.pop("in_pool")
        for own, one, is_pooled in zip(
            own_notes, scores, table["in_pool"], strict=True
        ):
            if one.sides and not is_pooled and len(levels) >= FEWEST_CENTRES:
                own.append(say.left_out_of_the_pool())
    elif len(levels) >= FEWEST_CENTRES:
        counts = first.n_shared, int(np.count_nonzero(first.spans))
        notes.append(say.subgroups_share_units(*counts, first.units.noun))
    names = [
        repr(value) if column.name is None else f"{column.name} {value!r}"
        for column in columns
        for value in column.values
    ]
    notes += gather_notes(dict(zip(names, own_notes, strict=True)))
    return SubgroupResult(
        **metric.result_fields,
        model=runs.models[0],
        against=against,
        levels=tuple(levels[index] for index in order),
        **table,
        overall=overall.estimate,
        overall_interval=overall.interval(level),
        reference=reference,
        margin=margin,
        **pooling,
        confidence_level=level,
        description=_describe(runs, metric, first.are_groups),
        about=runs.about,
        notes=tuple(notes),
        _references=tuple(named),
        _is_scan=first.column.name is not None,
    )


def _ask(
    runs: Predictions,
    model: str | None,
    against: str | None,
    scoring: Any,
    estimand: str,
) -> _Question:
    names = [] if against is None else [runs.record(against).name]
    if model is None and len(runs.models) == 2 and names:
        (model,) = set(runs.models) - {against}
    names.insert(0, runs.pick(model))
    if names[0] == against:
        raise ValueError(f"model and against are both {against!r}. Name two models.")
    for name in names:
        runs.records[name].require_a_success()
        require_poolable(runs.plan, runs.metric(name, scoring))
    if runs.plan.is_resubstitution:
        raise runs.plan.refusal("by needs held-out predictions", "Pass another cv.")
    records = {name: runs.records[name] for name in names}
    return _Question(replace(runs, records=records, full={}), scoring, estimand)


def _adjusted_gaps(divisions: list[_Division]) -> tuple[list[Estimate], np.ndarray]:
    """All the gaps, with Holm's adjustment over the distinct tests among them."""
    gaps: list[Estimate] = []
    raw: list[float] = []
    same_as: list[int] = []
    for division in divisions:
        for code, (gap, pvalue) in enumerate(division.gaps):
            first = division.pair[0] if code in division.pair else code
            same_as.append(len(gaps) - code + first)
            gaps.append(gap)
            raw.append(pvalue if first == code else np.nan)
    pvalues = np.array(raw)
    if (is_test := ~np.isnan(pvalues)).any():
        pvalues[is_test] = adjust_pvalues(pvalues[is_test], method="holm")
    return gaps, pvalues[same_as]


def _intervals(inferred: list[Estimate], level: float) -> np.ndarray:
    return np.array([one.interval(level) or (np.nan, np.nan) for one in inferred])


def _is_within(gap: Estimate, margin: float, level: float) -> bool:
    below, above = gap.interval(level, "greater"), gap.interval(level, "less")
    if below is None or above is None:
        return False
    return -margin < below.low and above.high < margin


def _worst_first(
    table: dict[str, Any], metric: Metric, against: str | None, reference: Any
) -> np.ndarray:
    if metric.target is not None:
        estimates = table["estimates"]
        signed = -estimates if against is not None else metric.signed_score(estimates)
    else:
        # Gaps from different references cannot be compared.
        has_gaps = reference is None and not metric.grows_with_rows
        signed = metric.sign * table["gaps" if has_gaps else "estimates"]
    return np.argsort(signed, kind="stable")  # NaN comes last


def _count_events(asked: _Question, columns: list[SubgroupColumn]) -> np.ndarray | None:
    """The tested rows of the positive class, if one is named or customary."""
    data, metric = asked.runs.data, asked.metric
    labels = [] if data.classes is None else data.classes.tolist()
    event = None if metric.ranks_rows else metric.pos_label
    event = data.pos_label if event is None else event
    if event is None and labels not in ([0, 1], [-1, 1]):
        return None
    rows = asked.is_tested & (
        data.targets == labels.index(1 if event is None else event)
    )
    return np.concatenate(
        [np.bincount(c.codes[rows], minlength=len(c.values)) for c in columns]
    )


def _cautions(asked: _Question) -> list[str]:
    metric, record = asked.metric, asked.runs.records[asked.runs.models[0]]
    notes: list[str] = [say.total_has_no_gaps(metric.name)] * metric.grows_with_rows
    caution = metric.caution(record.each_run()[0].held_out())
    return [*notes, as_note(caution).changed(severity="warning")] if caution else notes


def _as_info(note: str) -> Note:
    """A scan meets small subgroups as a matter of course, so none of them warns."""
    return as_note(note).changed(severity="info")


def _describe(runs: Predictions, metric: Metric, are_groups: bool) -> str:
    plan = runs.plan
    if runs.on_one_test_set:
        return "one test set"
    if are_groups and plan.leaves_one_unit_out(runs.data):
        return "each subgroup left out in turn (internal-external validation)"
    if plan.design.resamples:
        return f"out-of-bag predictions of {plan.describe()}"
    return plan.describe() + ", pooled within each subgroup" * (not metric.pointwise)
