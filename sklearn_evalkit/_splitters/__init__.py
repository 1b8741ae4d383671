"""Splitters to pass as ``cv=``, here and anywhere in scikit-learn."""

from ._bootstrap import Bootstrap, Bootstrap632
from ._forward import ForwardCV
from ._partitions import FiveByTwoCV, Jackknife
from ._three_way import train_validation_test_split

__all__ = [
    "Bootstrap",
    "Bootstrap632",
    "FiveByTwoCV",
    "ForwardCV",
    "Jackknife",
    "train_validation_test_split",
]
