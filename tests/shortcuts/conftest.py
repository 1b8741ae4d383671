import pytest

from sklearn_evalkit._fit.shortcuts import _logistic


@pytest.fixture(autouse=True)
def _take_shortcuts_on_few_splits(monkeypatch):
    """These tests use few splits, on which unscaled columns would be declined."""
    monkeypatch.setattr(_logistic, "_FEW_FITS", 0)
