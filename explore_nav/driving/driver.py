"""Paths, scans and odometry in; a safe velocity and the reason for it out."""

import math

import numpy as np

from explore_nav.driving.follower import Follower, ramp
from explore_nav.driving.motion import STOP, Velocity, stopping_distance
from explore_nav.driving.safety import make_safe, sees_ahead
from explore_nav.driving.stall import StallWatch
from explore_nav.maps.path import Feedback, Path, Progress
from explore_nav.maps.pose import Pose
from explore_nav.maps.scan import Scan
from explore_nav.parameters import Parameters

CONTROL_PERIOD_S = 0.1
STALL_REST_S = 1.5  # long enough for the explorer to hear of it and plan round
REMEMBERED_POINTS = 400


class Driver:
    """Everything is in the odometry frame, which never jumps. Each `now` is the caller's clock."""

    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self._follower = Follower()
        self._stall_watch = StallWatch()
        self._heard = {"odometry": -math.inf, "scan": -math.inf, "path": -math.inf}
        self._pose = Pose()
        self._obstacles = np.empty((0, 2))
        self._sees_ahead = False
        self._stalled_at = -math.inf
        self._command = STOP
        self._commanded_at = -math.inf

    def set_pose(self, now: float, pose: Pose) -> None:
        if all(map(math.isfinite, pose)):
            self._heard["odometry"], self._pose = now, pose

    def set_path(self, now: float, path: Path) -> None:
        if np.isfinite(path.points).all() and math.isfinite(path.final_yaw):
            self._heard["path"] = now
            self._follower.follow(path)

    def set_scan(self, now: float, scan: Scan, pose: Pose) -> None:
        """`pose` is where the robot was when the scan was taken."""
        self._heard["scan"] = now
        self._sees_ahead = scan.sees_all_round or sees_ahead(scan)
        points = scan.steady_points()
        if not scan.sees_all_round:
            points = np.concatenate((points, _out_of_view(pose.to_local(self._obstacles), scan)))
        limits = self.parameters
        reach = limits.robot_radius + 0.9 + stopping_distance(limits.max_speed, limits.max_acceleration)
        self._obstacles = pose.to_parent(points[(points * points).sum(axis=1) < reach * reach])
        if self._stall_watch.stalled(now, pose, scan):
            self._stalled_at = now

    def step(self, now: float) -> tuple[Velocity, Feedback]:
        """Call every CONTROL_PERIOD_S."""
        elapsed = min(max(now - self._commanded_at, 0.0), 2 * CONTROL_PERIOD_S)
        self._stall_watch.add_command(self._command.forward * elapsed)
        if now - self._heard["odometry"] > CONTROL_PERIOD_S / 2:
            # Until silent odometry times out the robot rolls on, and must not be steered as if it stood.
            self._pose = self._pose.compose(self._command.over(elapsed))
        self._command, feedback = self._decide(now, elapsed)
        self._commanded_at = now
        return self._command, feedback

    def _decide(self, now: float, elapsed: float) -> tuple[Velocity, Feedback]:
        for name, heard in self._heard.items():
            if not 0 <= now - heard <= self.parameters.input_timeout:
                return STOP, Feedback(Progress.HALTED, f"no fresh {name}")
        if 0 <= now - self._stalled_at < STALL_REST_S:
            return STOP, Feedback(Progress.STALLED, "the robot does not move when told to")

        obstacles = self._pose.to_local(self._obstacles)
        wanted, progress = self._follower.steer(self._pose, self._command, obstacles, self.parameters)
        if wanted.forward > 0 and not self._sees_ahead:
            return STOP, Feedback(
                Progress.HALTED,
                "the lidar has no valid readings ahead; if it sends 0 or NaN when nothing is in range, "
                "set invalid_range_is_clear",
            )
        smooth = ramp(wanted, self._command, elapsed, self.parameters)
        safe = make_safe(smooth, self._command, obstacles, self.parameters)
        if progress is Progress.BLOCKED or (safe.forward == 0 < wanted.forward and abs(safe.turn) < 0.1):
            return safe, Feedback(Progress.BLOCKED, "something is in the way")
        return safe, Feedback(progress)


def _out_of_view(points: np.ndarray, scan: Scan) -> np.ndarray:
    """The nearest points that the scan says nothing of. Beside a narrow lidar, they are still there."""
    distances, readings = scan.range_towards(points)
    hidden = np.flatnonzero(np.isnan(readings))
    distinct = hidden[np.unique(np.round(points[hidden] / 0.02) @ (1, 4096), return_index=True)[1]]
    return points[distinct[np.argsort(distances[distinct])[:REMEMBERED_POINTS]]]
