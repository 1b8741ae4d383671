"""CountVectorizer and TfidfVectorizer, with each document tokenised once."""

from collections import Counter
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import (
    CountVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)


def is_vectorizer(step: Any) -> bool:
    """Whether `Tokens` can stand in for this step."""
    is_known = type(step) in (CountVectorizer, TfidfVectorizer)
    return is_known and step.input == "content" and step.vocabulary is None


class Tokens:
    """The counts of every term in every document.

    A split's matrices keep even the real ones' order of entries within a row, which
    sets the rounding in later steps, so any model can follow.
    """

    def __init__(self, vectorizer: Any, documents: Any, container: type) -> None:
        self.vectorizer, self.container = vectorizer, container
        counters = [
            Counter(terms) for terms in map(vectorizer.build_analyzer(), documents)
        ]
        terms = sorted(set().union(*counters))
        columns = {term: column for column, term in enumerate(terms)}
        # Within a row, the terms stay in the order that the document brings them.
        indices = [columns[term] for counter in counters for term in counter]
        counts = [count for counter in counters for count in counter.values()]
        starts = np.cumsum([0, *map(len, counters)])
        self.counts = sparse.csr_matrix(
            (counts, indices, starts), (len(counters), len(terms)), vectorizer.dtype
        )
        if vectorizer.binary:
            self.counts.data.fill(1)
        self.in_order = self.counts.sorted_indices()

    def transform(self, train: np.ndarray, queried: np.ndarray) -> tuple[Any, Any]:
        """The matrices of the training rows and the queried rows, as after a fit."""
        X, model = self.counts[train], self.vectorizer
        first = np.full(X.shape[1], X.nnz)
        np.minimum.at(first, X.indices, np.arange(X.nnz))
        by_term = X.tocsc()
        kept = self._vocabulary(by_term)
        # The real step numbers the terms as it meets them, and sorts each row by that.
        as_met = np.argsort(first[kept]).astype(X.indices.dtype)
        X = by_term[:, kept[as_met]].tocsr()
        X = self.container((X.data, as_met.take(X.indices), X.indptr), X.shape)
        queries = self.container(self.in_order[queried][:, kept])
        if type(model) is CountVectorizer:
            return X, queries
        names = "norm", "use_idf", "smooth_idf", "sublinear_tf"
        weigher = TfidfTransformer(
            **{name: getattr(model, name) for name in names}
        ).fit(X)
        return weigher.transform(X, copy=False), weigher.transform(queries, copy=False)

    def _vocabulary(self, X: Any) -> np.ndarray:
        model = self.vectorizer
        low, high = (
            int(limit) if isinstance(limit, Integral) else limit * X.shape[0]
            for limit in (model.min_df, model.max_df)
        )
        documents = np.diff(X.indptr)
        kept = np.flatnonzero((documents >= max(low, 1)) & (documents <= high))
        if not len(kept):
            raise ValueError("No term is left.")
        if model.max_features is not None and len(kept) > model.max_features:
            # The same sort of the same numbers breaks ties as the real step does.
            totals = np.asarray(X.sum(axis=0)).ravel()[kept]
            kept = np.sort(kept[(-totals).argsort()[: model.max_features]])
        return kept

    def gives(
        self, train: np.ndarray, queried: np.ndarray, real: tuple[Any, Any]
    ) -> bool:
        """Whether the matrices of this split are the real ones, bit for bit."""
        return all(
            (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
            and all(
                np.array_equal(getattr(ours, part), getattr(theirs, part))
                for part in ("indptr", "indices", "data")
            )
            for ours, theirs in zip(self.transform(train, queried), real, strict=True)
        )
