"""Tests that need no fit: on tables of scores, and on predictions for one test set."""

import math
from functools import partial
from itertools import product

import numpy as np

from sklearn_evalkit import rank_models, stats

from ..cell import ALPHA, Cell, rejects, tally
from ..tables import by_method, distinct, span, where

OMNIBUS_TESTS = ["friedman", "iman_davenport", "aligned_ranks", "quade"]
POSTHOC_TESTS = [
    *("wilcoxon_holm", "nemenyi", "bonferroni", "holm", "hochberg", "hommel"),
    *("shaffer", "bergmann_hommel", "conover"),
]


def _rejects(test, *arguments, **options):
    return lambda: rejects(test(*arguments, **options).pvalue)


def _any_pair(scores, **options):
    pvalues = stats.posthoc_pvalues(scores, **options)
    return rejects(np.nanmin(pvalues))


def _first_pair(scores, method):
    return rejects(stats.posthoc_pvalues(scores, method=method)[0, 1])


def _table_of_equals(rng, n_rows, n_models):
    """Data sets that differ in difficulty and in spread; models that do not differ."""
    level = rng.uniform(0.6, 0.9, (n_rows, 1))
    spread = 0.02 * rng.lognormal(0, 0.5, (n_rows, 1))
    return level + spread * rng.standard_normal((n_rows, n_models))


def omnibus_tests(*, n_rows, n_models, n_datasets, seed):
    """Skillings-Mack's table lacks one cell in each fifth row."""

    def trial(rng):
        scores = _table_of_equals(rng, n_rows, n_models)
        # The omnibus test does not depend on the post-hoc one, so a quick one is named.
        options = {"greater_is_better": True, "posthoc": "holm"}
        yield "omnibus", "auto", _rejects(rank_models, scores, **options)
        for name in OMNIBUS_TESTS:
            yield "omnibus", name, _rejects(getattr(stats, f"{name}_test"), scores)
        holed, rows = scores.copy(), np.arange(0, n_rows, 5)
        holed[rows, rng.integers(n_models, size=len(rows))] = np.nan
        yield "omnibus", "skillings_mack", _rejects(stats.skillings_mack_test, holed)

    return tally(trial, n_datasets, seed)


def posthoc_tests(*, n_rows, n_models, n_datasets, seed):
    """How often any equal pair is called different, with no omnibus test before.

    Either all models are equal, or only two, with the others far from them and from
    one another.
    """
    gaps = np.maximum(np.arange(n_models) - 1, 0)

    def trial(rng):
        scores = _table_of_equals(rng, n_rows, n_models)
        for name in ("wilcoxon_holm", "nemenyi", "holm", "conover"):
            yield "one pair", name, partial(_first_pair, scores - gaps, name)
        any_pair = partial(_any_pair, scores)
        for name in POSTHOC_TESTS:
            yield "posthoc", name, partial(any_pair, method=name)
        for ranks in ("aligned_ranks", "quade"):
            yield (
                "posthoc",
                f"holm:{ranks}",
                partial(any_pair, method="holm", ranks=ranks),
            )

    return tally(trial, n_datasets, seed)


def two_sample_tests(*, n_rows, n_datasets, seed):
    """Two equal models: on `n_rows` data sets, and on a test set ten times as long."""

    def sure_of_a_winner(a, b, rng):
        test = stats.bayesian_signed_rank_test(
            a, b, rope=0, n_draws=1000, random_state=rng
        )
        return {"type_i_error": max(test.a_better, test.b_better) >= 1 - ALPHA / 2}

    def trial(rng):
        a, b = _table_of_equals(rng, n_rows, 2).T
        for name in ("paired_ttest", "wilcoxon_test", "sign_test"):
            yield "pairs", name, _rejects(getattr(stats, name), a, b)
        yield "pairs", "bayesian_signed_rank_test", partial(sure_of_a_winner, a, b, rng)
        for name in ("unpaired_ttest", "mann_whitney_test"):
            samples = rng.standard_normal((2, n_rows))
            yield "samples", name, _rejects(getattr(stats, name), *samples)

        n_test = 10 * n_rows
        y = rng.integers(2, size=n_test)
        noise = rng.standard_normal(n_test) + rng.standard_normal((3, n_test))
        scores = 2 * y - 1 + noise / math.sqrt(2)
        labels = (scores > 0).astype(int)
        n_correct = (labels[:2] == y).sum(axis=1).tolist()
        for name, arguments, options in [
            ("mcnemar_test", (y, *labels[:2]), {}),
            ("delong_test", (y, *scores[:2]), {}),
            ("cochran_q_test", (y, labels), {}),
            ("proportions_test", n_correct, {"n_test": n_test}),
        ]:
            yield (
                "test set",
                name,
                _rejects(getattr(stats, name), *arguments, **options),
            )

    return tally(trial, n_datasets, seed)


def _cells():
    for n_rows, n_models in product((3, 5, 10, 30), (3, 5, 10)):
        name, shape = f"{n_rows}x{n_models}", {"n_rows": n_rows, "n_models": n_models}
        label = f"{n_models} models on {n_rows} data sets"
        yield Cell(f"ranks/{name}-omnibus", omnibus_tests, 2000, shape, label=label)
        if n_rows >= 10:
            yield Cell(f"ranks/{name}-posthoc", posthoc_tests, 1000, shape)
    for n_rows in (5, 10, 30):
        settings = {"n_rows": n_rows}
        yield Cell(f"arrays/{n_rows}", two_sample_tests, 1000, settings)


CELLS = list(_cells())


def tables(rows):
    for title, found in [
        ("Omnibus tests", where(rows, metric="omnibus")),
        ("Post-hoc tests, any pair", where(rows, metric="posthoc")),
        (
            "Post-hoc tests, two equal models among unequal ones",
            where(rows, metric="one pair"),
        ),
        ("Other tests on arrays", where(rows, study="arrays")),
    ]:
        counts = distinct(found, "n_rows")
        yield by_method(
            f"{title}: Type I error, in percent",
            [f"N = {n}" for n in counts],
            found,
            lambda own, counts=counts: [
                span(where(own, n_rows=n), "type_i_error") for n in counts
            ],
        )
