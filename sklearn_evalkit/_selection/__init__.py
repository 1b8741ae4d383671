"""Choosing a model, and estimating how good the choice really is."""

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
    "default_search_space",
]
