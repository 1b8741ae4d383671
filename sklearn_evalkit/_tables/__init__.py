"""Score tables: reading them from files and frames, and writing them for papers."""

from ._export import PaperTable
from ._read import as_score_table, read_scores
from ._table import ScoreTable

__all__ = ["PaperTable", "ScoreTable", "as_score_table", "read_scores"]
