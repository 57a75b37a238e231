"""A copy of what an object remembers, made without knowing its fields."""

from typing import Any

import numpy as np

from explore_nav.maps.pose import Pose

Memory = dict[str, Any]


def memory_of(holder: object) -> Memory:
    """The attributes that are plain data: arrays, numbers, text, poses, and tuples or lists of these."""
    return {name: _copy(value) for name, value in vars(holder).items() if _is_plain(value)}


def recall(holder: object, memory: Memory) -> None:
    vars(holder).update({name: _copy(value) for name, value in memory.items()})


def array_bytes(value: Any) -> int:
    """The size of an array, or of all those in a tuple or list."""
    return sum(map(array_bytes, value)) if isinstance(value, tuple | list) else getattr(value, "nbytes", 0)


def _is_plain(value: Any) -> bool:
    if type(value) in (tuple, list):
        return all(map(_is_plain, value))
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biuf"
    return value is None or isinstance(value, int | float | str | Pose)


def _copy(value: Any) -> Any:
    if type(value) in (tuple, list):
        return type(value)(map(_copy, value))
    if isinstance(value, np.generic):
        return value.item()
    return value.copy() if isinstance(value, np.ndarray) else value
