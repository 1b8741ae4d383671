"""The table of designs. Other code reads a design's fields, and never its name."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from .._utils._result import format_count


class SplitCounts(Protocol):
    """What a design needs of a plan to describe it."""

    @property
    def n_repeats(self) -> int: ...

    @property
    def n_folds(self) -> int: ...

    def __len__(self) -> int: ...


@dataclass(frozen=True, kw_only=True)
class Design:
    """A kind of plan, and what may be concluded from it.

    `name` is shown as a record's `design`, and is part of stored formats. `variance`
    names the rule that gives the default standard error.
    """

    name: str
    describe: Callable[[SplitCounts], str] = field(compare=False, repr=False)
    variance: str | None = None
    # No training set holds a test row, or a row twice; of OTHER, that is only assumed.
    holds_out: bool = False
    # Training sets are drawn with replacement, and tested on the rows left out.
    resamples: bool = False
    # Each repeat tests every row once.
    partitions: bool = False
    # A repeat may have several splits. Otherwise each split is a repeat of its own.
    has_folds: bool = False
    one_row_out: bool = False
    # The splits are drawn alike, so that their scores vary about one mean.
    exchangeable: bool = False
    # Every test row comes after its training rows in time.
    ordered: bool = False
    # What a refusal of this design advises, in place of a method's own advice.
    advice: str | None = field(default=None, compare=False, repr=False)

    def __reduce__(self) -> tuple[Callable[[str], "Design"], tuple[str]]:
        return design_named, (self.name,)


KFOLD = Design(
    name="kfold",
    describe=lambda p: f"{format_count(p.n_repeats, 'repeat')} of {p.n_folds} folds",
    variance="resampled",
    holds_out=True,
    partitions=True,
    has_folds=True,
    exchangeable=True,
)
LOO = Design(
    name="loo",
    describe=lambda p: "leave-one-out",
    variance="resampled",
    holds_out=True,
    partitions=True,
    has_folds=True,
    one_row_out=True,
    exchangeable=True,
)
HOLDOUT = Design(
    name="holdout",
    describe=lambda p: format_count(len(p), "holdout split"),
    variance="resampled",
    holds_out=True,
    exchangeable=True,
)
BOOTSTRAP = Design(
    name="bootstrap",
    describe=lambda p: format_count(len(p), "bootstrap resample"),
    variance="resampled",
    resamples=True,
    exchangeable=True,
)
BOOTSTRAP632 = Design(
    name="bootstrap632", describe=lambda p: f"{len(p)} splits of Bootstrap632"
)
RESUBSTITUTION = Design(name="resubstitution", describe=lambda p: "resubstitution")
FORWARD = Design(
    name="forward",
    describe=lambda p: f"{format_count(len(p), 'split')} forward in time",
    variance="blocks",
    holds_out=True,
    has_folds=True,
    ordered=True,
    advice=(
        "Keep these splits, since random ones would train on the future, and use the "
        "default method and interval, which take blocks of time as their units."
    ),
)
OTHER = Design(
    name="other",
    describe=lambda p: f"{format_count(len(p), 'split')} of no standard design",
    holds_out=True,
    has_folds=True,
)

DESIGNS = {
    design.name: design
    for design in (
        KFOLD,
        LOO,
        HOLDOUT,
        BOOTSTRAP,
        BOOTSTRAP632,
        RESUBSTITUTION,
        FORWARD,
        OTHER,
    )
}


def design_named(name: str) -> Design:
    """The design that a stored plan names."""
    return DESIGNS[name]
