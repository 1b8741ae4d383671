"""Notes on what was assumed, or left out, in reading a table of scores.

Columns and places arrive as text that is ready to print.
"""

from .._utils._result import format_count
from ._note import info, warning

_MAX_LISTED_ROWS = 20


def _list_rows(rows: list[int]) -> str:
    listed = ", ".join(map(str, rows[:_MAX_LISTED_ROWS]))
    return listed + " and more" * (len(rows) > _MAX_LISTED_ROWS)


@info
def header_one_cell_short() -> str:
    return "The header is one cell short, so the first column has no title."


@info
def rows_above_header(rows: list[int]) -> str:
    return f"Rows above the header were not read: row {_list_rows(rows)}."


@info
def row_of_units(row: int) -> str:
    return f"Row {row} gives units, and was not read."


@info
def tables_joined(n_tables: int) -> str:
    return f"{n_tables} tables with the same header were joined."


@info
def closing_rows(rows: list[str]) -> str:
    return f"Not read as data sets: {', '.join(rows)}."


@info
def closing_column(column: str) -> str:
    return f"The closing column {column} was not read."


@info
def rows_left_out(rows: list[int]) -> str:
    return (
        f"Left out {format_count(len(rows), 'row')} that summarise the runs, or have "
        f"neither a name nor a score: {_list_rows(rows)}."
    )


@warning
def possible_summary(name: str, place: str, noun: str) -> str:
    return (
        f"{name!r} in {place} was read as a {noun}. Remove it if it is a summary of "
        "the others."
    )


@info
def numbered_datasets() -> str:
    return "The data sets have no names, so they are numbered."


@info
def numbers_as_names(column: str) -> str:
    return f"Read as the names of the rows, not as a model: {column}."


@info
def column_roles(datasets: str, models: str, scores: str) -> str:
    return (
        f"The data sets were read from {datasets}, the models from {models} and the "
        f"scores from {scores}."
    )


@info
def spread_columns(columns: str) -> str:
    return f"Read as spreads, not as models: {columns}."


@info
def too_large_for_a_spread(column: str) -> str:
    return f"{column} was read as a model, because it is too large for a spread."


@info
def columns_left_out(columns: str) -> str:
    return f"Columns left out: {columns}."


@warning
def measures_of_unknown_direction(column: str, fix: str) -> str:
    return (
        f"The column {column} shows that the data sets are scored with different "
        "measures, and it is not known whether all are better in the same direction. "
        f"If they are, use {fix}."
    )


@info
def one_run_each(columns: str) -> str:
    return f"Each score is from a single run, numbered by {columns}."


@info
def mean_of_runs(fewest: int, most: int, columns: str) -> str:
    count = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    return (
        f"Each score is the mean of {count} runs, by {columns}, and its spread is "
        "their standard deviation."
    )


@info
def runs_without_score(n_runs: int) -> str:
    return f"No score was given for {format_count(n_runs, 'run')}."


@info
def incomplete_runs(n_cells: int) -> str:
    return (
        f"The score is missing in {format_count(n_cells, 'cell')} where a model lacks "
        "a run or fold that other models have, because a mean over the runs that "
        "survived cannot be compared. Give those runs a score, or remove them for "
        "every model."
    )


@info
def runs_not_kept() -> str:
    return "The numbers of runs are so uneven that only their means are kept."
