"""Speed and memory, beside the tools that one would use otherwise.

    python -m benchmarks.speed                   every table, in about 40 minutes
    python -m benchmarks.speed --quick           the default's cost on 5,000 rows
    python -m benchmarks.speed loo cv            some tables
    python -m benchmarks.speed cv -k digits      the cases whose label has this text
    python -m benchmarks.speed cv --write        also store them, and update the manual

To add cases, add a file to this folder; see `table` in _tables.py. The manual's page
"Timings" gives the method.
"""

import argparse
import gc
import importlib
import pkgutil
import warnings
from pathlib import Path

from threadpoolctl import threadpool_limits

from sklearn_evalkit.exceptions import ReliabilityWarning

from ._tables import TABLES, write_pages


def main():
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if not module.name.startswith("_"):
            importlib.import_module(f".{module.name}", __package__)
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.speed",
        description=__doc__,
        epilog="\n".join(f"{name:<22}{each.title}" for name, each in TABLES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("tables", nargs="*", metavar="table", help="default: all")
    parser.add_argument("-k", default="", metavar="TEXT", help="choose cases by label")
    parser.add_argument("--write", action="store_true", help="update the manual")
    parser.add_argument("--quick", action="store_true", help="under a minute")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.tables if name not in TABLES]:
        parser.error(f"unknown table {unknown[0]!r}; choose from {', '.join(TABLES)}")

    warnings.simplefilter("ignore", ReliabilityWarning)
    warnings.filterwarnings("ignore", module="mlxtend")
    # The collection before each timing then has only the last call's garbage to scan.
    gc.freeze()
    chosen = [TABLES[name] for name in arguments.tables or TABLES]
    with threadpool_limits(1):
        for each in chosen:
            if (text := each.quick if arguments.quick else arguments.k) is not None:
                each.run(text, write=arguments.write)
    if arguments.write:
        write_pages()


if __name__ == "__main__":
    main()
