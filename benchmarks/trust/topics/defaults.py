"""The default tests and intervals on resampled scores, in each `Setting`."""

from collections import defaultdict

import numpy as np

from ..cell import Cell, mean_of
from ..settings import N_DATASETS, REPORT, TUNING, USUAL_N_DATASETS
from ..tables import distinct, span, table, where
from ..trial import Trial


def levels(*, setting, n_datasets, seed):
    """How often each interval misses the true score, or the true difference."""
    found = defaultdict(list)
    for number in range(n_datasets):
        try:
            trial = Trial(setting, np.random.default_rng([seed, number]))
            answers = trial.answers(trial.fit())
        except ValueError:  # such as a class too small for the folds
            continue
        for key, answer in answers.items():
            found[key].append(answer)
    return [
        {"question": question, "metric": metric, "method": method}
        | {"n_refused": n_datasets - len(answers)}
        | _figures(setting, question, answers)
        for (question, metric, method), answers in found.items()
    ]


def _figures(setting, question, answers):
    estimates, intervals, truths, warned, narrow = zip(*answers, strict=True)
    low, high = _ends(intervals)
    is_given, is_null = ~np.isnan(low), question == "difference" and not setting.unequal
    if is_null and setting.plan != "1holdout":
        truths = 0.0
    elif not setting.is_of_one_fit:
        truths = np.nanmean(truths)
    errors = np.subtract(estimates, truths)
    row = {"no_interval": 1 - is_given.mean(), "warning_rate": np.mean(warned)}
    if not is_given.any():
        return row
    row["bias"] = np.nanmean(errors)
    row["relative_width"] = np.nanmedian(high - low) / (3.92 * np.nanstd(errors))
    above, below = (low > truths)[is_given], (high < truths)[is_given]
    if is_null:
        return row | mean_of("type_i_error", above | below)
    row |= mean_of("coverage", ~(above | below))
    row |= {"above_truth": above.mean(), "below_truth": below.mean()}
    if question == "difference":
        row |= mean_of("power", (low > 0) | (high < 0))
        row["best_power"] = np.mean(np.abs(estimates) > 1.96 * np.std(estimates))
        if any(narrow):
            # With the margin at the true gap, the worse model is never within it.
            low, high = _ends(narrow)
            is_within = high < truths if truths > 0 else low > truths
            row |= mean_of("false_non_inferiority", is_within[is_given])
    return row


def _ends(intervals):
    return np.array([ends or (np.nan, np.nan) for ends in intervals]).T


CELLS = [
    Cell(
        f"{'tuning-' * (settings is TUNING)}default-{study}/{name}",
        levels,
        N_DATASETS.get(study, USUAL_N_DATASETS),
        {"setting": setting},
        tuning=settings is TUNING,
        label=f"{setting.label}; {setting.n_samples:,} rows",
    )
    for settings in (REPORT, TUNING)
    for study, named in settings.items()
    for name, setting in named.items()
]


TITLES = {
    "folds": "Two classes or a regression, on 10 repeats of 10 folds",
    "classes": "Several classes, on 10 repeats of 10 folds",
    "unequal": "Models that are not equally good, on 10 repeats of 10 folds",
    "plans": "Other ways to split",
    "bootstrap": "The bootstrap: the paired test out of bag, and .632+ and optimism",
    "groups": "Groups",
    "tails": "Heavy-tailed noise",
    "published": "The processes of Schulz-Kümpel et al. (2024), on 10 x 10 folds",
    "large": "1,000 to 50,000 rows, on the default splits",
    "ensembles": "Trees, forests and boosting, on the default splits",
}


def tables(rows):
    level_rows = [row for row in rows if row["study"] != "default-power"]
    for study, title in TITLES.items():
        own = where(level_rows, study=f"default-{study}")
        yield _level_table(f"{title} ({own[0]['n_datasets']} data sets each)", own)
    yield _tail_table(defaults_among(level_rows))
    yield _given_table(where(level_rows, method="auto:given"))
    yield _five_fits_table(where(level_rows, method="five fits"))
    yield _power_table(where(rows, study="default-power", question="difference"))


def defaults_among(rows):
    """The default's rows where the package fits the models."""
    ours = [row for row in rows if row["method"].startswith("auto")]
    return [row for row in ours if row["method"] != "auto:given"]


def _by_setting(title, headings, rows, cells):
    lines = [
        [label, *cells(where(rows, label=label))] for label in distinct(rows, "label")
    ]
    return table(title, ["Setting", *headings], lines)


def _levels_and_width(rows):
    return (
        span(rows, "type_i_error"),
        span(rows, "coverage"),
        span(rows, "relative_width", scale=1),
    )


def _level_table(title, rows):
    def cells(own):
        ours, published = defaults_among(own), where(own, method="corrected_t")
        errors, coverage, width = _levels_and_width(ours)
        answered = [row for row in ours if row["no_interval"] < 1]
        return [
            ", ".join(distinct(answered, "metric")),
            *(errors, span(published, "type_i_error", digits=0)),
            *(coverage, span(published, "coverage", digits=0)),
            width,
        ]

    headings = ["Metrics", "Type I error", "Corr. t", "Coverage", "Corr. t", "Width"]
    return _by_setting(title, headings, rows, cells)


def _tail_table(rows):
    figures = "above_truth", "below_truth", "false_non_inferiority", "power"
    return _by_setting(
        "The difference between unequal models: misses on each side",
        ["Interval too high", "Interval too low", "False non-inferiority", "Power"],
        [row for row in rows if "false_non_inferiority" in row],
        lambda own: [span(own, figure) for figure in figures],
    )


def _given_table(rows):
    return _by_setting(
        "The same fits, read as given predictions",
        ["Type I error", "Coverage", "Width"],
        rows,
        _levels_and_width,
    )


def _five_fits_table(rows):
    return _by_setting(
        "One run of 5 folds on large data, which is half the default's fits",
        ["Type I error", "Coverage", "Width"],
        rows,
        _levels_and_width,
    )


def _power_table(rows):
    return _by_setting(
        f"Power ({rows[0]['n_datasets']:,} data sets each)",
        ["Default", "Corrected t", "With the true variance"],
        rows,
        lambda own: [
            span(where(own, method="auto"), "power"),
            span(where(own, method="corrected_t"), "power"),
            span(where(own, method="auto"), "best_power", digits=0),
        ],
    )
