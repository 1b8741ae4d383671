"""The scores of a benchmark's cells, in its checkpoint."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import clone

from .._estimation import CVMethod
from .._fit import (
    Checkpoint,
    Job,
    agrees,
    discard_stale,
    find_stale,
    needs_checking,
    run,
)
from .._predictions import name_scorers
from .._utils._estimators import nested_objects
from .._utils._validation import warn
from .._utils._warnings import capture_warnings
from ._cells import Cell, score_cell

Place = tuple[str, str]  # a data set's name and a model's


class SavedCells:
    """The scores in a checkpoint.

    A cell whose predictions are stored too is scored again from them. Cells that have
    only scores, as in checkpoints from version 0.1.0, are in `without_fits`.
    """

    def __init__(
        self, store: Checkpoint, jobs: Mapping[Place, Job], scoring: Any, n_jobs: Any
    ) -> None:
        self.store, self.jobs = store, jobs
        self.keys = {
            place: store.cell_key(job, job.model, scoring)
            for place, job in jobs.items()
        }
        self.found = {
            place: Cell(saved["scores"], _or_nan(saved["fit_time"]))
            for place, key in self.keys.items()
            if (saved := store.load(key) or self._under_first_key(jobs[place], scoring))
        }
        scores_only = [p for p in self.found if not store.log_of(jobs[p]).path.exists()]
        to_verify = [
            p for p in scores_only if needs_checking(jobs[p], name_scorers(scoring))
        ]
        # Leave-one-out has one pooled score, which one split cannot verify.
        unverifiable = [p for p in to_verify if jobs[p].plan.design.one_row_out]
        if unverifiable:
            name = jobs[unverifiable[0]].model.name
            warn(
                f"The checkpoint's score of {name} cannot be checked by one fit, as it "
                "pools leave-one-out splits. Such cells are recomputed, once.",
                UserWarning,
            )
        everything = list(jobs.values())
        stale = find_stale(store, everything, n_jobs)
        stale += self._differing(
            [p for p in to_verify if p not in unverifiable], n_jobs
        )
        discarded = discard_stale(store, everything, stale)
        for place in [
            p for p in self.found if jobs[p] in discarded or p in unverifiable
        ]:
            store.discard(self.keys[place])
            del self.found[place]
        self.without_fits = {p: self.found[p] for p in scores_only if p in self.found}
        self.n_resumed = len(self.without_fits)

    def _under_first_key(self, job: Job, scoring: Any) -> dict[str, Any] | None:
        """A cell of 0.1.0, in which ``CVMethod(pooled=)`` was False by default."""
        estimator = clone(job.model.estimator)
        searches = [
            item
            for item in nested_objects(estimator)
            if isinstance(getattr(item, "method", None), CVMethod)
            and item.method.pooled is None
        ]
        if not searches:
            return None
        for search in searches:
            search.method = replace(search.method, pooled=False)
        model = replace(job.model, estimator=estimator)
        saved = self.store.load(self.store.cell_key(job, model, scoring))
        return None if saved is None or saved.get("has_fits") else saved

    def _differing(self, places: list[Place], n_jobs: Any) -> list[Job]:
        """The jobs whose first split, fitted again, gets other scores."""
        jobs = [self.jobs[place] for place in places]
        firsts = [replace(job, plan=job.plan.subset([0])) for job in jobs]
        with capture_warnings():  # a fit that fails here fails again when recomputed
            records = run(firsts, n_jobs=n_jobs, error_score=np.nan)
            fresh = [score_cell(record, keep_going=True).scores for record in records]
        return [
            job
            for place, job, scores in zip(places, jobs, fresh, strict=True)
            if not agrees([row[:1] for row in self.found[place].scores], scores)
        ]

    def save(self, place: Place, cell: Cell) -> None:
        """Keep a cell that was just scored, unless it failed or is there already."""
        job, earlier = self.jobs[place], self.found.get(place)
        # The format has no NaN, so a cell with one resumes from its fits alone.
        has_nan = bool(np.isnan(cell.scores).any())
        if (earlier or has_nan) and self.store.log_of(job).n_restored == len(job.plan):
            self.n_resumed += 1
        if cell.error is None and not has_nan and cell != earlier:
            content = {
                "dataset": place[0],
                "model": place[1],
                "metrics": [metric.name for metric in job.model.metrics],
                "scores": cell.scores,
                "fit_time": None if math.isnan(cell.fit_time) else cell.fit_time,
                "has_fits": True,
            }
            self.store.save(self.keys[place], content)


def _or_nan(seconds: float | None) -> float:
    return math.nan if seconds is None else seconds
