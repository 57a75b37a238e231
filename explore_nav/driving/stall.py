"""Notice that the robot is told to move and does not, even if its wheels say that it does."""

import numpy as np

from explore_nav.maps.pose import Pose
from explore_nav.maps.scan import Scan

CHECK_AFTER_M = 0.2  # of commanded travel
CHECK_AFTER_S = 1.0
LEAST_SHARE_MOVED = 0.08
SAME_RANGE_M = 0.04
LEAST_TELLING_BEAMS = 8


class StallWatch:
    def __init__(self) -> None:
        self._since: tuple[float, Pose, Scan] | None = None
        self._commanded = self._travelled = 0.0
        self._last_pose = Pose()

    def add_command(self, distance: float) -> None:
        self._commanded += distance

    def stalled(self, now: float, pose: Pose, scan: Scan) -> bool:
        """Call with each scan and the odometry pose at which it was taken."""
        self._travelled += self._last_pose.distance_to(pose)
        self._last_pose = pose
        if self._since is None or self._commanded == 0:
            self._since, self._travelled = (now, pose, scan), 0.0
            return False
        then, old_pose, old_scan = self._since
        if self._commanded < CHECK_AFTER_M or now - then < CHECK_AFTER_S:
            return False
        wheels_stood_still = self._travelled < LEAST_SHARE_MOVED * self._commanded
        self._since, self._commanded, self._travelled = (now, pose, scan), 0.0, 0.0
        return wheels_stood_still or _view_stood_still(old_scan, scan, old_pose.inverse().compose(pose))


def _view_stood_still(before: Scan, after: Scan, moved: Pose) -> bool:
    """Whether the scans fit standing still far better than the odometry. Bare corridors fit both."""

    def misfits(motion: Pose) -> np.ndarray:
        # A point falls between two beams, which differ widely on a slanting wall. Out of view, it fits.
        points = motion.to_local(before.points)
        (expected, one), (_, other) = after.range_towards(points, -0.5), after.range_towards(points, 0.5)
        nearest = np.minimum(np.minimum(one, other), after.reach)
        return (expected < nearest - SAME_RANGE_M) | (expected > np.maximum(one, other) + SAME_RANGE_M)

    travelling = misfits(moved)
    standing = min(misfits(Pose()), misfits(Pose(yaw=moved.yaw)), key=np.count_nonzero)
    for_standing = np.count_nonzero(travelling & ~standing)
    for_travelling = np.count_nonzero(standing & ~travelling)
    return bool(for_standing >= LEAST_TELLING_BEAMS + 5 * for_travelling and standing.mean() < 0.2)
