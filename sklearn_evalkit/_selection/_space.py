"""Search spaces: checking them, and turning their points into estimators."""

import difflib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from sklearn import clone
from sklearn.model_selection import ParameterGrid

from .._utils._validation import MAX_SIMULATED, check_count

Params = dict[str, Any]

# With two values, the winner is on an edge whichever it is.
_MIN_VALUES_FOR_AN_EDGE = 3


def check_space(param_grid: Any) -> list[Params]:
    """The branches of a space, each mapping names to a list or a distribution."""
    branches = [param_grid] if isinstance(param_grid, Mapping) else param_grid
    if not isinstance(branches, Sequence) or not all(
        isinstance(branch, Mapping) for branch in branches
    ):
        raise TypeError(
            "param_grid must be a dict of values to try, a list of such dicts or, for "
            f"an Optuna search, a function of a trial, got {param_grid!r}."
        )
    if not param_grid:
        raise ValueError(
            "param_grid is empty, so there is nothing to select. List the values to "
            "try, as in {'C': [0.1, 1, 10]}, or score one model with ErrorEstimator."
        )
    return [
        {name: _check_values(name, values) for name, values in branch.items()}
        for branch in branches
    ]


def _check_values(name: Any, values: Any) -> Any:
    if not isinstance(name, str):
        raise TypeError(f"The keys of param_grid must be names, got {name!r}.")
    if hasattr(values, "rvs") or is_optuna_distribution(values):
        return values
    is_listed = isinstance(values, Sequence) or getattr(values, "ndim", 0) == 1
    if isinstance(values, str) or not is_listed:
        raise TypeError(
            f"param_grid[{name!r}] must be a list of values or a distribution, got "
            f"{values!r}. Put a single value in a list."
        )
    if not len(values):
        raise ValueError(f"param_grid[{name!r}] is empty. List at least one value.")
    check_count(f"The length of param_grid[{name!r}]", len(values), 1, MAX_SIMULATED)
    return list(values)


def is_optuna_distribution(values: Any) -> bool:
    return type(values).__module__ == "optuna.distributions"


def representatives(branches: list[Params]) -> Iterator[Params]:
    """A few points that hold every name with every step that it may address."""
    for branch in branches:
        grid = {}
        for name, values in branch.items():
            if isinstance(values, list):
                has_steps = any(hasattr(value, "get_params") for value in values)
                grid[name] = values if has_steps else values[:1]
            elif hasattr(values, "rvs"):
                grid[name] = [values.rvs(random_state=0)]
            else:
                grid[name] = getattr(values, "choices", None) or [values.low]
        yield from ParameterGrid(grid)


def make_candidate(estimator: Any, params: Params) -> Any:
    """A clone with these parameters, which shares no object with the space."""
    candidate = clone(estimator)
    try:
        return (
            candidate.set_params(**clone(params, safe=False)) if params else candidate
        )
    except (AttributeError, ValueError) as error:
        known = candidate.get_params()
        unknown = [name for name in params if name not in known]
        if not unknown:
            raise
        name = unknown[0]
        close = [key for key in known if key.endswith(f"__{name}")]
        close = close or difflib.get_close_matches(name, known, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else "See its get_params()."
        raise ValueError(
            f"Invalid parameter {name!r} in param_grid: {type(estimator).__name__} has "
            f"none of that name, given {describe(params)}. {hint}"
        ) from error


def describe(params: Mapping[str, Any]) -> str:
    """``C=10, kernel=rbf``."""
    return ", ".join(f"{k}={brief(v)}" for k, v in params.items()) or "defaults"


def candidate_names(candidates: Sequence[Mapping[str, Any]]) -> list[str]:
    """The parameters that vary, without the steps' prefixes where that is clear."""
    keys = {key for params in candidates for key in params}
    texts = [
        {key: brief(value) for key, value in params.items()} for params in candidates
    ]
    varied = {key for key in keys if len({text.get(key) for text in texts}) > 1} or keys
    short = {key: key.rpartition("__")[2] for key in varied}
    if len(set(short.values())) < len(short):
        short = {key: key for key in varied}
    names = [
        ", ".join(f"{short[key]}={text[key]}" for key in sorted(varied & text.keys()))
        or "defaults"
        for text in texts
    ]
    counts = Counter(names)
    return [n if counts[n] == 1 else f"{n} (#{i})" for i, n in enumerate(names)]


def brief(value: Any) -> str:
    """A parameter's value on one line."""
    return f"{value:.4g}" if isinstance(value, float) else " ".join(str(value).split())


def is_number(value: Any) -> bool:
    """Whether the value has a place on an axis."""
    is_real = isinstance(value, Real) and not isinstance(value, bool)
    return is_real and bool(np.isfinite(float(value)))


def edges_of(winner: Params, branches: Sequence[Params]) -> dict[str, str]:
    """The winner's parameters at the "lowest" or "highest" listed for its model."""
    steps = {k: type(v) for k, v in winner.items() if hasattr(v, "get_params")}

    def lists_the_model(branch: Params) -> bool:
        return all(
            isinstance(branch.get(name), list) and kind in map(type, branch[name])
            for name, kind in steps.items()
        )

    peers = list(filter(lists_the_model, branches))
    edges = {}
    for name, value in winner.items():
        choices = [branch[name] for branch in peers if name in branch]
        if not all(isinstance(listed, list) for listed in choices):
            continue  # the ends of a few random draws are not those of the range
        values = [item for listed in choices for item in listed]
        numbers = set(filter(is_number, values))
        # None, "all" and infinity stand for no limit, which lies beyond every number.
        is_open = not all(map(is_number, values))
        if not is_number(value) or len(numbers) + is_open < _MIN_VALUES_FOR_AN_EDGE:
            continue
        if value == min(numbers):
            edges[name] = "lowest"
        elif value == max(numbers) and not is_open:
            edges[name] = "highest"
    return edges
