"""Velocities, and how far a disc can roll along an arc before it meets a point."""

import math
from typing import NamedTuple

import numpy as np

from explore_nav.maps.pose import Pose

REACTION_S = 0.25  # from a scan being taken to the wheels obeying


class Velocity(NamedTuple):
    forward: float = 0.0  # m/s
    turn: float = 0.0  # rad/s

    def over(self, seconds: float) -> Pose:
        """The motion that it makes in a short time."""
        return arc(self.forward * seconds, self.turn * seconds)


STOP = Velocity()


def arc(travel: float, turn: float) -> Pose:
    """Where a short drive of `travel` metres ends, if it turns by `turn` radians on the way."""
    return Pose(travel * math.cos(turn / 2), travel * math.sin(turn / 2), turn)


def stoppable_speed(distance: float, braking: float) -> float:
    """The highest speed from which the robot reacts and stops within `distance`."""
    lag = braking * REACTION_S
    return math.sqrt(lag * lag + 2 * braking * max(distance, 0.0)) - lag


def stopping_distance(speed: float, braking: float) -> float:
    return speed * REACTION_S + speed * speed / (2 * braking)


def free_distances(points: np.ndarray, curvatures: np.ndarray, radius: float, within: float) -> np.ndarray:
    """For each curvature, the arc length at which a disc from the origin, heading along x, meets a point.

    It may be inf if more than `within`. A point already inside the disc blocks only motion towards it.
    """
    x, y = points[:, 0], points[:, 1]
    sideways = radius + min(float(np.abs(curvatures).max()) * within / 2, 1.0) * within
    near = np.flatnonzero((x < radius + within) & (np.abs(y) < sideways))
    if not len(near):
        return np.full(len(curvatures), np.inf)
    x, y = x[near], y[near]
    squared = x * x + y * y
    bend = np.maximum(np.abs(curvatures), 1e-4)[:, None]
    inwards = np.where(curvatures < 0, -1.0, 1.0)[:, None] * y  # mirrored so that every arc turns left
    # In units of the arc's radius, about its centre, the robot runs round the unit circle.
    across, down = bend * x, 1 - bend * inwards
    orbit = np.hypot(across, down)
    closest_at = np.arctan2(across, down) % math.tau
    overlap = (bend * bend * np.minimum(radius * radius, squared) - (orbit - 1) ** 2) / (4 * orbit + 1e-12)
    meets_at = closest_at - 2 * np.arcsin(np.sqrt(np.minimum(np.maximum(overlap, 0), 1)))
    return np.where(overlap > 0, np.maximum(meets_at, 0) / bend, np.inf).min(axis=1)
