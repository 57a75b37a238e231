"""What the explorer hands to the driver, and what the driver says back."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from explore_nav.maps.pose import Pose


class Path(NamedTuple):
    """Points (n, 2) to pass, and the heading to take at the last. With no points it means stop."""

    points: np.ndarray
    final_yaw: float = 0.0

    def to_parent(self, frame: Pose) -> "Path":
        return Path(frame.to_parent(self.points), frame.yaw + self.final_yaw)


NO_PATH = Path(np.empty((0, 2)))


class Progress(str, Enum):
    IDLE = "idle"
    DRIVING = "driving"
    ARRIVED = "arrived"
    BLOCKED = "blocked"  # the lidar sees something in the way
    STALLED = "stalled"  # told to move, and did not
    HALTED = "halted"  # an input is stale or the way is not in view
    FAILED = "failed"  # an outside navigator gave the goal up


class Feedback(NamedTuple):
    progress: Progress = Progress.IDLE
    reason: str = ""


def arc_lengths(points: np.ndarray) -> np.ndarray:
    """The distance along a polyline to each of its points."""
    steps = points[1:] - points[:-1]
    return np.concatenate(([0.0], np.cumsum(np.hypot(steps[:, 0], steps[:, 1]))))


def points_along(points: np.ndarray, lengths: np.ndarray, at: np.ndarray) -> np.ndarray:
    return np.array((np.interp(at, lengths, points[:, 0]), np.interp(at, lengths, points[:, 1]))).T
