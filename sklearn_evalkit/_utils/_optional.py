"""Lazy imports of the optional dependencies."""

import importlib
from typing import Any

_EXTRA_OF = {
    "matplotlib": "plot",
    "openpyxl": "excel",
    "optuna": "optuna",
    "pandas": "pandas",
}


def import_optional(module: str, purpose: str) -> Any:
    """Import `module`, or say which extra provides it and what needed it."""
    package = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ImportError as error:
        extra = _EXTRA_OF[package]
        raise ImportError(
            f"{purpose} needs {package}, which is not installed. Run "
            f'"pip install {package}", or install the extra sklearn-evalkit[{extra}].'
        ) from error
