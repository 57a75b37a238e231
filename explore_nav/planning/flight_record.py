"""The inputs and outcome of the latest decisions, so that a bug report needs no bag."""

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from explore_nav.maps.grid import Grid
from explore_nav.maps.pose import Pose
from explore_nav.maps.scan import Scan

MOST_DECISIONS = 12
MOST_MAP_BYTES = 16_000_000
NO_GOAL = Pose(np.nan, np.nan, np.nan)


class Decision(NamedTuple):
    time: float
    pose: Pose
    map: Grid | None
    scan: Scan
    scan_pose: Pose
    state: str
    reason: str
    goal: Pose | None
    plan: np.ndarray

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {
            "time": np.array(self.time),
            "poses": np.array((self.pose, self.scan_pose, self.goal or NO_GOAL)),
            "beams": np.array((self.scan.bearings, self.scan.ranges)),
            "lidar": np.append(self.scan.origin, self.scan.reach),
            "status": np.array((self.state, self.reason)),
            "plan": self.plan,
        }
        if self.map is not None:
            arrays |= {"cells": self.map.cells, "lattice": np.array((self.map.resolution, *self.map.origin))}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Decision":
        pose, scan_pose, goal = (Pose(*row) for row in arrays["poses"].tolist())
        lidar, (bearings, ranges) = arrays["lidar"], arrays["beams"]
        grid = None
        if "cells" in arrays:
            resolution, *origin = arrays["lattice"].tolist()
            grid = Grid(arrays["cells"], resolution, Pose(*origin))
        state, reason = arrays["status"].tolist()
        scan = Scan(lidar[:2], bearings, ranges, float(lidar[2]))
        known_goal = None if np.isnan(goal.x) else goal
        return cls(
            float(arrays["time"]), pose, grid, scan, scan_pose, state, reason, known_goal, arrays["plan"]
        )


class FlightRecord:
    def __init__(self) -> None:
        self.decisions: deque[Decision] = deque(maxlen=MOST_DECISIONS)

    def add(self, decision: Decision) -> None:
        """It holds the maps by reference, so large ones shorten it."""
        self.decisions.append(decision)
        while len(self.decisions) > 1 and self._map_bytes() > MOST_MAP_BYTES:
            self.decisions.popleft()

    def _map_bytes(self) -> int:
        return sum(grid.cells.size for grid in {decision.map for decision in self.decisions} if grid)
