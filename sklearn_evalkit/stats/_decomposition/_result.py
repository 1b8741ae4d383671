"""Average a definition's terms into a result."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._notes import Note
from ..._notes import bias_variance as say
from ..._utils._optional import import_optional
from ..._utils._result import Result, format_count, format_metric, format_number
from ._definitions import DEFINITIONS, SMALLEST_PROBABILITY, Sample
from ._prediction_layout import PredictionLayout

MAIN_TERMS = ("loss", "noise", "bias", "variance")

# Terms that are the bias or the variance under their author's name.
_ALIASES = {
    "systematic_effect": "bias",
    "variance_effect": "variance",
    "net_variance": "variance",
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DecompositionResult(Result):
    """A loss split into noise, bias and variance.

    Attributes
    ----------
    loss : float
        The mean loss, as observed. It equals ``noise + bias + variance`` for every
        method but ``"friedman"``.
    noise : float
        The part that no model can remove; zero if `noise_source` is None.
    bias : float
        The part due to the typical prediction. For squared error and Kohavi-Wolpert
        this is the squared bias, whose unbiased estimate can fall just below zero.
    variance : float
        The part due to predictions that change with the training set.
    terms : dict of str to float
        These four, followed by the further terms of the definition.
    standard_errors : dict of str to float
        For each term. They cover the sample of test rows and the finite number of
        fits, but not the sample from which all the training sets were cut.
    rows : ndarray of shape (n_rows,)
        The positions of the rows that were tested. The property `row_terms` holds each
        term for these rows.
    method : str
        The definition.
    metric : str
        The name of the loss.
    greater_is_better : bool
        Always False.
    noise_source : {"truth", "duplicates", None}
        Where the noise was taken from. With None, the bias includes it.
    n_fits : int
        The number of fitted models behind the terms.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> result = stats.decompose([0, 1], [[0, 0], [1, 0], [0, 0]], method="domingos")
    >>> result.row_terms["bias"]
    array([0., 1.])
    """

    loss: float
    noise: float
    bias: float
    variance: float
    terms: dict[str, float]
    standard_errors: dict[str, float]
    rows: np.ndarray
    method: str
    metric: str
    greater_is_better: bool = False
    noise_source: str | None
    n_fits: int
    _row_values: np.ndarray

    @property
    def row_terms(self) -> dict[str, np.ndarray]:
        """The terms of each row in `rows`; their weighted means are `terms`."""
        return dict(zip(self.terms, self._row_values, strict=True))

    def to_frame(self, *, per_row: bool = False) -> Any:
        """Return the terms as a table. Needs pandas.

        Parameters
        ----------
        per_row : bool, default=False
            Whether to give one line to each tested row, indexed by its position in the
            data, instead of one line to each term.

        Returns
        -------
        pandas.DataFrame
        """
        if not per_row:
            return super().to_frame()
        pandas = import_optional("pandas", "to_frame()")
        index = pandas.Index(self.rows, name="row")
        return pandas.DataFrame(self.row_terms, index=index)

    def _columns(self) -> Mapping[str, Any]:
        return {
            "term": list(self.terms),
            "value": list(self.terms.values()),
            "standard_error": list(self.standard_errors.values()),
        }

    def _title(self) -> str:
        return f"Bias and variance of {format_metric(self.metric, False)}"

    def _facts(self) -> Sequence[tuple[str, str]]:
        texts = {n: self._format_term(n) for n in self.terms if n not in _ALIASES}
        for alias in _ALIASES.keys() & self.terms.keys():
            texts[_ALIASES[alias]] += f" ({alias.replace('_', ' ')})"
        if self.noise_source is None:
            texts["noise"] = describe_missing_noise(self.method)
        return [
            *((name.replace("_", " "), text) for name, text in texts.items()),
            ("method", describe_method(self.method)),
            ("based on", self._basis()),
        ]

    def _format_term(self, name: str) -> str:
        value, error = format_number(self.terms[name]), self.standard_errors[name]
        if math.isnan(error):
            return value
        return f"{value} ± {format_number(float(f'{error:.2g}'))}"

    def _basis(self) -> str:
        rows = format_count(len(self.rows), "test row")
        return f"{format_count(self.n_fits, 'fit')}, {rows}"


def describe_method(method: str) -> str:
    """The definition's source, and what the plus-or-minus means."""
    source = DEFINITIONS[method].source
    return f"{source}; ± standard error for this training data"


def describe_missing_noise(method: str) -> str:
    """What a noise of zero means, where nothing was known of it."""
    if DEFINITIONS[method].additive:
        return "0 (not estimated, so the bias includes it)"
    return "0 (not estimated; the labels are taken as the truth)"


def compute_decomposition(
    method: str,
    layout: PredictionLayout,
    y: np.ndarray,
    predicted: np.ndarray,
    *,
    proba: np.ndarray | None,
    n_classes: int,
    truth: np.ndarray | None,
    corrected: bool,
) -> DecompositionResult:
    """Decompose checked predictions; `y` and `truth` cover every row of the data."""
    definition = DEFINITIONS[method]
    y = y[layout.tested]
    if method == "squared_error":
        y, predicted = y.reshape(len(y), -1), predicted.reshape(len(predicted), -1)
        observed = y
    else:
        observed = y[:, None] == np.arange(n_classes)

    if definition.has_noise and truth is not None:
        source, truth = "truth", truth[layout.tested]
    elif definition.has_noise and layout.n_duplicates:
        source, truth = "duplicates", layout.pool_mean(observed)
    else:
        source, truth = None, observed.astype(float)

    sample = Sample(layout, y, truth, predicted, proba, corrected)
    terms = definition.terms(sample)
    if source is not None and definition.additive:
        # The definitions split the loss expected under the truth. The labels at hand
        # depart from that by chance, and the bias takes up the difference.
        if source == "truth":
            terms["bias_against_truth"] = terms["bias"]
        terms["bias"] = terms["loss"] - terms["noise"] - terms["variance"]

    rows, means, errors = zip(*map(layout.summarize, terms.values()), strict=True)
    values = dict(zip(terms, means, strict=True))
    return DecompositionResult(
        **{name: values[name] for name in MAIN_TERMS},
        terms=values,
        standard_errors=dict(zip(terms, errors, strict=True)),
        rows=layout.tested,
        method=method,
        metric=definition.metric,
        noise_source=source,
        n_fits=layout.n_fits,
        _row_values=np.array(rows),
        notes=_notes(method, sample, source),
    )


def _notes(method: str, sample: Sample, source: str | None) -> tuple[Note, ...]:
    layout, notes = sample.layout, []
    if source == "duplicates":
        notes.append(say.noise_from_duplicates(layout.n_duplicates, len(layout.tested)))
    if not DEFINITIONS[method].has_noise:
        notes.append(say.no_noise_term())
    if method == "friedman":
        scale = "votes" if sample.proba is None else "probabilities"
        notes.append(say.terms_do_not_add_up(scale))
    if method == "log_loss" and sample.proba is not None:
        given = sample.proba[np.arange(len(layout.row)), sample.y[layout.row]]
        if given.min() < SMALLEST_PROBABILITY:
            notes.append(say.clipped_probabilities(SMALLEST_PROBABILITY))
    if layout.n_clusters < 2:
        notes.append(say.no_standard_errors())
    return tuple(notes)
