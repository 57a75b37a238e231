"""Hand goals to Nav2's NavigateToPose."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient, get_action_names_and_types

from explore_nav.errors import InputError
from explore_nav.maps.path import Feedback, Progress
from explore_nav.maps.pose import Pose
from explore_nav.ros.diagnosis import most_alike
from explore_nav.ros.messages import header, stamped_pose
from explore_nav.ros.node import TickingNode
from explore_nav.ros.outputs import NEAR_GOAL_M, Course, Output, is_worth_replacing

ACTION_TYPE = "nav2_msgs/action/NavigateToPose"
RETRY_S = 1.2  # by then the explorer has decided what to make of the last result
ANSWER_S = 3.0  # for the server to accept a goal, or to end a cancelled one


@dataclass
class _Errand:
    """One goal that was sent. Its futures belong to its goal id, so a replaced goal's result is ignored."""

    goal: Pose
    acceptance: Any
    since: float
    result: Any = None
    is_cancelled: bool = False

    def cancel(self, now: float) -> None:
        self.is_cancelled, self.since = True, now
        self.acceptance.result().cancel_goal_async()


class Nav2Output(Output):
    def __init__(self, node: TickingNode, hear: Callable[[Feedback], None]) -> None:
        super().__init__(node, hear)
        try:
            from nav2_msgs.action import NavigateToPose
        except ImportError as error:
            raise InputError("output is nav2, but nav2_msgs is not installed") from error
        self._request = NavigateToPose.Goal
        try:
            self._client = ActionClient(node, NavigateToPose, node.parameters.nav2_action)
        except (ValueError, RuntimeError) as error:
            raise InputError(
                f"nav2_action must be a ROS name, not {node.parameters.nav2_action!r}"
            ) from error
        self._errand: _Errand | None = None
        self._ended_at = -math.inf
        # The server is visible before it is active. While it refuses, the mission waits and a goal where
        # the robot stands serves as a probe. Only what it refuses right after taking a probe is to blame.
        self._refusal = ""
        self._took_probe = False

    def listen(self) -> str:
        if self._client.server_is_ready():
            return self._refusal
        name = self._node.resolve_topic_name(self._node.parameters.nav2_action)
        others = [
            other
            for other, types in get_action_names_and_types(self._node)
            if ACTION_TYPE in types and other != name
        ]
        mend = f", or set nav2_action to {most_alike(name, others)}" if others else ""
        return f"no NavigateToPose server at {name}: start Nav2{mend}"

    def steer(self, now: float, course: Course) -> None:
        if self._errand is not None:
            self._follow(self._errand, now, course.goal)
        errand, goal = self._errand, course.pose if self._refusal else course.goal
        if goal is None:
            return
        if errand is None:
            is_due = not 0 <= now - self._ended_at < RETRY_S
        else:
            # Nav2 drops a goal that comes while it is cancelling another.
            is_running = errand.result is not None and not errand.is_cancelled
            is_due = is_running and is_worth_replacing(errand.goal, goal, now - errand.since)
        if is_due and self._client.server_is_ready():
            # Stamped 0, the goal is transformed at the latest time, whatever our clock says.
            request = self._request(pose=stamped_pose(goal, header(0.0, course.map_frame)))
            self._errand = _Errand(goal, self._client.send_goal_async(request), now)
            self._show(now, goal, course.map_frame)

    def close(self) -> None:
        deadline = time.monotonic() + ANSWER_S / 2
        while self._errand is not None and time.monotonic() < deadline:
            self._node.executor.spin_once(timeout_sec=0.05)
            self._follow(self._errand, self._errand.since, None)

    def _follow(self, errand: _Errand, now: float, wanted: Pose | None) -> None:
        is_overdue = not 0 <= now - errand.since < ANSWER_S
        if not errand.acceptance.done():
            if is_overdue:
                errand.acceptance.add_done_callback(_cancel_if_accepted)
                self._refused(now, "Nav2 does not answer")
        elif not errand.acceptance.result().accepted:
            self._refused(now, "Nav2 rejects goals")
        elif errand.result is None:
            errand.result = errand.acceptance.result().get_result_async()
            self._took_probe, self._refusal = bool(self._refusal), ""
            self._hear(Feedback(Progress.DRIVING))
            if self._took_probe:
                errand.cancel(now)
        elif errand.is_cancelled:
            if errand.result.done() or is_overdue:
                self._errand = None
        elif errand.result.done():
            self._errand = None
            # If the explorer has moved on, it would take the result for its new goal's.
            if wanted is not None and wanted.distance_to(errand.goal) < NEAR_GOAL_M:
                self._ended_at = now
                self._hear(_verdict(errand.result.result()))
        elif wanted is None:
            errand.cancel(now)

    def _refused(self, now: float, how: str) -> None:
        if self._took_probe:
            self._hear(Feedback(Progress.FAILED, how))
        else:
            self._refusal = f"{how}: check that its nodes are active"
        self._errand, self._ended_at, self._took_probe = None, now, False


def _cancel_if_accepted(acceptance: Any) -> None:
    if acceptance.result().accepted:
        acceptance.result().cancel_goal_async()


def _verdict(response: Any) -> Feedback:
    if response.status == GoalStatus.STATUS_SUCCEEDED:
        return Feedback(Progress.ARRIVED)
    if response.status == GoalStatus.STATUS_CANCELED:
        return Feedback(Progress.FAILED, "someone else cancelled Nav2's goal")
    # Humble's result has neither field.
    code, text = getattr(response.result, "error_code", 0), getattr(response.result, "error_msg", "")
    detail = " ".join(filter(None, (f"error {code}" if code else "", text)))
    return Feedback(Progress.FAILED, "Nav2 gave the goal up" + (f" ({detail})" if detail else ""))
