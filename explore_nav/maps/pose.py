"""Poses in the plane, which double as transforms between frames."""

import math
from typing import NamedTuple

import numpy as np


def wrap_angle(angle: float) -> float:
    """The same direction, in [-pi, pi)."""
    return (angle + math.pi) % math.tau - math.pi


class Pose(NamedTuple):
    """Where a child frame lies in its parent, in metres and radians."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    @property
    def position(self) -> np.ndarray:
        return np.array((self.x, self.y))

    def compose(self, child: "Pose") -> "Pose":
        """`child`, given in this frame, as seen from the parent."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Pose(
            self.x + cos * child.x - sin * child.y,
            self.y + sin * child.x + cos * child.y,
            wrap_angle(self.yaw + child.yaw),
        )

    def inverse(self) -> "Pose":
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Pose(-cos * self.x - sin * self.y, sin * self.x - cos * self.y, -self.yaw)

    def to_parent(self, points: np.ndarray) -> np.ndarray:
        """Points (..., 2) given in this frame, as seen from the parent."""
        return points @ self._axes() + (self.x, self.y)

    def to_local(self, points: np.ndarray) -> np.ndarray:
        """Points (..., 2) given in the parent, as seen from this frame."""
        return (points - (self.x, self.y)) @ self._axes().T

    def distance_to(self, other: "Pose") -> float:
        return math.hypot(other.x - self.x, other.y - self.y)

    def _axes(self) -> np.ndarray:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array(((cos, sin), (-sin, cos)))
