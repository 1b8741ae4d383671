"""Fixed models on one test set: the default interval of a score and of a gap."""

import re
from functools import partial

from ..cell import Cell, covers, rejects, tally
from ..fixed_models import SETTINGS, TUNING, true_scores
from ..tables import distinct, span, table, where

N_DATASETS = 600
_PERMUTED = ("30 rows", "8 groups of 12")


def judge_gap(runs, better, worse, metric, gap):
    """The figures of worse - better, whose true value `gap` is also the margin."""
    result = runs.compare(worse, better, metric, margin=abs(gap))
    figures = covers(result.confidence_interval, gap)
    low, high = result.confidence_interval or (gap, gap)
    near, far = (low, high) if gap > 0 else (-high, -low)
    return figures | {
        "overstated": near > abs(gap),
        "understated": far < abs(gap),
        "false_non_inferiority": result.non_inferior,
        "power": result.winner == "b",
    }


def fixed_models(*, setting, label, n_datasets, seed):
    truths = true_scores(setting)

    def interval(runs, metric):
        found = runs.estimate(metric, model="a").confidence_interval
        return covers(found, truths[metric][0])

    def test(runs, metric, method="auto"):
        return rejects(runs.compare("a", "b", metric, method=method).pvalue)

    def trial(rng):
        if (runs := setting.draw(rng)) is None:
            return
        for metric, (score, worse) in truths.items():
            yield metric, "auto interval", partial(interval, runs, metric)
            yield metric, "auto", partial(test, runs, metric)
            gap = partial(judge_gap, runs, "a", "worse", metric, worse - score)
            yield metric, "auto difference", gap

    return tally(trial, n_datasets, seed)


def _cell(setting, tuning):
    name = "-".join(re.findall(r"\w+", setting.label.lower()))
    settings = {"setting": setting, "label": setting.label}
    return Cell(f"one_test_set/{name}", fixed_models, N_DATASETS, settings, tuning)


CELLS = [_cell(s, False) for s in SETTINGS] + [_cell(s, True) for s in TUNING]

GAP_COLUMNS = {
    "Coverage of the gap": "coverage",
    "Gap overstated": "overstated",
    "Gap understated": "understated",
    "False non-inferiority": "false_non_inferiority",
}


def tables(rows):
    def line(label):
        own = partial(where, rows, label=label)
        gaps = own(method="auto difference")
        return [
            label,
            span(own(method="auto interval"), "coverage"),
            span(own(method="auto"), "type_i_error"),
            *(span(gaps, figure) for figure in GAP_COLUMNS.values()),
        ]

    yield table(
        f"The defaults on {N_DATASETS} test sets, in percent; ranges are over metrics",
        ["Test set", "Coverage of one score", "Type I error", *GAP_COLUMNS],
        map(line, distinct(rows, "label")),
    )
