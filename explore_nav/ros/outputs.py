"""What every way of being driven shares, and the plainest of them: a goal on a topic."""

import math
from collections.abc import Callable
from typing import NamedTuple

from geometry_msgs.msg import PoseStamped
from rclpy.duration import Duration

from explore_nav.maps.path import Feedback, Path
from explore_nav.maps.pose import Pose, wrap_angle
from explore_nav.parameters import Parameters
from explore_nav.ros.inbox import LATCHED
from explore_nav.ros.messages import header, stamped_pose
from explore_nav.ros.node import TickingNode

GOAL_TOPIC = "explorer/goal"
REPLACEMENT_S = 2.0  # an outside navigator plans anew for each goal, and may pause to do so
REMINDER_S = 15.0  # a topic does not say when its reader has given up
SAME_GOAL_M, SAME_GOAL_RAD = 0.1, 0.2
NEAR_GOAL_M = 0.5


class Course(NamedTuple):
    """What the explorer wants now, in the map frame. It has no goal and no path if the robot is to stop."""

    goal: Pose | None
    path: Path
    pose: Pose
    map_frame: str
    odometry_frame: str
    map_from_odometry: Pose | None  # None while the robot's place is in doubt


def is_worth_replacing(sent: Pose, wanted: Pose, age: float) -> bool:
    has_moved = (
        sent.distance_to(wanted) > SAME_GOAL_M or abs(wrap_angle(sent.yaw - wanted.yaw)) > SAME_GOAL_RAD
    )
    return has_moved and not 0 <= age < REPLACEMENT_S


class Output:
    """Every output shows its goal on the goal topic."""

    def __init__(self, node: TickingNode, hear: Callable[[Feedback], None]) -> None:
        self._node, self._hear = node, hear
        self._goals = node.create_publisher(PoseStamped, GOAL_TOPIC, LATCHED)

    def listen(self) -> str:
        """Pass feedback on. Returns why the robot cannot be driven, if it cannot."""
        return ""

    def steer(self, now: float, course: Course) -> None:
        raise NotImplementedError

    def change_parameters(self, old: Parameters, new: Parameters) -> None:
        pass

    def close(self) -> None:
        """Called after a last course that says stop."""

    def _show(self, now: float, goal: Pose, frame: str) -> None:
        self._goals.publish(stamped_pose(goal, header(now, frame)))


class GoalOutput(Output):
    _sent: Pose | None = None
    _sent_at = -math.inf

    def listen(self) -> str:
        if self._goals.get_subscription_count():
            return ""
        name = self._node.resolve_topic_name(GOAL_TOPIC)
        return f"no navigator subscribes to {name}: start one, or remap {GOAL_TOPIC} to its goal topic"

    def steer(self, now: float, course: Course) -> None:
        goal, sent, age = course.goal, self._sent, now - self._sent_at
        if goal is None:
            # A topic cannot cancel. A goal where the robot stands is the nearest thing.
            if sent is not None and sent.distance_to(course.pose) > NEAR_GOAL_M:
                self._show(now, course.pose, course.map_frame)
            self._sent = None
        elif sent is None or is_worth_replacing(sent, goal, age) or not 0 <= age < REMINDER_S:
            self._sent, self._sent_at = goal, now
            self._show(now, goal, course.map_frame)

    def close(self) -> None:
        self._goals.wait_for_all_acked(Duration(seconds=0.5))
