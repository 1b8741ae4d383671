"""Random partitions and resamples that keep groups whole and classes in proportion."""

import math
from collections.abc import Callable, Iterator
from decimal import Decimal
from numbers import Integral
from typing import Any

import numpy as np

from .._notes.splits import small_bootstrap_strata
from .._utils._arrays import as_labels, check_same_length, encode
from .._utils._validation import check_count, check_fraction, check_option, warn
from ..stats._resampler import Resampler, merge_lone_units

_MAX_AUTO_CLASSES = 20
_MAX_BINS = 10
_ROWS_PER_BIN = 20
_SMALL_STRATUM = 5
_MAX_REDRAWS = 2_000
_DRAWS_AT_ONCE = 2**15


class Units:
    """The things that are drawn: groups when there are any, otherwise rows.

    `codes` and `group_codes` number each row's class and group from 0. A group's
    stratum is the rarest class in it, which spreads that class as evenly as whole
    groups allow.
    """

    def __init__(
        self, n_rows: int, codes: np.ndarray | None, group_codes: np.ndarray | None
    ) -> None:
        self.noun = "row" if group_codes is None else "group"
        self.of_row = np.arange(n_rows) if group_codes is None else group_codes
        self.count = int(self.of_row.max(initial=-1)) + 1
        self.strata = np.zeros(self.count, dtype=np.intp)
        if codes is not None and group_codes is None:
            self.strata = codes
        elif codes is not None:
            rarity = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
            np.maximum.at(self.strata, self.of_row, rarity[codes])

    @classmethod
    def for_splitter(cls, X: Any, y: Any, groups: Any, stratify: Any) -> "Units":
        """Read the arguments of a splitter's `split`."""
        strata = _strata_of(y, stratify)
        given = None if isinstance(stratify, bool | str) else stratify
        n_rows = check_same_length(X=X, y=y, groups=groups, stratify=given)
        group_codes = None if groups is None else encode(groups, "groups")[1]
        return cls(n_rows, strata, group_codes)

    def require(self, minimum: int, purpose: str, fix: str = "") -> None:
        """Refuse when there are fewer than `minimum` units."""
        if self.count < minimum:
            counted = "n_samples" if self.noun == "row" else "n_groups"
            raise ValueError(
                f"{purpose} needs at least {minimum} {self.noun}s, but "
                f"{counted}={self.count}. {fix or f'Provide more {self.noun}s.'}"
            )

    def _shuffled_by_stratum(self, rng: np.random.Generator) -> np.ndarray:
        order = rng.permutation(self.count)
        return order[np.argsort(self.strata[order], kind="stable")]

    def draw_folds(self, n_folds: int, rng: np.random.Generator) -> np.ndarray:
        """Each row's fold. Units are dealt like cards, one stratum after another."""
        folds = np.empty(self.count, dtype=np.intp)
        dealt = rng.permutation(n_folds)[np.arange(self.count) % n_folds]
        folds[self._shuffled_by_stratum(rng)] = dealt
        return folds[self.of_row]

    def draw_subset(
        self, size: int, rng: np.random.Generator, *, every_stratum: bool = False
    ) -> np.ndarray:
        """A mask of the rows of `size` units, with the strata in proportion.

        With `every_stratum`, a stratum whose share rounds to nothing gets one unit.
        """
        order = self._shuffled_by_stratum(rng)
        steps = (np.arange(size) * self.count + rng.integers(self.count)) // size
        chosen = np.zeros(self.count, dtype=bool)
        chosen[order[steps]] = True
        if every_stratum:
            strata = self.strata[order]
            sizes = np.bincount(self.strata)
            drawn = np.bincount(self.strata[chosen], minlength=len(sizes))
            for stratum in np.flatnonzero((sizes > 0) & (drawn == 0)):
                taken = np.bincount(self.strata[chosen])
                if taken.max() > 1:
                    chosen[order[chosen[order] & (strata == taken.argmax())][0]] = False
                chosen[order[strata == stratum][0]] = True
        return chosen[self.of_row]

    def subset(self, rows: np.ndarray) -> "Units":
        """The units of some rows, which must hold whole groups."""
        kept, of_row = np.unique(self.of_row[rows], return_inverse=True)
        part = Units(len(of_row), None, of_row)
        part.noun, part.strata = self.noun, self.strata[kept]
        return part

    def draw_resamples(
        self,
        n_resamples: int,
        rng: np.random.Generator,
        *,
        balanced: bool = False,
        accept: Callable[[np.ndarray], Any] = np.any,
    ) -> Iterator[np.ndarray]:
        """Yield how often each row is drawn, for each bootstrap resample.

        A resample is redrawn until `accept` approves its mask of rows left out.
        """
        self.require(2, "The bootstrap")
        strata = merge_lone_units(self.strata) if self.noun == "group" else self.strata
        members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
        if len(members) > max(_MAX_AUTO_CLASSES, self.count / _SMALL_STRATUM):
            warn(small_bootstrap_strata(len(members), self.count, self.noun))

        def row_counts(drawn: np.ndarray) -> np.ndarray:
            return np.bincount(drawn, minlength=self.count)[self.of_row]

        if balanced:
            resamples = _balanced_resamples(
                members, n_resamples, rng, lambda drawn: accept(row_counts(drawn) == 0)
            )
            yield from map(row_counts, resamples)
            return
        resampler, attempts = Resampler(strata), _attempts()
        while n_resamples:
            n_drawn = min(n_resamples, max(_DRAWS_AT_ONCE // len(self.of_row), 1))
            counts = resampler.draw(n_drawn, rng).take(self.of_row, axis=1)
            for resample, left_out in zip(counts, counts == 0, strict=True):
                if accept(left_out):
                    yield resample
                    n_resamples, attempts = n_resamples - 1, _attempts()
                else:
                    next(attempts)


def _attempts() -> Iterator[int]:
    yield from range(_MAX_REDRAWS)
    raise ValueError(
        "Could not draw a bootstrap resample that leaves enough rows out to test on: "
        "the classes or groups are too small. Use more data, merge rare classes, or "
        "turn stratification off."
    )


def _balanced_resamples(
    members: list[np.ndarray],
    n_resamples: int,
    rng: np.random.Generator,
    accept: Callable[[np.ndarray], Any],
) -> np.ndarray:
    """Resamples in which every unit is drawn `n_resamples` times in all."""
    if n_resamples < 2:
        raise ValueError(
            "A single balanced resample holds every row and leaves none to test on. "
            "Use n_resamples of at least 2, or balanced=False."
        )
    drawn = np.tile(np.concatenate(members).astype(np.int32), (n_resamples, 1))
    edges = np.cumsum([len(stratum) for stratum in members])[:-1]

    def shuffled(resamples: np.ndarray) -> np.ndarray:
        blocks = np.split(resamples, edges, axis=1)
        return np.hstack([rng.permutation(b.ravel()).reshape(b.shape) for b in blocks])

    drawn = shuffled(drawn)
    for index in range(n_resamples):
        for _ in _attempts():
            if accept(drawn[index]):
                break
            # Reshuffling two resamples together keeps the balance.
            pair = [index, (index + int(rng.integers(1, n_resamples))) % n_resamples]
            redrawn = shuffled(drawn[pair])
            if accept(redrawn[1]):
                drawn[pair] = redrawn
    return drawn


def count_units(name: str, size: float, total: int) -> int:
    """Turn a count or a share of `total` into a count, rounding up."""
    if isinstance(size, Integral):
        return check_count(name, size, maximum=None)
    # Rounding first keeps 0.07 * 100 = 7.000000000000001 from becoming 8.
    return math.ceil(round(check_fraction(name, size) * total, 9))


def check_stratify(stratify: Any) -> None:
    """Refuse a `stratify` that is neither an option nor one value for each row."""
    if isinstance(stratify, str) or not hasattr(stratify, "__len__"):
        check_option("stratify", stratify, ["auto", True, False])


def strata_from(values: Any, name: str) -> np.ndarray:
    """Each row's stratum: its label, or its quantile bin if the values measure."""
    labels, codes = _encode_strata(values, name)
    if _is_categorical(values, labels) or len(labels) <= _MAX_AUTO_CLASSES:
        return codes
    counts = np.bincount(codes)
    scattered = counts.min() == 1 and counts.mean() < _SMALL_STRATUM
    if _are_whole(labels) and not scattered:
        return codes
    n_bins = min(_MAX_BINS, len(codes) // _ROWS_PER_BIN)
    bins = (np.cumsum(counts) - counts / 2) * n_bins // len(codes)
    return bins.astype(np.intp)[codes]


def _encode_strata(values: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """As `encode`, with measurements that are held as objects turned into numbers."""
    labels, codes = encode(values, name)
    if labels.dtype == object and any(isinstance(v, float | Decimal) for v in labels):
        labels = labels.astype(float)
    return labels, codes


def _is_categorical(values: Any, labels: np.ndarray) -> bool:
    kind = str(getattr(values, "dtype", "")).lower()
    return kind.startswith(("categor", "enum")) or labels.dtype.kind not in "iuf"


def _are_whole(labels: np.ndarray) -> bool:
    return bool(np.all(labels == np.round(labels)))


def _strata_of(y: Any, stratify: Any) -> np.ndarray | None:
    """The codes to stratify on, or None."""
    check_stratify(stratify)
    if not isinstance(stratify, bool | str):
        return strata_from(stratify, "stratify")
    if y is None and stratify is True:
        raise ValueError("stratify=True needs y. Pass y, or use stratify=False.")
    if y is None or stratify is False:
        return None
    values = as_labels(y, "y")
    if values.ndim == 0 or values.size != len(values):
        if stratify is True:
            raise ValueError(
                "stratify=True needs one label per row, but y has several columns. "
                "Use stratify=False."
            )
        return None
    if stratify is True:
        return strata_from(y, "y")
    labels, codes = _encode_strata(values, "y")
    if _is_categorical(y, labels):
        return codes
    few = len(labels) <= _MAX_AUTO_CLASSES and np.all(np.bincount(codes) >= 2)
    return codes if _are_whole(labels) and few else None
