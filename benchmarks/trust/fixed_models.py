"""Test sets with the predictions of fixed models, and those models' true scores.

Each population gives y and three models' predictions: a and b are equally good, though
not exchangeable, and "worse" is worse than a by every metric.
"""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
from scipy.special import expit, ndtri
from sklearn import metrics

from sklearn_evalkit import Evaluation

_TRUTH_ROWS = 1_000_000


def binormal(rng, groups, *, prevalence, aucs=(0.9, 0.82), correlation=0.5):
    """Risks from normal scores. With equal classes, a and b favour opposite ones."""
    n_rows, n_groups = len(groups), groups[-1] + 1
    shares, skill = np.full(n_groups, prevalence), np.ones((3, n_groups))
    if n_groups < n_rows:  # each group has its own prevalence, and suits each model
        shares = rng.beta(4 * prevalence, 4 * (1 - prevalence), n_groups)
        skill += 0.4 * rng.standard_normal((3, n_groups))
    y = (rng.random(n_rows) < shares[groups]) * 1
    noise = correlation**0.5 * rng.standard_normal(n_rows)
    noise = noise + (1 - correlation) ** 0.5 * rng.standard_normal((3, n_rows))
    distance = 2**0.5 * ndtri([[aucs[0]], [aucs[0]], [aucs[1]]])
    lean = np.array([[0.4], [-0.4], [0]]) * (prevalence == 0.5)
    scores = distance * skill[:, groups] * (y - 0.5) + noise + lean
    return y, expit(distance * scores + np.log(prevalence / (1 - prevalence)) / 2)


def few_disagreements(rng, groups, *, prevalence, error=0.055, extra=0.045):
    """Labels that differ on 1% of the rows; the worse model errs on `extra` more."""
    y, u = (rng.random(len(groups)) < prevalence) * 1, rng.random(len(groups))
    shared = u < error - 0.005
    wrong = [shared | (u > 0.995), u < error, u < error + extra]
    return y, y ^ np.array(wrong)


def weak_against_dummy(rng, groups, *, prevalence=0.2):
    """Models that seldom predict the rare class; the worse one never does."""
    y = (rng.random(len(groups)) < prevalence) * 1
    labels = rng.random((3, len(y))) < np.where(y, 0.08, 0.008)
    return y, labels * np.array([[1], [1], [0]])


def many_classes(rng, groups, *, n_classes, decay=1.2):
    """Class shares that fall as a power; rare classes are harder. A group has one."""
    shares = 1 / np.arange(1, n_classes + 1) ** decay
    shares /= shares.sum()
    n_rows, n_groups = len(groups), groups[-1] + 1
    y = rng.choice(n_classes, n_groups, p=shares)[groups]
    luck = rng.standard_normal(n_groups)[groups] + rng.standard_normal((3, n_rows))
    known = np.linspace(0.92, 0.5, n_classes)[y] * np.array([[1], [1], [0.85]])
    guesses = rng.choice(n_classes, (3, n_rows), p=shares)
    return y, np.where(luck / 2**0.5 < ndtri(known), y, guesses)


def regression(rng, groups, *, shared=0.0, skewed=False):
    """Errors of unit variance, of which a share is common to the models."""
    n_rows = len(groups)
    errors = rng.standard_normal((4, n_rows))
    if skewed:
        errors = (np.exp(0.5 * errors) - np.exp(0.125)) / 0.604
    scales = (1 - shared) ** 0.5 * np.array([[1], [1], [1.3]])
    y = 2 * rng.standard_normal(n_rows)
    return y, y + shared**0.5 * errors[0] + scales * errors[1:]


def _on_labels(function, **options):
    def score(y, predicted):
        labels = predicted >= 0.5 if predicted.dtype.kind == "f" else predicted
        return function(y, labels * 1, **options)

    return score


_REFERENCE = {
    "error": _on_labels(metrics.zero_one_loss),
    "sensitivity": _on_labels(metrics.recall_score),
    "balanced_accuracy": _on_labels(metrics.balanced_accuracy_score),
    "f1": _on_labels(metrics.f1_score),
    "macro_f": _on_labels(metrics.f1_score, average="macro"),
    "matthews_corrcoef": _on_labels(metrics.matthews_corrcoef),
    "roc_auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "brier": metrics.brier_score_loss,
    "log_loss": metrics.log_loss,
    "mse": metrics.mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "r2": metrics.r2_score,
}


@dataclass(frozen=True, eq=False)
class Setting:
    """Test sets whose groups have these `sizes`; groups of one are independent rows."""

    label: str
    population: object
    sizes: list
    metrics: tuple
    options: dict = field(default_factory=dict)
    weighted: bool = False

    def __repr__(self):
        return (
            f"{self.population.__name__}({self.options}), {sum(self.sizes)} rows in "
            f"{len(self.sizes)} groups, {self.metrics}, weighted={self.weighted}"
        )

    def draw(self, rng):
        """An evaluation of a, b and worse; None if a single class was drawn."""
        groups = np.repeat(np.arange(len(self.sizes)), self.sizes)
        y, predictions = self.population(rng, groups, **self.options)
        if np.ptp(y) == 0:
            return None
        classes = self.options.get("n_classes")
        return Evaluation.from_predictions(
            y,
            dict(zip(("a", "b", "worse"), predictions, strict=True)),
            groups=groups if max(self.sizes) > 1 else None,
            sample_weight=rng.lognormal(size=len(y)) if self.weighted else None,
            random_state=rng,
            **(
                {"response": "labels", "classes": np.arange(classes)} if classes else {}
            ),
        )


@cache
def true_scores(setting):
    """{metric: (a's score, the worse model's)}, by scikit-learn on a million rows."""
    sizes = np.tile(setting.sizes, _TRUTH_ROWS // sum(setting.sizes))
    groups = np.repeat(np.arange(len(sizes)), sizes)
    y, (a, _, worse) = setting.population(
        np.random.default_rng(0), groups, **setting.options
    )
    return {m: (_REFERENCE[m](y, a), _REFERENCE[m](y, worse)) for m in setting.metrics}


def _unequal(n_groups):
    """Lognormal sizes, whose effective number is under half of `n_groups`."""
    sizes = np.exp(1 + 1.2 * ndtri((np.arange(n_groups) + 0.5) / n_groups))
    return np.ceil(sizes).astype(int).tolist()


_RISKS = "error", "macro_f", "roc_auc", "brier"
_RARE = "balanced_accuracy", "f1", "roc_auc", "average_precision"
_LABELS = "error", "sensitivity", "balanced_accuracy", "f1"
_CLASSES, _VALUES = ("macro_f", "balanced_accuracy"), ("mse", "mae", "r2")
_EVEN = {"prevalence": 0.5}

# The rules were chosen on these.
TUNING = [
    Setting("40 rows", binormal, [1] * 40, _RISKS, _EVEN),
    Setting("100 rows, 6% positive", binormal, [1] * 100, _RARE, {"prevalence": 0.06}),
    Setting(
        "AUCs of 0.97 and 0.93",
        binormal,
        [1] * 250,
        ("roc_auc", "average_precision", "log_loss", "matthews_corrcoef"),
        {"prevalence": 0.06, "aucs": (0.97, 0.93), "correlation": 0.7},
    ),
    Setting("few disagree", few_disagreements, [1] * 150, _LABELS, {"prevalence": 0.2}),
    Setting(
        "dummy", weak_against_dummy, [1] * 150, (*_LABELS[2:], "matthews_corrcoef")
    ),
    Setting("15 classes", many_classes, [1] * 150, _CLASSES, {"n_classes": 15}),
    Setting("4 classes, groups", many_classes, [6] * 25, _CLASSES, {"n_classes": 4}),
    Setting("10 groups", binormal, [10] * 10, _RISKS, {"prevalence": 0.3}),
    Setting(
        "weak, 5% positive",
        binormal,
        [1] * 100,
        ("roc_auc", "balanced_accuracy"),
        {"prevalence": 0.05, "aucs": (0.75, 0.6), "correlation": 0},
    ),
    Setting(
        "regression", regression, [1] * 50, _VALUES, {"shared": 0.8, "skewed": True}
    ),
]
# These were fixed before the rules, and are reported.
SETTINGS = [
    Setting("30 rows", binormal, [1] * 30, _RISKS, _EVEN),
    Setting("200 rows", binormal, [1] * 200, _RISKS, _EVEN),
    Setting("60 weighted rows", binormal, [1] * 60, _RISKS, _EVEN, weighted=True),
    Setting("150 rows, 7% positive", binormal, [1] * 150, _RARE, {"prevalence": 0.07}),
    Setting(
        "AUCs of 0.98 and 0.95, 15 positives",
        binormal,
        [1] * 300,
        ("roc_auc", "average_precision", "log_loss"),
        {"prevalence": 0.05, "aucs": (0.98, 0.95), "correlation": 0.7},
    ),
    Setting(
        "Labels that seldom differ, 30 positives",
        few_disagreements,
        [1] * 200,
        _LABELS,
        {"prevalence": 0.15},
    ),
    Setting(
        "A weak model and a dummy",
        weak_against_dummy,
        [1] * 200,
        ("balanced_accuracy", "f1", "matthews_corrcoef"),
    ),
    Setting(
        "20 classes, 200 rows", many_classes, [1] * 200, _CLASSES, {"n_classes": 20}
    ),
    Setting(
        "5 classes, 40 groups of one class",
        many_classes,
        [5] * 40,
        ("error", *_CLASSES),
        {"n_classes": 5},
    ),
    Setting("8 groups of 12", binormal, [12] * 8, _RISKS, _EVEN),
    Setting("30 unequal groups", binormal, _unequal(30), _RISKS, _EVEN),
    Setting("Regression, 30 rows", regression, [1] * 30, _VALUES),
    Setting(
        "Similar regressors, skewed errors, 100 rows",
        regression,
        [1] * 100,
        _VALUES,
        {"shared": 0.9, "skewed": True},
    ),
]
