"""Fit once, or bring predictions, then ask. Each question has its own file."""

from ._calibration import CalibrationResult
from ._chance import ChanceTestResult, chance_test
from ._decision_curve import DecisionCurveResult
from ._evaluate import evaluate
from ._evaluation import Evaluation
from ._instability import InstabilityResult
from ._learning_curve import LearningCurveResult, learning_curve
from ._per_class import PerClassResult
from ._score_interval import score_interval
from ._subgroups_result import SubgroupResult
from ._summary_result import SummaryResult
from ._threshold_curve import ThresholdCurveResult

__all__ = [
    "CalibrationResult",
    "ChanceTestResult",
    "DecisionCurveResult",
    "Evaluation",
    "InstabilityResult",
    "LearningCurveResult",
    "PerClassResult",
    "SubgroupResult",
    "SummaryResult",
    "ThresholdCurveResult",
    "chance_test",
    "evaluate",
    "learning_curve",
    "score_interval",
]
