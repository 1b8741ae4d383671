"""Tables of cases: running them, storing their figures, and writing the manual's."""

import json
import os
import platform
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

RESULTS = Path(__file__).parent / "results"
MANUAL = Path(__file__).parents[2] / "doc" / "_tables"
TABLES = {}


def table(*, summary=None, quick=None):
    """Declare a table. The function's name is its name, and its docstring its title.

    The function yields a label and a call for each case, leaving the work to the call,
    which returns ``{heading: figure}``. With ``--write``, the figures are stored in
    results/<name>.json, from which doc/_tables/speed_<name>.rst is made.

    `summary` takes ``{label: ratio}`` and yields the lines of the manual's summary:
    what was measured, and its ratio. ``--quick`` runs the cases whose label has the
    text `quick`.
    """

    def declare(cases):
        name = cases.__name__
        TABLES[name] = Table(name, cases.__doc__, cases, summary, quick)
        return cases

    return declare


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    cases: Callable
    summary: Callable | None
    quick: str | None

    @property
    def path(self):
        return RESULTS / f"{self.name}.json"

    def stored(self):
        return json.loads(self.path.read_text()) if self.path.exists() else {}

    def run(self, text, *, write):
        """Measure the cases whose label has `text`; the others keep their figures."""
        print(f"\n{self.title}")
        stored, rows = self.stored(), {}
        for label, measure in self.cases():
            if text in label:
                rows[label] = measure() | {"setup": _describe_setup()}
                cells = (f"{key}: {cell}" for key, cell in _cells(rows[label]).items())
                print(f"  {label}", *cells, sep=" | ", flush=True)
            elif label in stored:
                rows[label] = stored[label]
        if write and rows:
            lines = (f"{json.dumps(k)}: {json.dumps(row)}" for k, row in rows.items())
            self.path.write_text("{\n" + ",\n".join(lines) + "\n}\n")

    def write(self, rows):
        cells = [{"Case": label} | _cells(row) for label, row in rows.items()]
        setups = "; ".join(dict.fromkeys(row["setup"] for row in rows.values()))
        source = f"From ``python -m benchmarks.speed {self.name}`` on {setups}."
        _write_rst(self.name, self.title, cells, source)


def _write_summary():
    lines = []
    for each in TABLES.values():
        if each.summary and (rows := each.stored()):
            ratios = {label: row["Ratio"] for label, row in rows.items()}
            for what, ratio in each.summary(ratios):
                lines.append({"Work": what, "Times as fast": _format(ratio)})
    _write_rst("summary", "Speed against scikit-learn's and mlxtend's loops", lines, "")


def write_pages():
    """Write the manual's tables from the stored figures."""
    for each in TABLES.values():
        if rows := each.stored():
            each.write(rows)
    _write_summary()


def _format(figure):
    """A number to about three digits; a pair is one figure before and after."""
    if isinstance(figure, list | tuple):
        return " → ".join(map(_format, figure))
    if isinstance(figure, float):
        return f"{figure:,.{0 if figure >= 100 else 1 if figure >= 10 else 2}f}"
    return f"{figure:,}" if isinstance(figure, int) else figure


def _cells(row):
    cells = {k: _format(v) for k, v in row.items() if k not in ("setup", "scaled")}
    if row.get("scaled"):
        cells["Peer, ms"] += "†"
    return cells


def _write_rst(name, title, rows, source):
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    lines = [".. Written by benchmarks/speed; do not edit.", ""]
    lines += [f".. csv-table:: {title}", "   :header-rows: 1", ""]
    for cells in [headings, *([row.get(h, "") for h in headings] for row in rows)]:
        lines.append("   " + ", ".join(f'"{cell}"' for cell in cells))
    if source:
        lines += ["", textwrap.fill(source, 88, break_on_hyphens=False)]
    (MANUAL / f"speed_{name}.rst").write_text("\n".join(lines) + "\n")


def _describe_setup():
    info = Path("/proc/cpuinfo")
    named = info.exists() and re.search(r"model name\s*: (.*)", info.read_text())
    processor = named[1] if named else platform.processor() or platform.machine()
    return (
        f"{processor} ({os.cpu_count()} cores), scikit-learn {version('scikit-learn')}"
    )
