"""A plan: splits drawn once, with the design that they form."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._data._dataset import Dataset
from .._notes import Note
from .._notes.splits import identical_repeats, identical_splits
from ._designs import (
    BOOTSTRAP,
    BOOTSTRAP632,
    HOLDOUT,
    KFOLD,
    LOO,
    RESUBSTITUTION,
    Design,
)


class Source(NamedTuple):
    """Where a subset's `rows` lie in the full data, which has this size and index."""

    rows: np.ndarray
    n_samples: int
    index: Any


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Plan:
    """Split i tests on ``test_rows[offsets[i]:offsets[i + 1]]``.

    A repeat's splits are consecutive; each holdout or resample is a repeat of its own.
    `trains` is None, as a whole or for one split, where the training set is simply all
    the rows not tested; a bootstrap may have `draws` instead, each row's count in each
    resample. `numbers` are the splits' positions in the plan that they were first drawn
    in. `is_default` marks a plan that the user left to us, and `is_listed` one that
    they gave split by split.

    `times` ranks the rows by time, from 0, where the splits go forward in it. A single
    holdout has them too if its test rows all come last, though it may be no time
    series. `timeless_design` is what a forward plan would be taken for without them;
    checkpoint keys hold its name. `adjustment` says what was done to prevent a leak.
    `source` is set where the splits were cut down to a subset of the rows.
    """

    design: Design
    n_samples: int
    test_rows: np.ndarray
    offsets: np.ndarray
    trains: tuple[np.ndarray | None, ...] | None
    repeat: np.ndarray
    fold: np.ndarray
    numbers: np.ndarray
    draws: np.ndarray | None = None
    is_default: bool = False
    is_listed: bool = False
    times: np.ndarray | None = None
    timeless_design: Design | None = None
    adjustment: str = ""
    source: Source | None = None
    notes: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return ((self.train(i), self.test(i)) for i in range(len(self)))

    def test(self, index: int) -> np.ndarray:
        return self.test_rows[self.offsets[index] : self.offsets[index + 1]]

    def train(self, index: int) -> np.ndarray:
        if self.draws is not None:
            return np.arange(self.n_samples).repeat(self.draws[index])
        stored = None if self.trains is None else self.trains[index]
        if stored is not None:
            return stored.astype(np.intp)
        untested = np.ones(self.n_samples, dtype=bool)
        untested[self.test(index)] = False
        return np.flatnonzero(untested)

    def train_counts(self, start: int, stop: int) -> np.ndarray:
        """How often each row is in each of these splits' training sets."""
        if self.draws is not None:
            return self.draws[start:stop].astype(np.intp)
        stop = min(stop, len(self))
        counts = np.ones((stop - start, self.n_samples), dtype=np.intp)
        splits = np.repeat(np.arange(stop - start), self.test_sizes[start:stop])
        counts[splits, self.test_rows[self.offsets[start] : self.offsets[stop]]] = 0
        for index, stored in enumerate((self.trains or ())[start:stop]):
            if stored is not None:
                counts[index] = np.bincount(stored, minlength=self.n_samples)
        return counts

    @property
    def complementary(self) -> bool:
        return self.trains is None and self.draws is None

    @cached_property
    def test_sizes(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def train_sizes(self) -> np.ndarray:
        if self.draws is not None:
            return self.draws.sum(axis=1, dtype=np.intp)
        sizes = self.n_samples - self.test_sizes
        for index, stored in enumerate(self.trains or ()):
            if stored is not None:
                sizes[index] = len(stored)
        return sizes

    def entry_offsets(self, all_rows: bool) -> np.ndarray:
        """Where each split's predictions start: of its test rows, or of all rows."""
        return np.arange(len(self) + 1) * self.n_samples if all_rows else self.offsets

    @cached_property
    def split_of_row(self) -> np.ndarray:
        """The split of each entry of `test_rows`."""
        return np.repeat(np.arange(len(self)), self.test_sizes)

    @property
    def n_repeats(self) -> int:
        return int(np.count_nonzero(np.diff(self.repeat))) + 1

    @property
    def n_folds(self) -> int:
        return int(self.fold.max()) + 1

    @cached_property
    def first_identical(self) -> np.ndarray:
        """For each split, the first one with the same training and test rows."""
        first = np.arange(len(self))
        if self.design.one_row_out:
            return first
        seen: dict[int, int] = {}
        for index in range(len(self)):
            other = seen.setdefault(hash(self.test(index).tobytes()), index)
            if other != index and all(
                np.array_equal(rows(index), rows(other))
                for rows in (self.test, self.train)
            ):
                first[index] = other
        return first

    def subset(self, splits: Any) -> "Plan":
        """Some of the splits, by position or mask, with their seeds unchanged."""
        splits = np.arange(len(self))[splits]
        positions: Any
        if len(splits) and (np.diff(splits) == 1).all():
            # Views, so that cutting a plan into chunks does not double its memory.
            edges = self.offsets[splits[0] : splits[-1] + 2]
            positions, offsets = slice(edges[0], edges[-1]), edges - edges[0]
            lines: Any = slice(splits[0], splits[-1] + 1)
        else:
            (positions, offsets), lines = gather_segments(self.offsets, splits), splits
        return replace(
            self,
            test_rows=self.test_rows[positions],
            offsets=offsets,
            trains=self.trains and tuple(self.trains[index] for index in splits),
            draws=None if self.draws is None else self.draws[lines],
            repeat=self.repeat[splits],
            fold=self.fold[splits],
            numbers=self.numbers[splits],
        )

    def resamples_only(self) -> "Plan":
        """Bootstrap632's plan without its splits on all rows; any other as it is."""
        if self.design is not BOOTSTRAP632:
            return self
        return replace(self.subset(~self.tests_training_rows), design=BOOTSTRAP)

    @cached_property
    def copies(self) -> np.ndarray:
        """A mask of the splits whose repeat equals an earlier one, in any order."""
        if (
            self.draws is not None
            or self.n_repeats == 1
            or not self.design.exchangeable
        ):
            return np.zeros(len(self), dtype=bool)
        # A sum of random tokens, one for each row, stands for a set of rows.
        tokens = np.random.default_rng(0).integers(
            2**63, size=self.n_samples, dtype=np.uint64
        )
        keys = np.add.reduceat(tokens[self.test_rows], self.offsets[:-1])
        if len(np.unique(keys)) == len(keys):
            return np.zeros(len(self), dtype=bool)
        keys += np.array([tokens[::-1][train].sum() for train, _ in self])
        repeats = np.split(keys, np.flatnonzero(np.diff(self.repeat)) + 1)
        first: dict[bytes, int] = {}
        is_copy = [
            first.setdefault(np.sort(r).tobytes(), i) != i
            for i, r in enumerate(repeats)
        ]
        return np.repeat(is_copy, list(map(len, repeats)))

    def without_copies(self) -> "Plan":
        """Each repeat once, since duplicated splits would pass for more evidence.

        Where a splitter drew some of its repeats alike by chance, they stay.
        """
        if not self.copies.any():
            return self
        kept = self.subset(~self.copies)
        if self.is_kfold and kept.n_repeats == 1:
            note = identical_repeats(self.n_repeats, self.n_folds)
        elif self.is_listed:
            note = identical_splits(int(self.copies.sum()), len(self))
        else:
            return self
        repeat = np.unique(kept.repeat, return_inverse=True)[1]
        return replace(kept, repeat=repeat, notes=(*self.notes, note))

    def describe(self) -> str:
        """The design in words, for results and error messages."""
        return ", ".join(filter(None, [self.design.describe(self), self.adjustment]))

    def refusal(self, needs: str, fix: str) -> ValueError:
        """The error for a method that `needs` other splits; the design may advise."""
        advice = self.design.advice or fix
        return ValueError(f"{needs}, but cv gave {self.describe()}. {advice}")

    @property
    def is_kfold(self) -> bool:
        """Whether these are folds of several rows each, repeated or not."""
        return self.design is KFOLD

    @property
    def is_holdout(self) -> bool:
        """Whether these are random test sets, drawn independently of each other."""
        return self.design is HOLDOUT

    @property
    def is_resubstitution(self) -> bool:
        return self.design is RESUBSTITUTION

    @property
    def is_resampled(self) -> bool:
        """Whether these are several random test sets, as folds or as holdouts."""
        return (self.is_kfold or self.is_holdout) and len(self) > 1

    @property
    def forward_times(self) -> np.ndarray | None:
        """`times` of splits that go forward, and not of a holdout that only might."""
        return self.times if self.design.ordered else None

    def follows_its_design(self) -> bool:
        """Whether the splits have the properties that the design's intervals need."""
        design = self.design
        if (np.diff(self.repeat) < 0).any() or (design.ordered and self.times is None):
            return False
        if design.one_row_out and self.test_sizes.max() > 1:
            return False
        if design.resamples and self.complementary:
            return False
        if not design.partitions:
            return True
        tests = self.repeat[self.split_of_row].astype(np.int64) * self.n_samples
        return bool(np.diff(np.sort(tests + self.test_rows)).all())

    def leaves_one_unit_out(self, data: Dataset) -> bool:
        """Whether each row, or each group, is tested once and alone."""
        return self.design.partitions and len(self) == self.n_folds == data.units.count

    @cached_property
    def tests_training_rows(self) -> np.ndarray:
        """A mask of the splits that Bootstrap632 adds, which train and test on all."""
        return (self.test_sizes == self.n_samples) & (self.design is BOOTSTRAP632)


def gather_segments(
    offsets: np.ndarray, segments: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The flat positions of some segments, and their offsets once gathered."""
    sizes = offsets[segments + 1] - offsets[segments]
    gathered = offsets_of(sizes)
    shift = np.repeat(offsets[segments] - gathered[:-1], sizes)
    return np.arange(gathered[-1]) + shift, gathered


def offsets_of(sizes: Any) -> np.ndarray:
    """Where consecutive segments of these sizes start, and where the last ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.intp)])


def plan_from_folds(folds: Any) -> Plan:
    """k-fold from each row's fold (0 to k - 1), with one line per repetition."""
    folds = np.atleast_2d(folds)
    n_repeats, n_samples = folds.shape
    n_folds = int(folds.max()) + 1
    split_of_row = folds + n_folds * np.arange(n_repeats)[:, None]
    numbers = np.arange(n_repeats * n_folds)
    return Plan(
        design=LOO if folds.shape == (1, n_folds) else KFOLD,
        n_samples=n_samples,
        test_rows=np.argsort(folds, axis=1, kind="stable").ravel(),
        offsets=offsets_of(np.bincount(split_of_row.ravel())),
        trains=None,
        repeat=numbers // n_folds,
        fold=numbers % n_folds,
        numbers=numbers,
    )


def plan_from_draws(resamples: Iterable[np.ndarray]) -> Plan:
    """A bootstrap, from how often each resample draws each row."""
    draws = np.array([counts.astype(np.uint16) for counts in resamples])
    n_resamples, n_samples = draws.shape
    left_out = np.flatnonzero(draws == 0)
    offsets = np.searchsorted(left_out, np.arange(n_resamples + 1) * n_samples)
    numbers = np.arange(n_resamples)
    left_out -= np.repeat(numbers * n_samples, np.diff(offsets))
    return Plan(
        design=BOOTSTRAP,
        n_samples=n_samples,
        test_rows=left_out,
        offsets=offsets,
        trains=None,
        draws=draws,
        repeat=numbers,
        fold=0 * numbers,
        numbers=numbers,
    )


def plan_from_rows(
    design: Design,
    n_samples: int,
    tests: Sequence[np.ndarray],
    trains: Iterable[np.ndarray] = (),
) -> Plan:
    """Valid splits, each a repetition. Without `trains`, all other rows train."""
    numbers = np.arange(len(tests))
    return Plan(
        design=design,
        n_samples=n_samples,
        test_rows=np.concatenate(tests),
        offsets=offsets_of([len(test) for test in tests]),
        trains=tuple(np.asarray(train, np.int32) for train in trains) or None,
        repeat=numbers,
        fold=0 * numbers,
        numbers=numbers,
    )
