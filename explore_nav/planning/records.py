"""Named values as plain JSON, with their arrays set aside for an .npz file. Nothing is pickled."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from explore_nav.maps.grid import Grid
from explore_nav.maps.pose import Pose
from explore_nav.parameters import DECLARATIONS, Parameters

# Paths say nothing about the run, and should not travel with a bug report.
_PRIVATE = ("save_folder", "resume_from", "world")


class Records:
    """A Parameters value is stored as its differences from `parameters`."""

    def __init__(self, parameters: Parameters, arrays: Mapping[str, np.ndarray]) -> None:
        self._parameters, self._usual = parameters, plain_parameters(parameters)
        self.arrays: dict[str, Any] = dict(arrays)

    def pack(self, values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
        return {name: self._pack(prefix + name, value) for name, value in values.items()}

    def unpack(self, entries: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self._unpack(entry) for name, entry in entries.items()}

    def _pack(self, key: str, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            self.arrays[key] = value
            return {"array": key}
        if isinstance(value, Grid):
            self.arrays[key] = value.cells
            return {"grid": key, "resolution": value.resolution, "origin": value.origin}
        if isinstance(value, Pose):
            return {"pose": value}
        if isinstance(value, Parameters):
            plain = plain_parameters(value)
            return {"changed": {name: now for name, now in plain.items() if now != self._usual[name]}}
        if isinstance(value, dict):
            return {"fields": self.pack(value, f"{key}.")}
        if isinstance(value, tuple | list):
            items = [self._pack(f"{key}.{number}", item) for number, item in enumerate(value)]
            return items if isinstance(value, tuple) else {"list": items}
        if isinstance(value, float) and not math.isfinite(value):  # JSON has no such numbers
            return {"number": str(value)}
        return value

    def _unpack(self, entry: Any) -> Any:
        match entry:
            case {"array": key}:
                return self.arrays[key]
            case {"grid": key, "resolution": resolution, "origin": origin}:
                return Grid(self.arrays[key], resolution, Pose(*origin))
            case {"pose": pose}:
                return Pose(*pose)
            case {"changed": changed}:
                return with_stored(self._parameters, changed)
            case {"fields": entries}:
                return self.unpack(entries)
            case {"list": items}:
                return list(map(self._unpack, items))
            case [*items]:
                return tuple(map(self._unpack, items))
            case {"number": text}:
                return float(text)
        return entry


def plain_parameters(parameters: Parameters) -> dict[str, Any]:
    return {name: getattr(parameters, name) for name in DECLARATIONS if name not in _PRIVATE}


def with_stored(parameters: Parameters, stored: Mapping[str, Any]) -> Parameters:
    """Names that this release no longer has are passed over."""
    return parameters.updated({name: value for name, value in stored.items() if name in DECLARATIONS})
