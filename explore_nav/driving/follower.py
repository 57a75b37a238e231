"""Pure pursuit that bends round what the live scan shows, within speed and acceleration limits."""

import math

import numpy as np

from explore_nav.driving.motion import STOP, Velocity, free_distances, stoppable_speed
from explore_nav.driving.safety import hard_radius
from explore_nav.maps.path import NO_PATH, Path, Progress, arc_lengths, points_along
from explore_nav.maps.pose import Pose, wrap_angle
from explore_nav.parameters import Parameters

ARRIVAL_M, ARRIVAL_RAD = 0.03, 0.04
STILL_THERE_M = 0.07  # once arrived, a small shift of the pose does not start another approach
# Beyond the first error it turns on the spot, until within the second.
PIVOT_START_RAD, PIVOT_END_RAD = 1.2, 0.6
TURN_GAIN = 3.0  # 1/s
LOOK_AHEAD_SHARES = np.array([1.0, 0.7, 0.45])
DETOUR_BEARINGS = np.radians(np.arange(-80, 81, 8))
MOST_CUT_M = 0.04
DETOUR_LENGTH_M = 0.25
SEARCH_M = 2.0  # of path, for the point nearest the robot


class Follower:
    def __init__(self) -> None:
        self._path = NO_PATH
        self._lengths = np.zeros(0)
        self._passed = 0.0
        self._pivoting = False
        self._arrived = False

    def follow(self, path: Path) -> None:
        self._path, self._lengths, self._passed = path, arc_lengths(path.points), 0.0

    def steer(
        self, pose: Pose, current: Velocity, obstacles: np.ndarray, parameters: Parameters
    ) -> tuple[Velocity, Progress]:
        """The velocity to aim for. `obstacles` (n, 2) are in the base frame."""
        points, lengths = self._path.points, self._lengths
        if not len(points):
            return STOP, Progress.IDLE
        to_end = math.hypot(points[-1, 0] - pose.x, points[-1, 1] - pose.y)
        self._arrived = to_end < (STILL_THERE_M if self._arrived else ARRIVAL_M)
        if self._arrived:
            error = wrap_angle(self._path.final_yaw - pose.yaw)
            if abs(error) < ARRIVAL_RAD:
                return STOP, Progress.ARRIVED
            return _pivot(error, parameters), Progress.DRIVING

        nearby = self._passed + np.arange(0, SEARCH_M, 0.04)
        offsets = points_along(points, lengths, nearby) - (pose.x, pose.y)
        self._passed = min(float(nearby[(offsets * offsets).sum(axis=1).argmin()]), lengths[-1])
        look_ahead = 0.4 + 0.6 * current.forward
        ahead = self._passed + look_ahead * np.concatenate((LOOK_AHEAD_SHARES, LOOK_AHEAD_SHARES / 2))
        aims = _within_cut(*np.split(pose.to_local(points_along(points, lengths, ahead)), 2))
        remaining = max(lengths[-1] - self._passed, to_end)
        top_speed = min(parameters.max_speed, stoppable_speed(remaining, parameters.max_acceleration))
        return self._pursue(aims, top_speed, obstacles, parameters)

    def _pursue(
        self, aims: np.ndarray, top_speed: float, obstacles: np.ndarray, parameters: Parameters
    ) -> tuple[Velocity, Progress]:
        """Take the arc to the farthest aim that is clear; failing that, feel for a straight way."""
        bearings = np.arctan2(aims[:, 1], aims[:, 0])
        chords = np.maximum(np.hypot(aims[:, 0], aims[:, 1]), 1e-3)
        self._pivoting = abs(bearings[1]) > (PIVOT_END_RAD if self._pivoting else PIVOT_START_RAD)
        if self._pivoting:
            return _pivot(bearings[1], parameters), Progress.DRIVING

        curvatures = 2 * np.sin(bearings) / chords
        free = free_distances(
            obstacles, curvatures, parameters.robot_radius + parameters.safety_margin, float(chords.max())
        )
        clear = np.flatnonzero(free >= chords)
        if len(clear):
            curvature = float(curvatures[clear[0]])
            speed = min(top_speed, 0.9 * parameters.max_turn_rate / max(abs(curvature), 1e-6))
            return Velocity(speed, speed * curvature), Progress.DRIVING

        # A path may end tight against something, as a home in a corner does: get as near as is safe.
        length = min(DETOUR_LENGTH_M, max(chords[0] - STILL_THERE_M, 0.01))
        bearing = _clear_bearing(float(bearings[1]), length, obstacles, parameters)
        if bearing is None:
            return STOP, Progress.BLOCKED
        speed = min(top_speed, 0.3) * max(0.0, 1 - abs(bearing) / PIVOT_END_RAD)
        return Velocity(speed, _pivot(bearing, parameters).turn), Progress.DRIVING


def _within_cut(aims: np.ndarray, halfway: np.ndarray) -> np.ndarray:
    """The aims, with the nearest standing in for those whose arc cuts the path's corner.

    The path may be rounding something that the lidar cannot see: glass, a keep-out area, a past bump.
    """
    half_curvatures = aims[:, 1] / np.maximum((aims * aims).sum(axis=1), 1e-6)
    cuts = np.abs(half_curvatures * (halfway * halfway).sum(axis=1) - halfway[:, 1])
    for index in reversed(range(len(aims) - 1)):
        if cuts[index] > MOST_CUT_M:
            aims[index] = aims[index + 1]
    return aims


def _clear_bearing(
    wanted: float, length: float, obstacles: np.ndarray, parameters: Parameters
) -> float | None:
    """The bearing near `wanted` that best keeps the margin over a short straight move, if any is safe."""
    bearings = wanted + DETOUR_BEARINGS
    directions = np.column_stack((np.cos(bearings), np.sin(bearings)))
    along = directions @ obstacles.T
    squared = (obstacles * obstacles).sum(axis=1)
    reached = np.minimum(along, length)
    passing = np.where(along > 0, squared - 2 * reached * along + reached * reached, np.inf)
    gaps = np.sqrt(np.maximum(passing.min(axis=1, initial=np.inf), 0))
    safe = gaps >= hard_radius(parameters) + 0.003
    if not safe.any():
        return None
    comfortable = parameters.robot_radius + 1.5 * parameters.safety_margin
    scores = np.minimum(gaps, comfortable) - 0.06 * np.abs(DETOUR_BEARINGS) - 0.01 * np.abs(bearings)
    return float(bearings[np.where(safe, scores, -np.inf).argmax()])


def _pivot(error: float, parameters: Parameters) -> Velocity:
    size = abs(error)
    rate = min(parameters.max_turn_rate, math.sqrt(parameters.max_turn_acceleration * size), TURN_GAIN * size)
    return Velocity(0.0, math.copysign(rate, error))


def ramp(wanted: Velocity, last: Velocity, elapsed: float, parameters: Parameters) -> Velocity:
    """Move from `last` towards `wanted` within the acceleration limits, keeping to the wanted arc."""
    forward_step = parameters.max_acceleration * elapsed
    turn_step = parameters.max_turn_acceleration * elapsed
    forward = min(max(wanted.forward, last.forward - forward_step), last.forward + forward_step)
    on_arc = wanted.turn * forward / wanted.forward if wanted.forward > 0.3 else wanted.turn
    limited = min(max(on_arc, -parameters.max_turn_rate), parameters.max_turn_rate)
    return Velocity(forward, min(max(limited, last.turn - turn_step), last.turn + turn_step))
