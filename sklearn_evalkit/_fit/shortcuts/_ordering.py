"""Each row's nearest rows in order, with the ties among them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

from ._problem import BLOCK_SIZE, EPSILON, Problem, sums_exactly, typical_row

# Below this many pairs, scikit-learn's checks cost more than the search.
_FEW_PAIRS = 40_000
# In screening, each group of this many candidates is represented by its nearest.
_GROUP = 16


@dataclass(frozen=True, eq=False)
class Ordering:
    """Arrays of (depth, queries), nearest first."""

    # Positions among the candidates; one past the last where the order is unknown.
    neighbors: np.ndarray
    targets: np.ndarray
    distances: np.ndarray
    # The relative error of the distances that a real fit computes.
    error: np.ndarray
    # Neighbours that a real fit may take in any order share a group number.
    groups: np.ndarray
    # Whether the neighbour's group has more than one target.
    mixed: np.ndarray


class Search:
    """Finds neighbours among the candidates as the model's own algorithm would."""

    def __init__(
        self, model: Any, problem: Problem, candidates: np.ndarray, k: int
    ) -> None:
        self.X, self.y, self.candidates = problem.X, problem.y, candidates
        power = model.p if model.metric == "minkowski" else None
        euclidean = power == 2 or model.metric in ("euclidean", "l2")
        self.metric = "euclidean" if euclidean else "cityblock"
        self.algorithm = model.algorithm
        if self.algorithm == "auto":
            few_rows = k >= problem.plan.train_sizes.min() // 2
            self.algorithm = "brute" if self.X.shape[1] > 15 or few_rows else "kd_tree"
        # Brute force subtracts squared norms, whose rounding can swamp a distance.
        self.uses_norms = (
            euclidean and self.algorithm == "brute" and not sums_exactly(self.X).all()
        )

    def order(self, rows: np.ndarray, depth: int) -> Ordering:
        """Order the `depth` nearest candidates of each of these rows."""
        queries = self.X[rows]
        distances, neighbors = (
            np.ascontiguousarray(nearest.T) for nearest in self._nearest(queries, depth)
        )
        squares = distances**2
        slack = squares
        if self.uses_norms:
            slack = squares + np.einsum("np,np->n", queries, queries)
        slack = slack * (8 * EPSILON * (4 + np.sqrt(self.X.shape[1])))

        apart = np.diff(squares, axis=0) > slack[1:]
        groups = np.zeros(neighbors.shape, dtype=np.int32)
        np.cumsum(apart, axis=0, out=groups[1:])
        targets = self.y[self.candidates][neighbors]
        mixed = np.zeros(neighbors.shape, dtype=bool)
        places, columns = np.nonzero(~apart & (targets[1:] != targets[:-1]))
        if len(places):
            mixed[groups[places, columns], columns] = True
            mixed = np.take_along_axis(mixed, groups, axis=0)
        if depth < len(self.candidates):
            # The last group may go on beyond this depth.
            neighbors[groups == groups[-1]] = len(self.candidates)
        error = slack / np.maximum(squares, 1e-200)
        return Ordering(neighbors, targets, distances, error, groups, mixed)

    def _nearest(
        self, queries: np.ndarray, depth: int
    ) -> tuple[np.ndarray, np.ndarray]:
        candidates = self.X[self.candidates]
        if len(queries) * len(candidates) < _FEW_PAIRS:
            distances = cdist(queries, candidates, self.metric)
            neighbors = np.argsort(distances, axis=1)[:, :depth]
            return np.take_along_axis(distances, neighbors, axis=1), neighbors
        # A tree wins in few dimensions, and a screen needs many rows to discard.
        screens = queries.shape[1] > 5 and len(candidates) >= 2 * _GROUP * depth
        if screens and self.metric == "euclidean":
            nearest = _screen(queries, candidates, depth)
            if nearest is not None:
                return nearest
        search = NearestNeighbors(algorithm=self.algorithm, metric=self.metric)
        return search.fit(candidates).kneighbors(queries, depth)


def _screen(
    queries: np.ndarray, candidates: np.ndarray, depth: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Rule out far rows in single precision, and measure the rest exactly.

    Gives up, with None, if ties or rounding let too many rows through.
    """
    n_candidates, n_features = candidates.shape
    origin = typical_row(candidates)
    left, right = queries - origin, candidates - origin
    scale = max(np.abs(left).max(), np.abs(right).max()) or 1
    left, right = left / scale, right / scale
    norms = np.einsum("np,np->n", left, left)
    # Their product is the squared distance, less the query's squared norm.
    left = np.column_stack([left, np.ones(len(left))]).astype(np.float32)
    right = np.vstack([-2 * right.T, np.einsum("np,np->n", right, right)])
    right = right.astype(np.float32, order="C")
    rounding = 8 * (n_features + 4) * float(np.finfo(np.float32).eps)

    distances = np.empty((len(queries), depth))
    neighbors = np.empty((len(queries), depth), dtype=np.intp)
    step = max(2 * BLOCK_SIZE // n_candidates, 32)
    for start in range(0, len(queries), step):
        part = slice(start, start + step)
        rough = left[part] @ right
        # At least `depth` rows are as near as the best of the `depth`-th best group.
        groups = rough[:, : n_candidates // _GROUP * _GROUP]
        best = groups.reshape(len(rough), _GROUP, -1).min(axis=1)
        limit = np.partition(best, depth - 1, axis=1)[:, depth - 1]
        limit += rounding * (2 * norms[part] + np.abs(limit)) + 1e-30
        query, kept = np.divmod(np.flatnonzero(rough <= limit[:, None]), n_candidates)
        counts = np.bincount(query)
        if counts.max() > _GROUP * depth:
            return None
        gaps = candidates.take(kept, axis=0)
        gaps -= np.repeat(queries[part], counts, axis=0)
        squares = np.full((len(counts), counts.max()), np.inf)
        squares[np.arange(counts.max()) < counts[:, None]] = np.einsum(
            "np,np->n", gaps, gaps
        )
        order = np.argsort(squares, axis=1)[:, :depth]
        distances[part] = np.sqrt(np.take_along_axis(squares, order, axis=1))
        neighbors[part] = kept[order + (np.cumsum(counts) - counts)[:, None]]
    return distances, neighbors
