"""A search's trials, as the table that `GridSearchCV` gives."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._space import Params
from ._trials import Trials


def cv_results(trials: Trials, keys: Sequence[str]) -> dict[str, Any]:
    """The table; `keys` are the metrics' names in it."""
    tried = trials.tried
    mean_time, std_time = np.transpose([trial.fit_time for trial in tried])
    table: dict[str, Any] = {"mean_fit_time": mean_time, "std_fit_time": std_time}
    for name in dict.fromkeys(name for trial in tried for name in trial.params):
        table[f"param_{name}"] = _column([trial.params for trial in tried], name)
    table["params"] = [trial.params for trial in tried]
    example = next(trial for trial in tried if trial.can_win)
    n_splits = len(trials.procedure.planned.plan)
    skipped = np.array([n_splits - (t.dropped_after or n_splits) for t in tried])
    if skipped.any():
        table["n_splits"] = n_splits - skipped
    for position, key in enumerate(keys):
        means = np.array([trial.scores[position] for trial in tried])
        spreads = np.full(len(tried), np.nan)
        if (of_example := example.split_scores[position]) is not None:
            splits = np.full((len(of_example), len(tried)), np.nan)
            for index, trial in enumerate(tried):
                if trial.error is None:
                    own = np.asarray(trial.split_scores[position])
                    splits[: len(own), index] = own
                    spreads[index] = np.nanstd(splits[:, index])
            table |= {f"split{i}_test_{key}": row for i, row in enumerate(splits)}
        # NaN sorts last, so the failed candidates share the worst rank.
        ranks = _ranks(-example.model.metrics[position].signed_score(means))
        if skipped.any():  # the sooner a candidate left a race, the lower it ranks
            missed = np.where(np.isnan(means), n_splits, skipped)
            ranks = _ranks(ranks + len(tried) * missed)
        table[f"mean_test_{key}"], table[f"std_test_{key}"] = means, spreads
        table[f"rank_test_{key}"] = ranks.astype(np.int32)
    return table


def _ranks(losses: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(losses), losses) + 1


def _column(candidates: Sequence[Params], name: str) -> np.ma.MaskedArray:
    """One parameter's values, masked where a candidate does not have it."""
    values = {i: params[name] for i, params in enumerate(candidates) if name in params}
    numeric = all(isinstance(v, int | float | np.number) for v in values.values())
    dtype = np.array(list(values.values())).dtype if numeric else object
    column = np.ma.masked_all(len(candidates), dtype=dtype)
    for index, value in values.items():
        column.data[index], column.mask[index] = value, False
    return column
