"""A model's true score: on fresh rows, and by formulas apart from the package's."""

import numpy as np
from sklearn import clone
from sklearn.base import is_classifier


def _share(part, whole):
    return part / whole if whole else np.nan


def _auc(y, risk, weights):
    level = np.unique(risk, return_inverse=True)[1]
    positive, negative = (np.bincount(level, weights * side) for side in (y, 1 - y))
    pairs_won = positive @ (np.cumsum(negative) - negative / 2)
    return _share(pairs_won, positive.sum() * negative.sum())


def _of_several_classes(metric, y, probabilities, weights):
    n_classes, weights = probabilities.shape[1], weights / weights.sum()
    table = np.zeros((n_classes, n_classes))
    np.add.at(table, (y, probabilities.argmax(axis=1)), weights)
    hits, real, called = table.diagonal(), table.sum(axis=1), table.sum(axis=0)
    beyond_chance = hits.sum() - real @ called
    match metric:
        case "error":
            return 1 - hits.sum()
        case "ber":
            return 1 - np.mean(hits / real)
        case "macro_f":
            return np.mean(2 * hits / (real + called))
        case "kappa":
            return beyond_chance / (1 - real @ called)
        case "mcc":
            spreads = (1 - real @ real) * max(1 - called @ called, 0)
            return beyond_chance / np.sqrt(spreads) if spreads else 0.0
        case "log_loss":
            of_truth = probabilities[np.arange(len(y)), y]
            return -weights @ np.log(of_truth.clip(np.finfo(float).eps))
    raise ValueError(f"There is no formula for {metric!r} on several classes.")


def true_score(metric, y, predicted, weights):
    """`predicted` is a regressor's value, the probability of class 1, or of several."""
    if predicted.ndim == 2:
        return _of_several_classes(metric, y, predicted, weights)
    weights, says_yes = weights / weights.sum(), predicted > 0.5
    hits, real, called = weights @ (y * says_yes), weights @ y, weights @ says_yes
    match metric:
        case "error":
            return real + called - 2 * hits
        case "own_accuracy":
            return 1 - (real + called - 2 * hits)
        case "ber":
            return (1 - hits / real + (called - hits) / (1 - real)) / 2
        case "ppv":
            return _share(hits, called)
        case "f1":
            return 2 * hits / (real + called)
        case "roc_auc":
            return _auc(y, predicted, weights)
        case "log_loss":
            of_truth = np.where(y, predicted, 1 - predicted)
            return -weights @ np.log(of_truth.clip(np.finfo(float).eps))
        case "brier" | "mse":
            return weights @ (y - predicted) ** 2
        case "mae":
            return weights @ np.abs(y - predicted)
        case "r2":
            return 1 - weights @ (y - predicted) ** 2 / (weights @ (y - real) ** 2)
    raise ValueError(f"There is no formula for {metric!r}.")


def fresh_predictions(model, X, y, fresh):
    fitted = clone(model).fit(X, y)
    if is_classifier(model):
        probabilities = fitted.predict_proba(fresh)
        return probabilities if len(fitted.classes_) > 2 else probabilities[:, 1]
    return fitted.predict(fresh)
