"""The defaults against the corrected t in one picture: a dot a setting and metric."""

import numpy as np
from matplotlib.figure import Figure

from .tables import where
from .topics.defaults import defaults_among

STUDIES = {
    "folds": "10 x 10 folds",
    "classes": "Several classes",
    "unequal": "Unequal models",
    "plans": "Other plans",
    "bootstrap": "Bootstrap",
    "groups": "Groups",
    "tails": "Heavy tails",
    "published": "Published processes",
    "large": "Large data",
    "ensembles": "Forests and boosting",
}


def draw(rows):
    figure = Figure(figsize=(9, 4.6), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    _strips(left, rows, "type_i_error", 5, "Type I error of a 5% test, in percent")
    _strips(right, rows, "coverage", 95, "Coverage of a 95% interval, in percent")
    left.set_yticks(range(len(STUDIES)), STUDIES.values())
    left.set_ylim(len(STUDIES) - 0.5, -0.5)
    handles, labels = left.get_legend_handles_labels()
    figure.legend(
        handles[:2], labels[:2], loc="outside upper center", ncols=2, frameon=False
    )
    return figure


def _strips(ax, rows, figure, nominal, label):
    rng = np.random.default_rng(0)
    for line, study in enumerate(STUDIES):
        own = where(rows, study=f"default-{study}")
        # Okabe and Ito's colours, which colour-blind readers can tell apart.
        for name, found, offset, colour, marker in [
            ("Default", defaults_among(own), -0.2, "#0072B2", "o"),
            ("Corrected t", where(own, method="corrected_t"), 0.2, "#D55E00", "^"),
        ]:
            values = [100 * row[figure] for row in found if figure in row]
            heights = line + offset + rng.uniform(-0.12, 0.12, len(values))
            ax.scatter(values, heights, 14, colour, marker=marker, label=name, lw=0)
        if line % 2:
            ax.axhspan(line - 0.5, line + 0.5, color="black", alpha=0.05, lw=0)
    ax.axvline(nominal, color="black", lw=0.8)
    ax.set_xlabel(label)
