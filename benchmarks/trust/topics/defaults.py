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


def tables(rows):
    level_rows = [row for row in rows if row["question"] != "power"]
    for row in level_rows:
        if row["no_interval"] == 1:  # a test that never answers holds no level
            row.pop("type_i_error", None)
    yield _overview(level_rows)
    yield from _level_tables(level_rows)
    rows = where(rows, question="power")
    yield table(
        "Power (replicability), in percent",
        [
            "Learner",
            "Default",
            "``corrected_t``",
            "With the true variance",
            "Data sets",
        ],
        [_power_line(where(rows, cell=cell)) for cell in distinct(rows, "cell")],
    )


def defaults_among(rows):
    return [row for row in rows if row["method"].startswith("auto")]


def _overview(rows):
    def cells(own, figure, worst, holds):
        values = np.array([100 * row[figure] for row in own if figure in row]).round(1)
        if not len(values):
            return "", ""
        return f"{worst(values):.1f}", f"{holds(values).sum()} of {len(values)}"

    lines = [
        [
            name,
            *cells(own, "type_i_error", max, lambda values: values <= 6),
            *cells(own, "coverage", min, lambda values: values >= 93),
        ]
        for name, own in [
            ("The default", defaults_among(rows)),
            ("``corrected_t``", where(rows, method="corrected_t")),
            ("``compare_search``'s rule", where(rows, method="split scores")),
        ]
    ]
    headings = ["Highest Type I", "At most 6%", "Lowest coverage", "At least 93%"]
    title = "Over all settings and metrics, in percent"
    return table(title, ["Method", *headings], lines)


def _level_tables(rows):
    headings = ["Setting", "Rows", "Metrics", "Type I", "(corr. t)", "Coverage"]
    headings += ["(corr. t)", "Width", "Warned"]
    for study, title in TITLES.items():
        own = where(rows, study=f"default-{study}")
        lines = [
            _level_line(name, setting, where(own, cell=name))
            for name, setting in REPORT[study].items()
        ]
        yield table(title, headings, lines)


def _level_line(name, setting, rows):
    warned = max(row["warning_rate"] for row in defaults_among(rows))
    rows = [row | {"warning_rate": 0} for row in rows]  # a column, and so no stars
    ours, published = defaults_among(rows), where(rows, method="corrected_t")
    count = rows[0]["n_datasets"] - max(row["n_refused"] for row in ours)
    return [
        name + f" ({count})" * (count < 1000),
        setting.n_samples,
        ", ".join(distinct(rows, "metric")),
        *(span(ours, "type_i_error"), span(published, "type_i_error", digits=0)),
        *(span(ours, "coverage"), span(published, "coverage", digits=0)),
        span(where(ours, question="interval"), "relative_width", scale=1),
        f"{100 * warned:.0f}",
    ]


def _power_line(rows):
    (ours,), (published,) = (where(rows, method=m) for m in ("auto", "corrected_t"))
    return [
        ours["cell"],
        *(
            f"{100 * row['power']:.1f} ({100 * row['replicability']:.1f})"
            for row in (ours, published)
        ),
        f"{100 * ours['best_power']:.0f}",
        f"{ours['n_datasets']:,}",
    ]
