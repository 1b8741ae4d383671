"""The settings in which the default tests and intervals are measured.

The rules were chosen on `TUNING`. `REPORT` was fixed before its results were seen, and
is what the manual shows: change a rule only on evidence from the first list.
"""

from dataclasses import dataclass, field, replace

from .populations import (
    Classes,
    Curved,
    Linear,
    Nested,
    Published,
    Real,
    SeveralClasses,
    Sites,
    Skewed,
    Sparse,
)

LOSSES = ("error", "brier")
RATIOS = ("error", "ppv", "f1")
RARE = ("error", "ber", "f1")
RANKS = ("error", "log_loss", "roc_auc")
TABLES = ("error", "macro_f", "kappa")
SQUARES = ("mse", "r2")


@dataclass(frozen=True)
class Setting:
    """Two models on a population. Without a `rival`, the learner meets itself.

    `plan` is "<folds>x<repeats>", "default", "loo", "bootstrap" or a number of
    holdouts, such as "1holdout". The models are equally good by symmetry, unless they
    are `unequal`; a learner that is `alone` has no rival. `also_given` adds the rule
    for given predictions, and `also_once` the rule on the first five fits.
    """

    learner: str
    n_samples: int
    population: object
    metrics: tuple[str, ...] = LOSSES
    plan: str = "10x10"
    rival: str | None = None
    unequal: bool = False
    alone: bool = False
    also_given: bool = False
    also_once: bool = False
    label: str = field(default="", repr=False)

    @property
    def is_of_one_fit(self):
        """Whether intervals aim at one fitted model's score, and not at its mean."""
        return self.plan in ("bootstrap", "1holdout")


def _mirrored(learner, share, n_samples, n_features, distance, **more):
    """Equally good models that trade sensitivity for specificity."""
    population = Classes(n_features, distance, shared=True)
    rival = f"{learner}:{1 - share:.2g}"
    return Setting(f"{learner}:{share}", n_samples, population, rival=rival, **more)


def _favouring(share, n_classes, n_samples, distance, **more):
    """Equally good LDAs, whose priors give the first class or the second this share."""
    priors = [share] + [(1 - share) / (n_classes - 1)] * (n_classes - 1)
    a, b = (
        "lda:" + ",".join(f"{prior:.4g}" for prior in own)
        for own in (priors, [priors[-1], *priors[:-1]])
    )
    population = SeveralClasses((1,) * n_classes, distance, shared=True)
    return Setting(a, n_samples, population, TABLES, rival=b, **more)


def _grouped(sizes, plan, *, learner=None, metrics=None, rival=None, **more):
    sites = Sites(tuple(sizes), **more)
    has_classes = sites.classes or bool(sites.cuts)
    learner = learner or ("lda" if has_classes else "ridge")
    metrics = metrics or (("error", "roc_auc") if has_classes else ("mse",))
    return Setting(learner, sum(sizes), sites, metrics, plan, rival, bool(rival))


def _against(learner, rival, n_samples, population, metrics, **more):
    """Models that are not equally good."""
    return Setting(
        learner, n_samples, population, metrics, rival=rival, unequal=True, **more
    )


def _labelled(*lines, **changes):
    """{name: setting} from lines of a name, a label and a setting."""
    return {
        name: replace(setting, label=label, **changes) for name, label, setting in lines
    }


def _published(process, learner, n_samples):
    metrics = LOSSES if "classif" in process else ("mse",)
    setting = Setting(learner, n_samples, Published(process), metrics, alone=True)
    model = "logistic regression" if "classif" in process else "ridge"
    return f"{process}-{n_samples}", f"``{process}``, {model}", setting


_WEAKER = Classes(5, 2, weaker=1.3)
_SCORES = ("error", "brier", "roc_auc")

# Every cell of a table has the same number of data sets.
N_DATASETS = {"large": 200, "ensembles": 150, "power": 1000}
USUAL_N_DATASETS = 300

# fmt: off
REPORT = {
    "folds": _labelled(
        ("lda-priors", "LDAs with opposite priors",
         _mirrored("lda", 0.75, 250, 4, 0.7)),
        ("lda-small", "LDA, very few rows", Setting("lda", 40, Classes(4, 1.8), RANKS)),
        ("lda-rare", "LDA, 10% positive",
         Setting("lda", 200, Classes(5, 1.8, 0.1), (*RARE, "brier"))),
        ("lda-off-prior", "LDA with a wrong prior",
         Setting("lda:0.85", 160, Classes(4, 1.2, 0.3), RATIOS)),
        ("lda-noise", "LDA on pure noise",
         Setting("lda", 150, Classes(4, 0), ("error", "f1"))),
        ("bayes-skewed", "Naive Bayes, skewed features",
         Setting("bayes", 150, Classes(6, 2, 0.35, 0.7), RANKS)),
        ("1nn", "1 neighbour", Setting("1nn", 120, Classes(3, 2.5), ("error",))),
        ("35nn", "35 neighbours", Setting("35nn", 140, Classes(6, 2.2), _SCORES)),
        ("logistic-weights", "Logistic regressions with opposite class weights",
         _mirrored("logistic", 0.8, 120, 4, 1)),
        ("stump", "Decision stump",
         Setting("stump", 100, Classes(8, 1.7), (*LOSSES, "f1"))),
        ("shallow", "Tree of depth 3", Setting("tree3", 120, Classes(4, 1.8, 0.4))),
        ("ridge", "Ridge, 12 features", Setting("ridge", 80, Linear(12, 0.5), SQUARES)),
        ("cancer", "LDA, breast cancer data",
         Setting("lda", 100, Real("breast_cancer"), ("error", "ppv", "roc_auc"))),
        ("digits", "3 neighbours, digits data", Setting("3nn", 120, Real("digits"))),
        ("diabetes", "Ridge, diabetes data",
         Setting("ridge", 100, Real("diabetes"), SQUARES)),
        ("selection", "The best 5 of 300 features, then LDA",
         Setting("best_features", 80, Sparse(300, 8, 0.5), ("error", "roc_auc"))),
        also_given=True,
    ),
    "unequal": _labelled(
        ("features", "LDA on weaker and on better features",
         _against("lda", "lda", 150, Classes(4, 1.2, 0.3, weaker=2.2),
                  (*_SCORES, "f1"))),
        ("learners", "3 neighbours against LDA",
         _against("3nn", "lda", 120, Classes(4, 1.8, shared=True), _SCORES)),
        ("strong", "A good and a nearly perfect LDA",
         _against("lda", "lda", 150, Classes(3, 2.5, weaker=4), ("error", "roc_auc"))),
        ("nested", "Least squares without and with a weak feature",
         _against("least_squares", "least_squares", 150, Nested(5, 2, 150), ("mse",))),
        ("nested-strong", "Least squares without and with a clear feature",
         _against("least_squares", "least_squares", 150, Nested(5, 4, 150), ("mse",))),
        ("dummy", "A weak LDA against a dummy, 25% positive",
         _against("lda", "dummy", 240, Classes(3, 0.8, 0.25, shared=True),
                  ("error", "ber", "brier"))),
        ("skewed", "Ridge against 15 neighbours, lognormal target",
         _against("ridge", "15nn", 250, Skewed((0.6, 0.4, 0.2, 0), 0.5), ("mae",))),
        also_given=True,
    ),
    "classes": _labelled(
        ("3-lda-priors", "3 classes, LDAs with opposite priors",
         _favouring(0.7, 3, 240, 0.9)),
        ("5-lda-priors", "5 classes, LDAs with opposite priors",
         _favouring(0.5, 5, 200, 1.6)),
        ("4-lda-rare", "4 uneven classes, LDA",
         Setting("lda", 200, SeveralClasses((12, 4, 2, 2), 2),
                 ("error", "ber", "macro_f", "mcc", "log_loss"))),
        ("3-1nn", "3 classes, 1 neighbour",
         Setting("1nn", 90, SeveralClasses((1, 1, 1), 2.5), TABLES)),
        ("4-25nn", "4 classes, 25 neighbours",
         Setting("25nn", 160, SeveralClasses((3, 3, 2, 2), 2), TABLES)),
        ("10-bayes", "10 classes, naive Bayes",
         Setting("bayes", 250, SeveralClasses((1,) * 10, 3), TABLES)),
    ),
    "plans": _labelled(
        ("5x1-lda-priors", "5 folds, LDAs with opposite priors",
         _mirrored("lda", 0.7, 200, 3, 0.8, plan="5x1")),
        ("5x1-lda-off-prior", "5 folds, LDA with a wrong prior",
         Setting("lda:0.88", 240, Classes(4, 1.1, 0.25), RATIOS, "5x1")),
        ("5x1-stump", "5 folds, decision stump",
         Setting("stump", 200, Classes(6, 1.8, 0.35), RATIOS, "5x1")),
        ("5x1-cancer", "5 folds, LDA, breast cancer data",
         Setting("lda", 150, Real("breast_cancer"), RATIOS, "5x1")),
        ("10x1-stump", "10 folds, decision stump",
         Setting("stump", 100, Classes(6, 1.5), plan="10x1")),
        ("5x3-1nn", "3 repeats of 5 folds, 1 neighbour",
         Setting("1nn", 100, Classes(4, 2), ("error", "f1", "own_accuracy"), "5x3")),
        ("2x5-25nn", "5 repeats of 2 folds, 25 neighbours",
         Setting("25nn", 150, Classes(5, 2), plan="2x5")),
        ("holdouts-lda-priors", "30 holdouts, LDAs with opposite priors",
         _mirrored("lda", 0.7, 200, 3, 0.8, plan="30holdout")),
        ("holdouts-1nn", "30 holdouts, 1 neighbour",
         Setting("1nn", 100, Classes(4, 2), RARE, "30holdout")),
        ("holdout-lda", "One holdout, LDA with a wrong prior",
         Setting("lda:0.7", 150, Classes(4, 1.5, 0.3), RATIOS, "1holdout")),
        ("loo-lda", "Leave-one-out, LDA",
         Setting("lda", 60, Classes(4, 1.2), plan="loo")),
        ("loo-1nn", "Leave-one-out, 1 neighbour",
         Setting("1nn", 80, Classes(3, 2), ("error",), "loo")),
        ("loo-stump", "Leave-one-out, a stump that is not recognised as a tree",
         Setting("stump", 60, Classes(6, 1.5), ("error",), "loo")),
        also_given=True,
    ),
    "bootstrap": _labelled(
        ("lda-rare", "Bootstrap, LDA, 10% positive",
         Setting("lda", 150, Classes(4, 1.5, 0.1), ("brier", "log_loss"))),
        ("lda-priors", "Bootstrap, LDAs with opposite priors",
         _mirrored("lda", 0.75, 100, 3, 0.8, metrics=("error",))),
        ("1nn", "Bootstrap, 1 neighbour",
         Setting("1nn", 60, Classes(4, 2), ("error",))),
        plan="bootstrap",
    ),
    "groups": _labelled(
        ("4-sites", "4 sites, each left out, ridge", _grouped([40] * 4, "loo")),
        ("7-unequal", "7 unequal sites, each left out, ridge",
         _grouped([60, 40, 30, 20, 15, 10, 5], "loo", informative=0.3)),
        ("6-sites", "6 sites, each left out, LDA",
         _grouped([30] * 6, "loo", classes=True, share=0.2)),
        ("one-large", "20 groups, one with most rows, ridge",
         _grouped([150] + [5] * 19, "5x2")),
        ("50-patients", "50 patients, LDA",
         _grouped([2, 3, 4, 5, 6] * 10, "5x4", classes=True, share=0.5)),
        ("40-patients-classes", "40 patients, 3 classes, LDA",
         _grouped([5] * 40, "default", cuts=(-0.3, 0.8), share=0.4, metrics=TABLES)),
    ),
    "tails": _labelled(
        ("t5", "Ridge, t noise with 5 degrees of freedom",
         Setting("ridge", 100, Linear(3, 2, "t5"), ("mse",), "10x3")),
        ("t3", "Ridge, t noise with 3 degrees of freedom",
         Setting("ridge", 200, Linear(3, 3, "t3"), ("mse",), "10x1")),
        ("lognormal", "Ridge, lognormal noise",
         Setting("ridge", 50, Linear(3, 3, "lognormal"), ("mse",), "10x1")),
    ),
    "published": _labelled(
        *(
            _published(process, learner, n_samples)
            for process, learner in [
                ("bates_regr_20", "ridge"), ("bates_classif_20", "logistic"),
                ("friedman1", "ridge"), ("chen_10", "ridge"),
            ]
            for n_samples in (100, 500)
        ),
        _published("bates_regr_100", "ridge", 500),
        _published("chen_10_null", "ridge", 100),
    ),
    "large": _labelled(
        ("lda-1000", "LDA, 7% positive",
         Setting("lda", 1000, Classes(5, 1.8, 0.07), ("f1", "brier", "roc_auc"))),
        ("tree-1200", "Tree of depth 4", Setting("tree4", 1200, Classes(4, 1.8))),
        ("lda-2000", "LDA", Setting("lda", 2000, Classes(5, 1.8), _SCORES)),
        ("lda-rare", "LDA, 5% positive",
         Setting("lda", 2600, Classes(5, 1.8, 0.05), ("f1", "brier", "roc_auc"))),
        ("lda-priors", "LDAs with opposite priors",
         _mirrored("lda", 0.75, 2500, 4, 0.7)),
        ("3nn", "3 neighbours", Setting("3nn", 2000, Classes(3, 1.8))),
        ("stump", "Decision stump",
         Setting("stump", 2500, Classes(4, 1.7), (*LOSSES, "f1"))),
        ("skewed", "Ridge, lognormal target",
         Setting("ridge", 2500, Skewed((0.6, 0.3, 0.6, 0.3), 0.5, True), ("mae",))),
        ("groups", "100 groups, ridge", _grouped([10, 30] * 50, "default")),
        ("lda-20000", "LDA",
         Setting("lda", 20_000, Classes(5, 1.8), _SCORES, also_once=True)),
        ("ridge-50000", "Ridge",
         Setting("ridge", 50_000, Linear(3), ("mse",), also_once=True)),
        plan="default",
    ),
    "ensembles": _labelled(
        ("forest-60", "Forest of 10 trees", Setting("forest", 60, Classes(4, 1.8))),
        ("tree", "A full tree on better and on weaker features",
         _against("tree", "tree", 300, _WEAKER, ("error",))),
        ("lightgbm", "LightGBM against LDA",
         _against("lightgbm40", "lda", 2000, Curved(), _SCORES)),
        ("lightgbm-rare", "LightGBM, 5% positive",
         Setting("lightgbm20", 2600, Classes(3, 1.8, 0.05),
                 ("f1", "brier", "roc_auc"))),
        ("lightgbm-groups", "LightGBM against LDA, 120 groups",
         _grouped([20] * 120, "default", learner="lightgbm20", rival="lda",
                  classes=True)),
        ("forest", "Random forest against LDA",
         _against("sklearn_forest", "lda", 2000, Curved(), _SCORES)),
        ("lightgbm-20000", "LightGBM against LDA, 7% positive",
         _against("lightgbm15", "lda", 20_000, Curved(-3.8), _SCORES, also_once=True)),
        ("lightgbm-50000", "LightGBM against LDA",
         _against("lightgbm10", "lda", 50_000, Curved(), LOSSES, also_once=True)),
        plan="default",
    ),
    "power": _labelled(
        ("lda", "LDA", Setting("lda", 300, _WEAKER, ("error",))),
        ("1nn", "1 neighbour", Setting("1nn", 300, _WEAKER, ("error",))),
        unequal=True,
    ),
}
# fmt: on

_LOGNORMAL = Skewed((0.7, 0.4, 0, 0, 0), 0.59)

TUNING = {
    "folds": {
        "lda-30": Setting("lda", 30, Classes(5, 2), RANKS),
        "lda-rare": Setting("lda", 100, Classes(5, 2, 0.15), RARE),
        "lda-noise": Setting("lda", 300, Classes(5, 0), RATIOS),
        "lda-weak": Setting("lda", 80, Classes(2, 0.5), RATIOS),
        "lda-wide": Setting("lda", 100, Classes(20, 1), RANKS),
        "lda-large": Setting("lda", 600, Classes(6, 1.5)),
        "lda-easy": Setting("lda", 60, Classes(3, 4), RANKS),
        "lda-off-prior": Setting("lda:0.9", 200, Classes(5, 1, 0.3), RATIOS),
        "lda-skewed": Setting("lda", 250, Classes(5, 1.5, 0.1, 0.5), RARE),
        "lda-priors": _mirrored("lda", 0.7, 400, 3, 0.5),
        "lda-far-priors": _mirrored("lda", 0.9, 100, 5, 1.5),
        "bayes-skewed": Setting("bayes", 100, Classes(8, 1.5, 0.5, 1), RANKS),
        "bayes": Setting("bayes", 200, Classes(5, 1, 0.3), RATIOS),
        "1nn-easy": Setting("1nn", 100, Classes(2, 3)),
        "1nn-30": Setting("1nn", 30, Classes(5, 2)),
        "1nn-hard": Setting("1nn", 200, Classes(2, 1)),
        "1nn-rare": Setting("1nn", 100, Classes(5, 2, 0.15), RARE),
        "5nn": Setting("5nn", 100, Classes(5, 1)),
        "15nn": Setting("15nn", 50, Classes(3, 2)),
        "31nn": Setting("31nn", 120, Classes(8, 2.5)),
        "31nn-uneven": Setting("31nn", 200, Classes(5, 1.5, 0.3), RATIOS),
        "stump": Setting("stump", 120, Classes(12, 1.5), RATIOS),
        "stump-small": Setting("stump", 60, Classes(3, 1), RATIOS),
        "stump-large": Setting("stump", 300, Classes(5, 2, 0.3), RATIOS),
        "tree2": Setting("tree2", 150, Classes(6, 1.5)),
        "tree2-weights": _mirrored("tree2", 0.75, 100, 3, 1.5),
        "tree4": Setting("tree4", 200, Classes(5, 2, 0.3)),
        "tree": Setting("tree", 100, Classes(5, 2)),
        "tree-small": Setting("tree", 40, Classes(3, 1)),
        "tree-flat": Setting("tree", 150, Classes(2, 3)),
        "forest": Setting("forest", 80, Classes(5, 2)),
        "logistic": Setting("logistic", 100, Classes(10, 1.5), RANKS),
        "ridge-wide": Setting("ridge", 100, Linear(30, 0.5), SQUARES),
        "ridge-30": Setting("ridge", 30, Linear(5), SQUARES),
        "ridge": Setting("ridge", 150, Linear(3), SQUARES),
        "1nn-regressor": Setting("1nn", 100, Linear(3, 0.5), SQUARES),
        "tree-large": Setting("tree", 1000, Classes(3, 1.5, 0.2), RARE),
        "1nn-large": Setting("1nn", 800, Classes(3, 1.5, 0.2), RARE),
        "selection": Setting("best_features", 100, Sparse(500, 10, 0.4), RANKS),
        "wine": Setting("lda", 80, Real("wine"), RANKS),
    },
    "classes": {
        "3-priors": _favouring(0.6, 3, 400, 0.6),
        "3-far-priors": _favouring(0.9, 3, 120, 1.5),
        "6-priors": _favouring(0.5, 6, 300, 1),
        "3-lda": Setting("lda", 60, SeveralClasses((1, 1, 1), 2), TABLES),
        "3-lda-weak": Setting("lda", 200, SeveralClasses((5, 3, 2), 0.7), TABLES),
        "5-lda-rare": Setting(
            "lda", 300, SeveralClasses((10, 4, 3, 2, 1), 2.5), (*TABLES, "ber", "mcc")
        ),
        "3-31nn": Setting("31nn", 120, SeveralClasses((1, 1, 1), 1.5), TABLES),
        "5-41nn": Setting("41nn", 200, SeveralClasses((3, 2, 2, 1, 1), 2), TABLES),
        "4-1nn": Setting("1nn", 120, SeveralClasses((1,) * 4, 3), TABLES),
        "3-easy": Setting("bayes", 150, SeveralClasses((1, 1, 1), 4), TABLES),
        "8-easy": Setting("3nn", 160, SeveralClasses((1,) * 8, 4.5), TABLES),
        "12-lda": Setting("lda", 300, SeveralClasses((1,) * 12, 2.5), TABLES),
    },
    "plans": {
        f"{plan}-{learner}": Setting(learner, 120, population, plan=plan)
        for plan in ("5x10", "2x5", "3x3", "20x2", "15holdout", "100holdout", "loo")
        for learner, population in [
            ("lda", Classes(5, 1)),
            ("1nn", Classes(2, 2)),
            ("31nn", Classes(8, 2.5)),
            ("stump", Classes(12, 1.5)),
        ]
    },
    "bootstrap": {
        "lda-rare": Setting("lda", 200, Classes(5, 1, 0.1), LOSSES, "bootstrap"),
        "lda-priors": _mirrored("lda", 0.7, 200, 3, 0.5, plan="bootstrap"),
        "1nn": Setting("1nn", 100, Classes(2, 2), LOSSES, "bootstrap"),
        "31nn": Setting("31nn", 120, Classes(8, 2.5), LOSSES, "bootstrap"),
    },
    "groups": {
        "3-sites": _grouped([60] * 3, "loo", share=0.5),
        "5-sites": _grouped([40] * 5, "loo", classes=True, share=0.5),
        "8-unequal": _grouped([80, 50, 30, 20, 10, 10, 5, 5], "loo", informative=0.3),
        "5-sites-folds": _grouped([30] * 5, "2x5", share=0.5),
        "12-sites": _grouped([20] * 12, "4x5", share=0.1),
        "60-patients": _grouped([1, 3, 8] * 20, "10x10", classes=True, share=0.5),
        "60-patients-1nn": _grouped([3] * 60, "5x5", classes=True, learner="1nn"),
    },
    "tails": {
        f"{tails}-{size}": Setting("ridge", size, Linear(5, 3, tails), ("mse",))
        for tails in ("t5", "t3", "lognormal")
        for size in (60, 250)
    },
    "power": {
        learner: Setting(learner, 200, Classes(4, 2.3, weaker=1.4), unequal=True)
        for learner in ("lda", "1nn", "tree", "forest")
    },
    "unequal": {
        "skewed": _against("ridge", "10nn", 200, _LOGNORMAL, ("mae",)),
        "nested": _against(
            "least_squares", "least_squares", 200, Nested(4, 2.3, 200), ("mse",)
        ),
        "dummy": _against("lda", "dummy", 200, Classes(4, 0.8, 0.2, shared=True), RARE),
    },
    "large": {
        name: replace(setting, plan="default")
        for name, setting in {
            "lda": Setting("lda", 2000, Classes(6, 1.5), _SCORES),
            "lda-rare": Setting("lda", 2400, Classes(6, 1.5, 0.05), ("f1", "roc_auc")),
            "lda-priors": _mirrored("lda", 0.7, 3000, 3, 0.5),
            "lda-noise": Setting("lda", 2000, Classes(5, 0), ("error", "f1")),
            "skewed": Setting("ridge", 2000, Skewed((0.5,) * 4, 0.5, True), ("mae",)),
            "stump": Setting("stump", 2000, Classes(6, 1.5), (*LOSSES, "f1")),
            "1nn": Setting("1nn", 2000, Classes(2, 1.5), ("error",)),
            "tree": Setting("tree", 2000, Classes(3, 1.5), ("error",)),
            "tree4": Setting("tree4", 10_000, Classes(3, 1.5)),
        }.items()
    },
}
TUNING["plans"] |= {
    f"{plan}-{name}": replace(setting, plan=plan)
    for plan in ("5x1", "10x1")
    for name, setting in TUNING["folds"].items()
    if setting.metrics in (RATIOS, RARE) and setting.n_samples <= 300
}
