"""Choosing a model, and estimating how good the choice really is."""

from ._compare_search import compare_search
from ._default_space import default_search_space
from ._nested_cv import NestedCV
from ._nested_result import NestedCVResult
from ._selector import ModelSelector
from ._selector_result import ModelSelectionResult

__all__ = [
    "ModelSelectionResult",
    "ModelSelector",
    "NestedCV",
    "NestedCVResult",
    "compare_search",
    "default_search_space",
]
