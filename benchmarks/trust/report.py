"""From the stored results to the manual's tables, and the check of the targets."""

from pathlib import Path

from .figure import draw
from .store import RESULTS, is_stored, read
from .tables import table
from .topics import TOPICS

DOC = Path(__file__).parents[2] / "doc"
HIGHEST_TYPE_I, LOWEST_COVERAGE = 0.075, 0.90


def load(cells, folder=RESULTS):
    """Every row of the cells, with its cell's name, size and settings."""
    rows = []
    for cell in cells:
        stored, (study, name) = read(cell, folder), cell.name.split("/")
        shared = {"label": cell.label, "study": study, "cell": name} | stored["recipe"]
        rows += [shared | row for row in stored["rows"]]
    return rows


def misses(rows):
    """Each default's row that misses a target, with the figure in words."""
    for row in rows:
        if not row["method"].startswith("auto"):
            continue
        if row.get("type_i_error", 0) > HIGHEST_TYPE_I:
            yield row, f"Type I error {row['type_i_error']:.1%}"
        if row.get("coverage", 1) < LOWEST_COVERAGE:
            yield row, f"coverage {row['coverage']:.1%}"


def _write(name, blocks):
    text = "\n\n".join([".. Written by benchmarks/trust; do not edit.", *blocks])
    (DOC / "_tables" / f"trust_{name}.rst").write_text(text + "\n", "utf-8")
    print(text, end="\n\n")


def write_pages(asked):
    """Write the tables of each complete topic that has a cell in `asked`."""
    everything = []
    for name, topic in TOPICS.items():
        cells = [cell for cell in topic.CELLS if not cell.tuning]
        everything += cells
        is_asked = any(cell.name in asked for cell in cells)
        if is_asked and all(is_stored(cell, RESULTS) for cell in cells):
            _write(name, topic.tables(load(cells)))
    if len(asked) == len(everything):
        _write_overview(everything)


def _write_overview(cells):
    minutes = sum(read(cell)["cpu_seconds"] for cell in cells) / 60
    versions = ", ".join(" ".join(item) for item in read(cells[0])["versions"].items())
    took = f"Its {len(cells)} cells took {minutes:.0f} CPU minutes, with {versions}."
    _write("summary", [took])
    rows = load(cells)
    draw(rows).savefig(DOC / "_static" / "trust.png", dpi=110)
    lines = [
        [
            f"{row['study']}/{row['cell']}",
            *(row["metric"], f"``{row['method']}``", figure),
            f"{row['warning_rate']:.0%}",
        ]
        for row, figure in misses(rows)
    ]
    headings = ["Cell", "Metric", "Method", "Figure", "Warned"]
    _write("misses", [table("Where a default misses its target", headings, lines)])
