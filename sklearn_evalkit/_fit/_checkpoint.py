"""A folder of finished results, so that a run can be resumed.

Only the process that starts a run reads and writes it, so workers need no shared disk.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import scipy
import sklearn

from .._predictions import name_scorers
from .._splits import Dataset, Plan
from .._utils._files import atomic_write
from .._utils._validation import draw_seed
from ._fingerprint import fingerprint
from ._fit_log import FitLog, sealed, unsealed, warn_of_damage
from ._job import Job
from ._problem import Model

FORMAT_VERSION = 1

_MANIFEST = "checkpoint.json"
_CELLS = "cell-*.json"
_LOGS = "fits-*.jsonl"


def splits_key(data: Dataset, plan: Plan, seed: int, version: int) -> str:
    """The digest of what all models on one data set share.

    Keys are part of the stored format, so they rest on what the user passed and on
    plain indices, never on this package's version or its private objects.
    """
    config = sklearn.get_config()
    tests = plan.test_rows.astype(np.int64), plan.offsets.astype(np.int64)
    trains = None
    if not plan.complementary:
        trains = [fingerprint(train.astype(np.int64)) for train, _ in plan]
    return fingerprint(
        (data.X, data.given_y, data.task, data.groups, data.sample_weight),
        ((plan.timeless_design or plan.design).name, tests, trains, seed),
        (config["transform_output"], config["enable_metadata_routing"]),
        (np, scipy, sklearn),  # these stand for their versions
        version=version,
    )


def code_of(job: Job) -> tuple[Any, ...]:
    """The model, scorers and hooks that a worker runs for this job."""
    requires_estimator = [
        (m.name, m.sign, m.scorer, m.params)
        for m in job.model.metrics
        if m.requires_estimator
    ]
    model = sklearn.clone(job.model.estimator), job.model.fit_params
    return model, requires_estimator, job.resample, job.probe


def open_checkpoint(folder: Any, random_state: Any) -> tuple["Checkpoint | None", int]:
    """The `checkpoint` option of `run`, and the run's seed."""
    if folder is None:
        return None, draw_seed(random_state)
    store = Checkpoint(folder)
    return store, store.seed if random_state is None else draw_seed(random_state)


class Checkpoint:
    """A log of fits for each job, and JSON files that are written whole or not at all.

    `seed` stands in for ``random_state=None``: it is drawn once for the folder.
    """

    def __init__(self, folder: str | os.PathLike) -> None:
        if not isinstance(folder, str | os.PathLike):
            raise TypeError(f"checkpoint must be a folder's path, got {folder!r}.")
        self.folder = Path(folder).expanduser()
        with self.naming_errors():
            if self.folder.is_file():
                raise ValueError(
                    f"checkpoint must be a folder, but {folder} is a file."
                )
            self.folder.mkdir(parents=True, exist_ok=True)
            manifest = self._read(_MANIFEST)
            # Every file repeats the seed, so that losing the manifest loses nothing.
            source = manifest or next(self._intact_contents(), None)
        self.seed: int = source["seed"] if source else draw_seed(None)
        # Version 0.1 wrote no such key, and its default folds ignored the data's size.
        self.has_fixed_folds = manifest is not None and "folds_by_size" not in manifest
        self._digest_version = 1 if self.has_fixed_folds else 2
        if manifest is None:
            self._write(_MANIFEST, {"folds_by_size": True})
        self._logs: dict[str, FitLog] = {}
        self._log_keys: WeakKeyDictionary[Job, str] = WeakKeyDictionary()
        self._splits_keys: dict[tuple[Dataset, Plan, int], str] = {}

    def splits_key(self, job: Job) -> str:
        """`splits_key` of a job, worked out once for all that share it."""
        shared = job.data, job.plan, job.seed
        if shared not in self._splits_keys:
            self._splits_keys[shared] = splits_key(*shared, self._digest_version)
        return self._splits_keys[shared]

    def cell_key(self, job: Job, model: Model, scoring: Any) -> str:
        """The digest of all that a model's scores on a job's splits depend on."""
        return fingerprint(
            self.splits_key(job),
            (sklearn.clone(model.estimator), model.fit_params),
            (name_scorers(scoring), [metric.params for metric in model.metrics]),
            # Left out when None, as it is from the keys of version 0.1.0.
            *([] if job.data.pos_label is None else [job.data.pos_label]),
            version=self._digest_version,
        )

    def log_of(self, job: Job) -> FitLog:
        """The fits of a job. Metrics that are scored from them are not in its key."""
        if job not in self._log_keys:
            self._log_keys[job] = self._log_key(job)
        key = self._log_keys[job]
        path = self.folder / _LOGS.replace("*", key)
        return self._logs.setdefault(key, FitLog(path, self.seed))

    def _log_key(self, job: Job) -> str:
        return fingerprint(
            self.splits_key(job),
            (job.plan.numbers.astype(np.int64), job.kept_responses, job.all_rows),
            sorted(job.ranked_responses),
            code_of(job),
            version=self._digest_version,
        )

    def load(self, key: str) -> dict[str, Any] | None:
        """What was saved under `key`, or None."""
        return self._read(_CELLS.replace("*", key))

    def save(self, key: str, content: dict[str, Any]) -> None:
        """Store plain JSON types under `key`."""
        self._write(_CELLS.replace("*", key), content)

    def discard(self, key: str) -> None:
        """Forget what was saved under `key`."""
        with self.naming_errors():
            (self.folder / _CELLS.replace("*", key)).unlink(missing_ok=True)

    def require_writable(self) -> None:
        """Fail now, and not after the first fit."""
        with self.naming_errors(), tempfile.TemporaryFile(dir=self.folder) as file:
            file.write(b"?")

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        """Say in an error of the file system that it is about the checkpoint."""
        try:
            yield
        except OSError as error:
            message = (
                f"The checkpoint folder {self.folder} cannot be written: "
                f"{error.strerror or error}. Fix that, or pass another folder."
            )
            raise type(error)(message) from error

    def _intact_contents(self) -> Iterator[dict[str, Any]]:
        for path in sorted(self.folder.glob(_CELLS)):
            yield from filter(None, [unsealed(path, path.read_bytes(), FORMAT_VERSION)])
        for path in sorted(self.folder.glob(_LOGS)):
            yield from FitLog(path, 0).entries()

    def _read(self, name: str) -> dict[str, Any] | None:
        path = self.folder / name
        if not path.exists():
            return None
        content = unsealed(path, path.read_bytes(), FORMAT_VERSION)
        if content is None:
            warn_of_damage(path)
        return content

    def _write(self, name: str, content: dict[str, Any]) -> None:
        text = sealed(name, {"format": FORMAT_VERSION, "seed": self.seed, **content})
        with self.naming_errors(), atomic_write(self.folder / name) as file:
            file.write(text.encode("ascii"))
