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
from explore_nav.ros.outputs import NEAR_GOAL_M, REPLACEMENT_S, Course, Output, is_same_goal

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

    def listen(self) -> str:
        if self._client.server_is_ready():
            return ""
        name = self._node.resolve_topic_name(self._node.parameters.nav2_action)
        others = [
            other
            for other, types in get_action_names_and_types(self._node)
            if ACTION_TYPE in types and other != name
        ]
        mend = f", or set nav2_action to {most_alike(name, others)}" if others else ""
        return f"no NavigateToPose server at {name}: start Nav2{mend}"

    def steer(self, now: float, course: Course) -> None:
        goal = course.goal
        if self._errand is not None:
            self._follow(self._errand, now, goal)
        errand = self._errand
        if goal is None:
            return
        if errand is None:
            is_due = not 0 <= now - self._ended_at < RETRY_S
        else:
            # Nav2 drops a goal that comes while it is cancelling another.
            is_running = errand.result is not None and not errand.is_cancelled
            is_stale = not (is_same_goal(goal, errand.goal) or 0 <= now - errand.since < REPLACEMENT_S)
            is_due = is_running and is_stale
        if is_due:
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
                self._end(now, Feedback(Progress.HALTED, "Nav2 does not answer"))
            return
        handle = errand.acceptance.result()
        if not handle.accepted:  # no fault of the goal's: the server is visible before it is active
            self._end(now, Feedback(Progress.HALTED, "Nav2 rejects goals; check that it is active"))
        elif errand.result is None:
            errand.result = handle.get_result_async()
            self._hear(Feedback(Progress.DRIVING))
        elif errand.is_cancelled:
            if errand.result.done() or is_overdue:
                self._errand = None
        elif errand.result.done():
            if wanted is not None and wanted.distance_to(errand.goal) < NEAR_GOAL_M:
                self._end(now, _verdict(errand.result.result()))
            else:
                self._errand = None  # the explorer has moved on, and would blame its new goal
        elif wanted is None:
            errand.is_cancelled, errand.since = True, now
            handle.cancel_goal_async()

    def _end(self, now: float, feedback: Feedback) -> None:
        self._errand, self._ended_at = None, now
        self._hear(feedback)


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
