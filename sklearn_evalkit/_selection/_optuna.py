"""Optuna searches: turning a space into suggestions, and copying a user's sampler."""

import copyreg
import threading
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np

from .._utils._warnings import capture_warnings
from ._space import Params, is_optuna_distribution

_PLAIN = (type(None), bool, int, float, str)
_LOCK = type(threading.Lock())
_TAIL = 1e-9


def is_sampler(search: Any) -> bool:
    return hasattr(search, "sample_independent") and not isinstance(search, type)


def allow_copies(search: Any) -> None:
    """The genetic samplers hold a lock, which neither deepcopy nor pickle can take."""
    for sampler in _samplers_in(search):
        if any(isinstance(value, _LOCK) for value in vars(sampler).values()):
            copyreg.pickle(type(sampler), _without_locks)


def _without_locks(sampler: Any) -> tuple[Any, ...]:
    locks = [name for name, v in vars(sampler).items() if isinstance(v, _LOCK)]
    state = {name: v for name, v in vars(sampler).items() if name not in locks}
    return _with_locks, (type(sampler), locks), state


def _with_locks(kind: type, locks: list[str]) -> Any:
    sampler: Any = object.__new__(kind)
    vars(sampler).update({name: threading.Lock() for name in locks})
    return sampler


def _samplers_in(search: Any) -> Iterator[Any]:
    """A sampler, then those that it wraps."""
    if is_sampler(search):
        yield search
        for value in vars(search).values():
            yield from _samplers_in(value)


def _is_a(sampler: Any, name: str) -> bool:
    return any(kind.__name__ == name for kind in type(sampler).__mro__)


def named_values(search: Any) -> dict[str, list[Any]]:
    """The values that a sampler was told to try. Optuna offers no public way to ask."""
    named: dict[str, list[Any]] = {}
    for sampler in _samplers_in(search):
        if _is_a(sampler, "GridSampler"):
            named = sampler._search_space | named
        elif _is_a(sampler, "PartialFixedSampler"):
            named = {name: [v] for name, v in sampler._fixed_params.items()} | named
    return named


def check_named_values(search: Any, branches: list[Params]) -> None:
    """Refuse a sampler whose own values do not fit the space."""
    named, known = named_values(search), {name for b in branches for name in b}
    for name, values in named.items():
        if name not in known:
            raise ValueError(
                f"The sampler names {name!r}, but param_grid has only {sorted(known)}. "
                "Use the same names in both."
            )
        offered = [branch[name] for branch in branches if name in branch]
        for value in values:
            if not any(_may_hold(candidates, value) for candidates in offered):
                raise ValueError(
                    f"The sampler names {name}={value!r}, which param_grid does not "
                    "list. Add it there, or drop it from the sampler."
                )
    if any(_is_a(sampler, "GridSampler") for sampler in _samplers_in(search)) and (
        len(branches) > 1 or known - named.keys()
    ):
        raise ValueError(
            "A GridSampler needs one dict as param_grid, and values for all its names, "
            f"{sorted(known)}. search='grid' goes through any list of dicts."
        )


def _may_hold(values: Any, value: Any) -> bool:
    if not isinstance(values, list):
        return True  # a distribution, whose bounds Optuna too lets a named value pass
    if isinstance(value, (*_PLAIN, np.generic)) and value in values:
        return True
    return repr(value) in map(repr, values)


def suggest(trial: Any, branches: list[Params], named: dict[str, list[Any]]) -> Params:
    """Ask a trial for one point of the space."""
    branch, prefix = branches[0], ""
    if len(branches) > 1:
        number = trial.suggest_categorical("branch", range(len(branches)))
        branch, prefix = branches[number], f"{number}:"
    params = {}
    for name, values in sorted(branch.items()):
        if name in named:
            with capture_warnings():  # that a database could not store such values
                params[name] = trial.suggest_categorical(name, named[name])
        else:
            params[name] = _suggest_value(trial, prefix + name, values)
    return params


def _suggest_value(trial: Any, name: str, values: Any) -> Any:
    if isinstance(values, list):
        if all(type(v) in _PLAIN for v in values) and len({*values}) == len(values):
            return trial.suggest_categorical(name, values)
        # Optuna stores only plain values, and takes 1 for 1.0, so it picks a position.
        return values[trial.suggest_categorical(name, range(len(values)))]
    if hasattr(values, "choices"):
        return trial.suggest_categorical(name, values.choices)
    if is_optuna_distribution(values):
        ask = trial.suggest_int if isinstance(values.low, int) else trial.suggest_float
        return ask(name, values.low, values.high, step=values.step, log=values.log)
    # Searching over quantiles keeps the shape of a scipy distribution.
    value = values.ppf(trial.suggest_float(name, _TAIL, 1 - _TAIL))
    # ppf always returns floats. A draw has the type that a random search would pass.
    is_integer = isinstance(values.rvs(random_state=0), Integral) and value % 1 == 0
    return int(value) if is_integer else float(value)
