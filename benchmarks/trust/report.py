"""From the stored results to the manual's tables, and the check of the targets."""

from pathlib import Path

from .figure import draw
from .store import RESULTS, is_stored, read
from .tables import table, where
from .topics import TOPICS
from .topics.defaults import defaults_among

DOC = Path(__file__).parents[2] / "doc"
HIGHEST_ERROR, LOWEST_COVERAGE, GOOD_COVERAGE = 0.075, 0.90, 0.93
ERRORS = {
    "type_i_error": "Type I error",
    "false_non_inferiority": "False non-inferiority",
}
TITLES = {
    "arrays": "Many data sets",
    "defaults": "Resampling",
    "questions": "Resampling",
    "one_test_set": "One test set",
    "test_set": "One test set",
    "outside": "Runs and ranks",
    "learning": "Learning",
    "race": "Searches",
    "search": "Searches",
    "risks": "Risk models",
}


def load(topic, folder=RESULTS):
    """Every row of a topic's cells, with its cell's name, size and settings."""
    rows = []
    for cell in _reported(topic):
        stored, (study, name) = read(cell, folder), cell.name.split("/")
        shared = {"label": cell.label, "study": study, "cell": name} | stored["recipe"]
        rows += [shared | row for row in stored["rows"]]
    return rows


def misses(rows):
    """Each row that misses a target, with the figure's name and value."""
    for row in rows:
        for figure, name in ERRORS.items():
            if row.get(figure, 0) > HIGHEST_ERROR:
                yield row, name, row[figure]
        if row.get("coverage", 1) < LOWEST_COVERAGE:
            yield row, "Coverage", row["coverage"]


def write_pages(asked):
    """Write the tables of each complete topic that has a cell in `asked`."""
    complete = {
        name: topic
        for name, topic in TOPICS.items()
        if all(is_stored(cell, RESULTS) for cell in _reported(topic))
    }
    for name, topic in complete.items():
        if any(cell.name in asked for cell in topic.CELLS):
            _write(name, topic.tables(load(topic)))
    if len(complete) == len(TOPICS):
        _write_overview()


def _reported(topic):
    return [cell for cell in topic.CELLS if not cell.tuning]


def _write(name, blocks):
    text = "\n\n".join([".. Written by benchmarks/trust; do not edit.", *blocks])
    (DOC / "_tables" / f"trust_{name}.rst").write_text(text + "\n", "utf-8")
    print(text, end="\n\n")


def _write_overview():
    cells = [cell for topic in TOPICS.values() for cell in _reported(topic)]
    minutes = sum(read(cell)["cpu_seconds"] for cell in cells) / 60
    versions = ", ".join(" ".join(item) for item in read(cells[0])["versions"].items())
    took = f"The {len(cells)} cells took {minutes:.0f} CPU minutes, with {versions}."
    _write("summary", [took])
    defaults = [
        row | {"topic": TITLES.get(name, name.replace("_", " ").capitalize())}
        for name, topic in TOPICS.items()
        for row in load(topic)
        if row["method"].startswith("auto")
    ]
    resampled = load(TOPICS["defaults"])
    draw(resampled).savefig(DOC / "_static" / "trust.png", dpi=110)
    _write("overview", [_overview_table(defaults, resampled)])
    _write("misses", [_table_of_misses(defaults)])


def _overview_table(defaults, resampled):
    def line(name, rows):
        def values(figure):
            return [row[figure] for row in rows if figure in row]

        def count(figures, holds, worst):
            if not figures:
                return ""
            held = sum(map(holds, figures))
            return f"{held:,} of {len(figures):,} (worst {worst(figures):.1%})"

        coverages = values("coverage")
        return [
            name,
            *(
                count(values(e), lambda rate: rate <= HIGHEST_ERROR, max)
                for e in ERRORS
            ),
            count(coverages, lambda rate: rate >= LOWEST_COVERAGE, min),
            f"{sum(rate >= GOOD_COVERAGE for rate in coverages):,}",
        ]

    def key(row):
        return row["study"], row["cell"], row["question"], row["metric"]

    answered = [row for row in defaults_among(resampled) if row["no_interval"] < 1]
    published = where(resampled, method="corrected_t")
    shared = set(map(key, published)) & set(map(key, answered))
    beside, published = (
        [row for row in rows if key(row) in shared] for rows in (answered, published)
    )
    return table(
        "How many of the measured rates are close to their nominal level",
        [
            "Method",
            *(f"{name} at most {HIGHEST_ERROR:.1%}" for name in ERRORS.values()),
            f"Coverage at least {LOWEST_COVERAGE:.0%}",
            f"Of those, at least {GOOD_COVERAGE:.0%}",
        ],
        [
            line("The defaults, in the whole study", defaults),
            line("The default, where the corrected t applies", beside),
            line("The corrected t, on the same fits", published),
        ],
    )


def _table_of_misses(defaults):
    lines = [
        [
            f"{row['topic']}: {row['label'] or row['setting']}",
            _quantity(row),
            f"{name} {value:.1%}",
            f"{row['no_interval']:.0%}" if row.get("no_interval", 0) >= 0.005 else "",
            f"{row['n_datasets']:,}",
        ]
        for row, name, value in misses(defaults)
    ]
    headings = ["Setting", "Quantity", "Measured", "Withheld", "Data sets"]
    return table("Every rate of a default that misses", headings, lines)


def _quantity(row):
    is_pair = "difference" in row["method"] or row.get("question") == "difference"
    given = ", from given predictions" if row["method"] == "auto:given" else ""
    return f"{'difference in ' * is_pair}{row['metric']}{given}"
