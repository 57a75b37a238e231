"""The last seconds of odometry, to tell where the robot was at a scan's or a transform's stamp."""

from bisect import bisect_left

from explore_nav.maps.pose import Pose, wrap_angle

SPAN_S = 5.0
MOST_STEPS_AHEAD = 2.0  # a scan often comes just before the odometry of the same moment


class PoseHistory:
    def __init__(self) -> None:
        self.stamps: list[float] = []
        self.poses: list[Pose] = []

    def add(self, stamp: float, pose: Pose) -> None:
        """A stamp that repeats or runs backwards replaces all from then on."""
        kept = slice(bisect_left(self.stamps, stamp - SPAN_S), bisect_left(self.stamps, stamp))
        self.stamps, self.poses = [*self.stamps[kept], stamp], [*self.poses[kept], pose]

    def at(self, stamp: float) -> Pose:
        """The latest pose if the stamp is 0, which means that it was never filled in."""
        if len(self.poses) == 1 or not stamp:
            return self.poses[-1]
        index = min(max(bisect_left(self.stamps, stamp), 1), len(self.stamps) - 1)
        (start, end), (before, after) = self.stamps[index - 1 : index + 1], self.poses[index - 1 : index + 1]
        share = min(max((stamp - start) / (end - start), 0.0), 1 + MOST_STEPS_AHEAD)
        return Pose(
            before.x + share * (after.x - before.x),
            before.y + share * (after.y - before.y),
            wrap_angle(before.yaw + share * wrap_angle(after.yaw - before.yaw)),
        )
