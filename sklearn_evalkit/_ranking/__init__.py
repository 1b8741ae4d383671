"""Compare many models over many data sets."""

from .._tables import ScoreTable, read_scores
from ._benchmark import Benchmark
from ._benchmark_result import BenchmarkResult
from ._rank import rank_models
from ._ranking_result import RankingResult

__all__ = [
    "Benchmark",
    "BenchmarkResult",
    "RankingResult",
    "ScoreTable",
    "rank_models",
    "read_scores",
]
