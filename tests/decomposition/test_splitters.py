import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

from sklearn_evalkit import DisjointPairsCV, KohaviWolpertCV

X = np.random.default_rng(0).normal(size=(60, 2))
y = np.repeat([0, 1], [50, 10])
SPLITTERS = [DisjointPairsCV(3, n_repeats=2, random_state=0), KohaviWolpertCV(4)]


def test_stratified_pairs_partition_the_data_and_keep_the_class_proportions():
    splits = list(DisjointPairsCV(stratify=True, random_state=0).split(X, y))
    for (first, test), (second, other) in zip(splits[::2], splits[1::2], strict=True):
        assert_array_equal(test, other)
        assert_array_equal(np.sort(np.r_[first, second, test]), np.arange(60))
        assert y[first].sum() == y[second].sum() == 4
    assert set(np.bincount(np.concatenate([test for _, test in splits]))) == {20}
    assert len({train.tobytes() for train, _ in splits}) == 100


@pytest.mark.parametrize("train_size", [15, 0.25])
def test_pool_and_test(train_size):
    splits = list(KohaviWolpertCV(train_size=train_size, random_state=0).split(X))
    pool = np.unique([train for train, _ in splits])
    assert len(pool) == 30
    for train, test in splits:
        assert len(set(train)) == 15
        assert_array_equal(test, np.setdiff1d(np.arange(60), pool))


@pytest.mark.parametrize("cv", SPLITTERS)
def test_groups_stay_whole(cv):
    groups = np.arange(60) % 13
    for train, test in cv.split(X, y, groups):
        for rows in (train, test):
            assert np.isin(groups, groups[rows]).sum() == len(rows)


@pytest.mark.parametrize("cv", SPLITTERS)
def test_scikit_learn_takes_them(cv):
    scores = cross_val_score(GaussianNB(), X, np.arange(60) % 2, cv=cv)
    assert len(scores) == cv.get_n_splits()


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (DisjointPairsCV(), "at least 5 rows"),
        (DisjointPairsCV(2), "at least 4 rows"),
        (KohaviWolpertCV(train_size=2), "less than half"),
        (KohaviWolpertCV(train_size=0.01), "at least one"),
    ],
)
def test_too_few_rows(cv, message):
    with pytest.raises(ValueError, match=message):
        list(cv.split(X[:3]))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("groups", [None, np.arange(60) % 20])
def test_a_rare_class_varies_in_size_but_is_in_every_training_set(seed, groups):
    rare = np.arange(60) < 4
    splits = DisjointPairsCV(random_state=seed).split(X, rare, groups)
    counts = {rare[train].sum() for train, _ in splits}
    assert min(counts) == 1 < max(counts)
