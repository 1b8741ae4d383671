"""The published definitions of bias and variance.

Each function gives every term one value per entry (one fit's prediction for one row).
A row's term is the mean over its entries, and their spread gives the standard error.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from ..._utils._validation import check_option
from ._prediction_layout import PredictionLayout

Terms = dict[str, np.ndarray]

SMALLEST_PROBABILITY = float(np.finfo(float).eps)  # as in scikit-learn's log_loss


@dataclass(frozen=True)
class Sample:
    """What a definition is computed from.

    `y` and `truth` follow the layout's rows, `predicted` and `proba` its entries.
    Classes are codes from 0 and `truth` is P(class | x). In regression `y`, `predicted`
    and `truth`, which is E(y | x), have one column per output.
    """

    layout: PredictionLayout
    y: np.ndarray
    truth: np.ndarray
    predicted: np.ndarray
    proba: np.ndarray | None
    corrected: bool


def zero_one_loss(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return (y != predicted).astype(float)


def squared_loss(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    squares = np.subtract(y, predicted, dtype=float) ** 2
    return squares[:, 0] if squares.shape[1] == 1 else squares.mean(axis=1)


def log_probabilities(proba: np.ndarray) -> np.ndarray:
    """Clip, renormalise and take the logarithm."""
    clipped = np.maximum(proba, SMALLEST_PROBABILITY, dtype=float)
    clipped /= clipped.sum(axis=1, keepdims=True)
    return np.log(clipped, out=clipped)


def _spread(sample: Sample, around_mean: np.ndarray) -> np.ndarray:
    """Turn a variance with divisor M into one with M - 1, if that is wanted."""
    if not sample.corrected:
        return around_mean
    counts = sample.layout.counts
    return around_mean * (counts / (counts - 1))[sample.layout.row]


def _squared_error(sample: Sample) -> Terms:
    layout, predicted = sample.layout, sample.predicted
    if layout.partner is not None:
        variance = squared_loss(predicted, predicted[layout.partner]) / 2
    else:
        mean = layout.row_mean(predicted)[layout.row]
        variance = _spread(sample, squared_loss(mean, predicted))
    return {
        "loss": squared_loss(sample.y[layout.row], predicted),
        "noise": squared_loss(sample.y, sample.truth)[layout.row],
        "bias": squared_loss(sample.truth[layout.row], predicted) - variance,
        "variance": variance,
    }


def _kohavi_wolpert(sample: Sample) -> Terms:
    layout, predicted, row = sample.layout, sample.predicted, sample.layout.row

    def distance_to(shares: np.ndarray) -> np.ndarray:
        """Half the squared distance from each one-hot prediction to `shares`."""
        return (1 + (shares**2).sum(axis=1))[row] / 2 - shares[row, predicted]

    if layout.partner is not None:
        variance = zero_one_loss(predicted, predicted[layout.partner]) / 2
    else:
        shares = layout.vote_shares(predicted, sample.truth.shape[1])
        variance = _spread(sample, distance_to(shares))
    return {
        "loss": zero_one_loss(sample.y[row], predicted),
        "noise": (1 - (sample.truth**2).sum(axis=1))[row] / 2,
        "bias": distance_to(sample.truth) - variance,
        "variance": variance,
    }


class _Votes:
    """Per entry, what the definitions with a main prediction have in common."""

    def __init__(self, sample: Sample) -> None:
        truth, predicted, row = sample.truth, sample.predicted, sample.layout.row
        shares = sample.layout.vote_shares(predicted, truth.shape[1])
        main, bayes = shares.argmax(axis=1)[row], truth.argmax(axis=1)[row]
        self.loss = zero_one_loss(sample.y[row], predicted)
        self.biased = zero_one_loss(bayes, main)
        self.off_main = zero_one_loss(main, predicted)
        self.on_bayes = predicted == bayes
        # The true probability of the Bayes class, the main class and the predicted one.
        self.p_bayes = truth[row, bayes]
        self.p_main = truth[row, main]
        self.p_predicted = truth[row, predicted]


def _kong_dietterich(sample: Sample) -> Terms:
    votes = _Votes(sample)
    return {
        "loss": votes.loss,
        "noise": np.zeros_like(votes.loss),
        "bias": votes.biased,
        "variance": votes.loss - votes.biased,
    }


def _breiman(sample: Sample) -> Terms:
    votes = _Votes(sample)
    excess = votes.p_bayes - votes.p_predicted
    return {
        "loss": votes.loss,
        "noise": 1 - votes.p_bayes,
        "bias": votes.biased * excess,
        "variance": (1 - votes.biased) * excess,
    }


def _domingos(sample: Sample) -> Terms:
    votes = _Votes(sample)
    harmful = (1 - votes.biased) * votes.off_main
    helpful = votes.biased * votes.on_bayes
    return {
        "loss": votes.loss,
        "noise": votes.on_bayes - votes.p_predicted,  # the paper's c1 * N
        "bias": votes.biased,
        "variance": harmful - helpful,
        "unbiased_variance": harmful,
        "biased_variance": helpful,
        "net_variance": harmful - helpful,
        "raw_variance": votes.off_main,
    }


def _james(sample: Sample) -> Terms:
    votes = _Votes(sample)
    systematic_effect = votes.p_bayes - votes.p_main
    variance_effect = votes.p_main - votes.p_predicted
    return {
        "loss": votes.loss,
        "noise": 1 - votes.p_bayes,
        "bias": systematic_effect,
        "variance": variance_effect,
        "systematic_effect": systematic_effect,
        "variance_effect": variance_effect,
        "raw_bias": votes.biased,
        "raw_variance": votes.off_main,
    }


def _friedman(sample: Sample) -> Terms:
    layout, row = sample.layout, sample.layout.row
    estimate = (
        sample.predicted if sample.proba is None else sample.proba[:, 1]
    ).astype(float)
    positive = sample.truth[row, 1]
    return {
        "loss": zero_one_loss(sample.y[row], sample.predicted),
        "noise": np.minimum(positive, 1 - positive),
        "bias": np.sign(0.5 - positive) * (estimate - 0.5),
        "variance": (estimate - layout.row_mean(estimate)[row]) ** 2,
        "boundary_error": zero_one_loss(positive > 0.5, sample.predicted),
    }


def _log_loss(sample: Sample) -> Terms:
    assert sample.proba is not None
    layout, row = sample.layout, sample.layout.row
    log_proba = log_probabilities(sample.proba)
    log_central = special.log_softmax(layout.row_mean(log_proba), axis=1)
    central = np.exp(log_central)

    def cross_entropy(shares: np.ndarray) -> np.ndarray:
        return -np.einsum("ij,ij->i", shares[row], log_proba)

    noise = special.entr(sample.truth).sum(axis=1)[row]
    variance = cross_entropy(central) - special.entr(central).sum(axis=1)[row]
    return {
        "loss": -log_proba[np.arange(len(row)), sample.y[row]],
        "noise": noise,
        "bias": cross_entropy(sample.truth) - noise - variance,
        "variance": variance,
    }


@dataclass(frozen=True)
class Definition:
    """One row of the table of definitions."""

    terms: Callable[[Sample], Terms]
    source: str
    metric: str = "0-1 error"
    uses_pairs: bool = False
    uses_proba: bool = False
    has_noise: bool = True
    additive: bool = True


DEFINITIONS = {
    "squared_error": Definition(
        _squared_error, "Geman et al. (1992)", "mean squared error", uses_pairs=True
    ),
    "kohavi_wolpert": Definition(
        _kohavi_wolpert, "Kohavi and Wolpert (1996)", uses_pairs=True
    ),
    "domingos": Definition(_domingos, "Domingos (2000)"),
    "james": Definition(_james, "James (2003)"),
    "kong_dietterich": Definition(
        _kong_dietterich, "Kong and Dietterich (1995)", has_noise=False
    ),
    "breiman": Definition(_breiman, "Breiman (1996)"),
    "friedman": Definition(
        _friedman, "Friedman (1997)", uses_proba=True, additive=False
    ),
    "log_loss": Definition(_log_loss, "Heskes (1998)", "log loss", uses_proba=True),
}


def check_correction(method: str, correction: Any) -> bool:
    """Whether the variance over all fits gets the divisor M - 1."""
    check_option("correction", correction, ["auto", True, False])
    if correction == "auto":
        return method == "kohavi_wolpert"
    if correction and not DEFINITIONS[method].uses_pairs:
        raise ValueError(
            f"method={method!r} has no finite-sample correction; only "
            "'kohavi_wolpert' and 'squared_error' do. Leave correction='auto'."
        )
    return correction


def check_class_count(method: str, n_classes: int) -> None:
    """Refuse a definition that has no meaning for this many classes."""
    if method == "friedman" and n_classes != 2:
        raise ValueError(
            f"method='friedman' is defined for two classes, but there are {n_classes}. "
            "Choose 'kohavi_wolpert', 'domingos' or 'james', which take any number."
        )
