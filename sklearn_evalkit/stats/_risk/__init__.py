"""Formulas for predicted risks: calibration, net benefit, centres and stability."""

from ._calibration import (
    Measure,
    brier_skill,
    has_both_classes,
    has_logit,
    linear_slope,
    logistic_intercept,
    logistic_slope,
    mean_error,
    observed_over_expected,
    spread_out,
)
from ._checks import (
    check_risks,
    check_threshold,
    check_thresholds,
    describe_certain_risks,
    risks_of,
)
from ._curve import N_CURVE_TERMS, calibration_index, logit_curve, mean_curve
from ._instability import classification_instability, prediction_spread
from ._net_benefit import (
    benefit_terms,
    harm_in_reach,
    interventions_avoided,
    lowest_treated,
    net_benefit_of_counts,
)
from ._pooling import RandomEffects, cochran_q, pool_random_effects, pool_rates
from ._size import ValidationSizeResult, validation_size

__all__ = [
    "N_CURVE_TERMS",
    "Measure",
    "RandomEffects",
    "ValidationSizeResult",
    "benefit_terms",
    "brier_skill",
    "calibration_index",
    "check_risks",
    "check_threshold",
    "check_thresholds",
    "classification_instability",
    "cochran_q",
    "describe_certain_risks",
    "harm_in_reach",
    "has_both_classes",
    "has_logit",
    "interventions_avoided",
    "linear_slope",
    "logistic_intercept",
    "logistic_slope",
    "logit_curve",
    "lowest_treated",
    "mean_curve",
    "mean_error",
    "net_benefit_of_counts",
    "observed_over_expected",
    "pool_random_effects",
    "pool_rates",
    "prediction_spread",
    "risks_of",
    "spread_out",
    "validation_size",
]
