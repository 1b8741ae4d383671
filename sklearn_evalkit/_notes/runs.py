"""Notes on models that were run several times, as with several seeds."""

from ._note import info


@info
def one_run() -> str:
    return (
        "There is one run, so the result is about that run. Another seed could give "
        "another result."
    )


@info
def two_runs() -> str:
    return (
        "Two runs say little about the variance between runs, so all of their "
        "difference is counted as that. A third run would narrow the interval."
    )
