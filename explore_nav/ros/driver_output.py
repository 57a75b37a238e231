"""Hand paths to our driver, hear how it fares, and keep its speed limits in step with ours."""

import math
import time
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs import msg as nav
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile

from explore_nav.maps.path import NO_PATH, Feedback, Path
from explore_nav.maps.pose import Pose
from explore_nav.parameters import DRIVER, Parameters
from explore_nav.ros.diagnosis import why_silent
from explore_nav.ros.inbox import Inbox
from explore_nav.ros.messages import feedback_of, header, path_message, values_of
from explore_nav.ros.node import TickingNode
from explore_nav.ros.node_parameters import SHARED_WITH_DRIVER
from explore_nav.ros.outputs import Course, Output
from explore_nav.ros.status import ERROR

HEARTBEAT_S = 0.25
DRIVER_SILENCE_S = 2.0


class DriverOutput(Output):
    def __init__(self, node: TickingNode, hear: Callable[[Feedback], None]) -> None:
        super().__init__(node, hear)
        self._paths = node.create_publisher(nav.Path, "explorer/path", 1)
        self._statuses = Inbox(node, DiagnosticStatus, "driver/status", QoSProfile(depth=10))
        self._setter = node.create_client(SetParameters, f"{DRIVER}/set_parameters")
        self._shown: Pose | None = None
        self._sent: tuple[Path, Pose | None, nav.Path] = (NO_PATH, None, nav.Path())
        self._heartbeat_due = self._heard_at = -math.inf
        self._trouble = self._driver_started = ""
        self._changed: dict[str, float] = {}
        self._unsent: dict[str, float] = {}

    def listen(self) -> str:
        for status in self._statuses.take():
            feedback, started = feedback_of(status), values_of(status).get("started", "")
            self._hear(feedback)
            self._heard_at = time.monotonic()
            self._trouble = feedback.reason if status.level == ERROR else ""
            if started != self._driver_started:  # a restarted driver must not go back to its old speed
                self._driver_started, self._unsent = started, dict(self._changed)
                self._compare_parameters(values_of(status))
        if self._unsent and self._setter.service_is_ready():
            changes = [
                Parameter(name, value=value).to_parameter_msg() for name, value in self._unsent.items()
            ]
            self._setter.call_async(SetParameters.Request(parameters=changes))
            self._unsent = {}
        if time.monotonic() - self._heard_at > DRIVER_SILENCE_S:
            return why_silent(self._node, "driver/status", DiagnosticStatus, "driver_node", may_remap=False)
        return self._trouble

    def steer(self, now: float, course: Course) -> None:
        if course.goal is not None and course.goal != self._shown:
            self._shown = course.goal
            self._show(now, course.goal, course.map_frame)
        path, placed, message = self._sent
        is_news = course.path is not path or (placed is None) != (course.map_from_odometry is None)
        if not is_news and 0 < self._heartbeat_due - now <= HEARTBEAT_S:
            return
        if course.map_from_odometry is None:
            message = nav.Path()  # with no frame, it makes the driver stop dead instead of braking gently
        elif is_news or course.map_from_odometry != placed:
            in_odometry = course.path.to_parent(course.map_from_odometry.inverse())
            message = path_message(in_odometry, header(now, course.odometry_frame))
        message.header = header(now, message.header.frame_id)
        self._paths.publish(message)
        self._sent = course.path, course.map_from_odometry, message
        # Ticks only ever make it later.
        self._heartbeat_due = now + HEARTBEAT_S - self._node.period / 2 - 0.01

    def change_parameters(self, old: Parameters, new: Parameters) -> None:
        for name in SHARED_WITH_DRIVER:
            if getattr(old, name) != getattr(new, name):
                self._changed[name] = self._unsent[name] = getattr(new, name)

    def _compare_parameters(self, drivers: dict[str, str]) -> None:
        for name in SHARED_WITH_DRIVER:
            ours = str(getattr(self._node.parameters, name))
            if name not in self._changed and drivers.get(name, ours) != ours:
                self._node.report_once(
                    f"{name} is '{ours}' in the explorer but '{drivers[name]}' in the driver: use /**"
                )
