"""Notes on subsets of the rows, subgroups and single classes."""

from ._note import info


@info
def rows_of_one_group() -> str:
    return (
        "These rows are all of one group. The intervals describe that group alone, and "
        "take its rows to be independent."
    )
