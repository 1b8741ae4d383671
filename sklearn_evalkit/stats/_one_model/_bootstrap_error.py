"""Bootstrap and jackknife estimates of prediction error."""

import numpy as np
from numpy.typing import ArrayLike

from ..._utils._arrays import as_labels, encode
from ..._utils._validation import check_option
from .._arrays import finite_array, matching_arrays

# Efron's rounded weights, as in the papers, rather than 1/e and 1 - 1/e.
_APPARENT, _OUT_OF_BAG = 0.368, 0.632


def out_of_bag_error(
    losses: ArrayLike, counts: ArrayLike, *, average: str = "rows"
) -> float:
    """Mean loss on the rows that each bootstrap resample left out.

    Parameters
    ----------
    losses : array-like of shape (n_resamples, n_rows)
        The loss of each resample's model on each row. Only rows left out are read.
    counts : array-like of shape (n_resamples, n_rows)
        How often each resample drew each row.
    average : {"rows", "resamples", "pooled"}, default="rows"
        ``"rows"`` averages within each row first, skipping rows never left out: the
        leave-one-out bootstrap. ``"resamples"`` averages within each resample first.
        ``"pooled"`` averages all the losses at once.

    Returns
    -------
    float
        The out-of-bag error.

    References
    ----------
    B. Efron and R. Tibshirani (1997). Improvements on cross-validation: the .632+
    bootstrap method. Journal of the American Statistical Association 92, 548-560.

    Examples
    --------
    >>> from sklearn_evalkit.stats import out_of_bag_error
    >>> out_of_bag_error([[0, 0, 1], [0, 0, 0]], counts=[[2, 1, 0], [3, 0, 0]])
    0.25
    """
    check_option("average", average, ("rows", "resamples", "pooled"))
    left_out = finite_array("counts", counts, ndim=2) == 0
    if np.shape(losses) != left_out.shape:
        raise ValueError(
            f"losses has shape {np.shape(losses)} but counts has {left_out.shape}. "
            "Both need one line per resample and one column per row."
        )
    if not left_out.any():
        raise ValueError("No resample left a row out: counts holds no zero.")
    losses = finite_array("losses", np.where(left_out, losses, 0.0), ndim=2)
    axis = {"rows": 0, "resamples": 1, "pooled": None}[average]
    totals, sizes = (a.sum(axis=axis, keepdims=True) for a in (losses, left_out))
    return float(np.mean(totals[sizes > 0] / sizes[sizes > 0]))


def no_information_error(y_true: ArrayLike, y_pred: ArrayLike, *, loss: str) -> float:
    """The error if predictions were unrelated to targets, in linear time.

    This is the mean loss over all pairings of a target with a prediction.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
        The targets.
    y_pred : array-like of shape (n_rows,)
        The predictions of the model fitted on all rows.
    loss : {"zero_one", "squared"}
        The loss.

    Returns
    -------
    float
        The no-information error, Efron and Tibshirani's gamma.

    References
    ----------
    B. Efron and R. Tibshirani (1997). Improvements on cross-validation: the .632+
    bootstrap method. Journal of the American Statistical Association 92, 548-560.

    Examples
    --------
    >>> from sklearn_evalkit.stats import no_information_error
    >>> no_information_error([0, 0, 0, 1], [0, 0, 0, 1], loss="zero_one")
    0.375
    """
    check_option("loss", loss, ("zero_one", "squared"))
    if loss == "squared":
        true, pred = matching_arrays(y_true=y_true, y_pred=y_pred)
        return float(true.var() + pred.var() + (true.mean() - pred.mean()) ** 2)
    both = as_labels(y_true, "y_true").ravel(), as_labels(y_pred, "y_pred").ravel()
    classes, codes = encode(np.concatenate(both), "y_true or y_pred")
    sides = np.split(codes, [np.size(y_true)])
    matching_arrays(y_true=sides[0], y_pred=sides[1])
    true, pred = (np.bincount(s, minlength=len(classes)) / len(s) for s in sides)
    return float(true @ (1 - pred))


def point632_error(apparent: float, out_of_bag: float) -> float:
    """Efron's .632 estimate, ``0.368 * apparent + 0.632 * out_of_bag``.

    Parameters
    ----------
    apparent : float
        The error, or score, of the model fitted on all rows, on those rows.
    out_of_bag : float
        The same metric on rows left out of the resamples.

    Returns
    -------
    float
        The estimate.

    References
    ----------
    B. Efron (1983). Estimating the error rate of a prediction rule: improvement on
    cross-validation. Journal of the American Statistical Association 78, 316-331.

    Examples
    --------
    >>> from sklearn_evalkit.stats import point632_error
    >>> point632_error(apparent=0.0, out_of_bag=0.5)
    0.316
    """
    finite_array("apparent and out_of_bag", [apparent, out_of_bag])
    return float(_APPARENT * apparent + _OUT_OF_BAG * out_of_bag)


def point632_plus_error(
    apparent: float,
    out_of_bag: float,
    no_information: float,
    *,
    greater_is_better: bool = False,
) -> float:
    """The .632+ estimate, which weights `out_of_bag` more as the model overfits more.

    The relative overfitting rate is kept between 0 and 1. Where `out_of_bag` is worse
    than `no_information`, the estimate is ``0.632 * out_of_bag + 0.368 *
    no_information``.

    Parameters
    ----------
    apparent : float
        The error of the model fitted on all rows, on those rows.
    out_of_bag : float
        The error on rows left out of the resamples.
    no_information : float
        The error if predictions were unrelated to targets.
    greater_is_better : bool, default=False
        Whether the three numbers are scores, such as accuracy or AUC.

    Returns
    -------
    float
        The estimate.

    References
    ----------
    B. Efron and R. Tibshirani (1997). Improvements on cross-validation: the .632+
    bootstrap method. Journal of the American Statistical Association 92, 548-560.

    Examples
    --------
    >>> from sklearn_evalkit.stats import point632_plus_error
    >>> point632_plus_error(apparent=0.0, out_of_bag=0.5, no_information=0.5)
    0.5
    """
    if greater_is_better:
        return -point632_plus_error(-apparent, -out_of_bag, -no_information)
    estimate = point632_error(apparent, out_of_bag)
    finite_array("no_information", [no_information])
    gap = min(out_of_bag, no_information) - apparent
    if gap <= 0:
        return estimate
    rate = gap / (no_information - apparent)
    return float(
        estimate + gap * _APPARENT * _OUT_OF_BAG * rate / (1 - _APPARENT * rate)
    )


def optimism_corrected_error(
    apparent: float, *, on_all: ArrayLike, on_train: ArrayLike
) -> float:
    """The apparent error plus the mean optimism of the resamples' models.

    Parameters
    ----------
    apparent : float
        The error, or score, of the model fitted on all rows, on those rows.
    on_all : array-like of shape (n_resamples,)
        The same metric for each resample's model on the original rows.
    on_train : array-like of shape (n_resamples,)
        The same metric for each resample's model on its own resample.

    Returns
    -------
    float
        The estimate.

    References
    ----------
    B. Efron (1983). Estimating the error rate of a prediction rule: improvement on
    cross-validation. Journal of the American Statistical Association 78, 316-331.

    Examples
    --------
    >>> from sklearn_evalkit.stats import optimism_corrected_error
    >>> optimism_corrected_error(0.125, on_all=[0.25, 0.125], on_train=[0.125, 0.0])
    0.25
    """
    finite_array("apparent", [apparent])
    on_all, on_train = matching_arrays(on_all=on_all, on_train=on_train)
    return float(apparent + np.mean(on_all - on_train))


def jackknife_error(
    apparent: float, *, on_all: ArrayLike, on_train: ArrayLike
) -> float:
    """The apparent error plus the jackknife's estimate of its bias.

    Parameters
    ----------
    apparent : float
        The error, or score, of the model fitted on all rows, on those rows.
    on_all : array-like of shape (n_rows,)
        The same metric for each leave-one-out model on all rows.
    on_train : array-like of shape (n_rows,)
        The same metric for each leave-one-out model on its own training rows.

    Returns
    -------
    float
        ``apparent + (n_rows - 1) * mean(on_all - on_train)``.

    References
    ----------
    B. Efron (1982). The Jackknife, the Bootstrap and Other Resampling Plans. SIAM.

    Examples
    --------
    >>> from sklearn_evalkit.stats import jackknife_error
    >>> jackknife_error(0.0, on_all=[0.25, 0, 0, 0], on_train=[0, 0, 0, 0])
    0.1875
    """
    optimism = optimism_corrected_error(apparent, on_all=on_all, on_train=on_train)
    return float(apparent + (np.size(on_all) - 1) * (optimism - apparent))
