"""Matching a later argument to the items of a long table, by their names."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._utils._frames import is_pandas
from ._index import is_numbered


def by_item(name: str, values: Any, items: np.ndarray, has_plain_order: bool) -> Any:
    """The entries of `values` in the order of `items`.

    A dict, or a pandas object's index, names its items. Anything else goes by position,
    if the table left no doubt about their order.
    """
    if isinstance(values, Mapping):
        keys, entries = list(values), list(values.values())
    elif is_pandas(values) and _names_items(values.index):
        keys, entries = values.index.tolist(), None
    elif has_plain_order:
        return values.reset_index(drop=True) if is_pandas(values) else values
    else:
        raise ValueError(
            f"{name} does not name its items, and the table did not list them in "
            "sorted order, so the two could be mismatched. Pass a dict from each item "
            "to its value, such as dict(zip(frame['item'], frame['topic'])), or a "
            "pandas Series that is indexed by item."
        )
    position = {key: place for place, key in enumerate(keys)}
    try:
        places = [position[item] for item in items.tolist()]
    except KeyError as error:
        raise ValueError(
            f"{name} has no entry for the item {error.args[0]!r}. Its keys, or its "
            "index, must be the items, as after frame.set_index('item')."
        ) from None
    if entries is not None:
        return [entries[place] for place in places]
    last = values.iloc[[position[key] for key in keys]]
    if len(position) < len(keys) and not last.equals(values):
        raise ValueError(
            f"{name} gives some item two different values. Give each item one."
        )
    return values.iloc[places].reset_index(drop=True)


def _names_items(index: Any) -> bool:
    return index.name is not None or not is_numbered(index)
