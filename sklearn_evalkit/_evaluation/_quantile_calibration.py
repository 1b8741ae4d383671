"""Whether each predicted quantile has its share of the rows at or below it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._estimation import estimate_metric
from .._notes import gather_notes
from .._predictions._holder import Predictions
from .._utils._result import format_level, format_number
from .._utils._validation import check_fraction
from ..metrics import get_scorer
from ..plot import QuantileCalibrationDisplay
from ._calibration import CalibrationResult
from ._risks import format_ends


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class _QuantileCalibration(CalibrationResult):
    """`predicted` holds the levels, and `observed` the coverage of each."""

    def plot(self, ax: Any = None) -> QuantileCalibrationDisplay:  # type: ignore[override]
        """Draw the observed against the nominal coverage, on `ax` or a new figure."""
        level = format_level(self.confidence_level)
        has_intervals = np.isfinite(self.band).any()
        return QuantileCalibrationDisplay(
            nominal=self.predicted,
            observed=self.observed,
            confidence_intervals=self.band,
            label=f"{self.model}, with {level} intervals"
            if has_intervals
            else self.model,
        ).plot(ax)

    def _title(self) -> str:
        return f"Calibration of {self.model}: share of rows at or below each quantile"

    def _columns(self) -> dict[str, Any]:
        low, high = self.band.T
        columns = {"nominal": self.predicted, "observed": self.observed}
        return columns | {"ci_low": low, "ci_high": high}

    def _table(self) -> list[list[str]]:
        header = ["nominal", "observed", f"{format_level(self.confidence_level)} CI"]
        return [header] + [
            [f"{nominal:g}", format_number(observed), format_ends(low, high)]
            for nominal, observed, low, high in zip(
                *self._columns().values(), strict=True
            )
        ]


def calibration(
    runs: Predictions, model: str | None, estimand: str, confidence_level: float
) -> CalibrationResult:
    """The coverage of each quantile, estimated as any other metric is."""
    name, levels = runs.pick(model), runs.data.quantiles or ()
    confidence_level = check_fraction("confidence_level", confidence_level)
    results = {
        f"quantile {level:g}": estimate_metric(
            runs,
            name,
            runs.metric(name, get_scorer("coverage", level=level)),
            estimand=estimand,
            confidence_level=confidence_level,
        )
        for level in levels
    }
    by_level = list(results.values())
    return _QuantileCalibration(
        model=name,
        intercept=None,
        slope=None,
        oe_ratio=None,
        ici=None,
        confidence_intervals={},
        predicted=np.array(levels),
        observed=np.array([result.estimate for result in by_level]),
        band=np.array([r.confidence_interval or (np.nan, np.nan) for r in by_level]),
        classes=(),
        confidence_level=confidence_level,
        description=by_level[0].description,
        about=runs.about,
        notes=gather_notes({key: result.notes for key, result in results.items()}),
    )
