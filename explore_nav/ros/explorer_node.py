"""The mission as a node: map, scan and odometry in; a path or a goal, and the reason for it, out."""

import sys
from collections.abc import Callable
from functools import partial

from geometry_msgs.msg import PoseStamped
from std_srvs.srv import Trigger

from explore_nav.errors import InputError
from explore_nav.maps.path import NO_PATH
from explore_nav.parameters import EXPLORER, Parameters
from explore_nav.planning.explorer import ENDED, Answer, Explorer
from explore_nav.planning.tasks import State
from explore_nav.ros.locator import Locator
from explore_nav.ros.markers import Markers
from explore_nav.ros.messages import pose_of
from explore_nav.ros.nav2_output import Nav2Output
from explore_nav.ros.node import TickingNode, run
from explore_nav.ros.outputs import GOAL_TOPIC, Course, DriverOutput, GoalOutput
from explore_nav.ros.sensors import Sensors
from explore_nav.ros.status import ERROR, OK, WARN, Journal, StatusPublisher

OUTPUTS = {"cmd_vel": DriverOutput, "nav2": Nav2Output, "goal": GoalOutput}
LEVELS = {State.WAITING: WARN, State.INCOMPLETE: ERROR}


class ExplorerNode(TickingNode):
    def __init__(self) -> None:
        super().__init__(EXPLORER)
        parameters = self.parameters
        self._explorer = explorer = Explorer(parameters)
        self._sensors = Sensors(self)
        self._locator = Locator(self, self._sensors)
        self._output = OUTPUTS[parameters.output](self, explorer.set_feedback)
        self._markers = Markers(self, explorer)
        self._status, self._journal = StatusPublisher(self, "explorer/status"), Journal(self)
        self._awaited = "the first inputs"
        self._last_answer = ""

        for name, command in {
            "start": explorer.start,
            "pause": explorer.pause,
            "reset": explorer.reset,
        }.items():
            self.create_service(Trigger, f"explorer/{name}", partial(self._serve, name, command))
        if self.resolve_topic_name("goal_pose") != self.resolve_topic_name(GOAL_TOPIC):
            self.create_subscription(PoseStamped, "goal_pose", self._go_to, 1)
        self.get_logger().info(
            f"robot_radius {parameters.robot_radius} m, max_speed {parameters.max_speed} m/s, "
            f"strategy {parameters.strategy}, output {parameters.output}"
        )

    def change_parameters(self, parameters: Parameters) -> None:
        self._explorer.parameters = parameters
        self._output.change_parameters(self.parameters, parameters)
        self.parameters = parameters

    def tick(self, now: float) -> None:
        with self.surviving_bad_input():
            grid = self._locator.take_map()
            if grid is not None:
                self._explorer.set_map(grid)
        with self.surviving_bad_input():
            self._sense(now)
        with self.surviving_bad_input():
            self._explorer.step(now)
        self._steer_and_report()
        self._markers.update(self._locator.frame)

    def close(self) -> None:
        self._output.steer(self.now(), self._course()._replace(goal=None, path=NO_PATH))
        self._output.close()

    def _sense(self, now: float) -> None:
        odometry, sweep = self._sensors.read(now)
        lost = self._locator.locate(now)
        if odometry is not None and self._locator.map_from_odometry is not None and not lost:
            self._explorer.set_pose(now, odometry, self._locator.map_from_odometry)
        awaited = "; ".join(self._sensors.troubles(now) + lost)
        undriven = self._output.listen()
        if undriven not in awaited:  # the driver lacks what we lack, in the same words
            awaited = "; ".join(filter(None, (awaited, undriven)))
        self._awaited = self.clock_trouble() or awaited
        # Without scans the mission waits, and so blames no goal for a robot that could not have moved.
        if sweep is not None and not self._awaited:
            self._explorer.set_scan(now, *sweep)

    def _course(self) -> Course:
        explorer, locator, may_go = self._explorer, self._locator, not self._awaited
        return Course(
            explorer.goal if may_go else None,
            explorer.path if may_go else NO_PATH,
            explorer.senses.pose,
            locator.frame,
            self._sensors.odometry_frame,
            locator.map_from_odometry if may_go else None,
        )

    def _steer_and_report(self) -> None:
        self._output.steer(self.now(), self._course())
        status = self._explorer.status
        state, reason = status.state, status.reason
        if self._awaited and state not in (*ENDED, State.PAUSED):
            state, reason = State.WAITING, self._awaited
        values = {
            name: f"{value:.1f}" for name, value in status._asdict().items() if isinstance(value, float)
        }
        values |= {
            "waiting_for": self._awaited,
            "last_answer": self._last_answer,
            "last_error": self.last_error,
        }
        self._status.publish(LEVELS.get(state, OK), state.value, reason, values)
        self._journal.note(f"{state.value}: {reason}", state in LEVELS, once_it_lasts=state is State.WAITING)

    def _serve(
        self, name: str, command: Callable[[], Answer], _: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        response.success, response.message = self._obey(name, command)
        return response

    def _go_to(self, goal: PoseStamped) -> None:
        to_map = partial(self._locator.to_map, pose_of(goal.pose), goal.header.frame_id)
        self._obey("goal_pose", lambda: self._explorer.go_to(to_map()))

    def _obey(self, name: str, command: Callable[[], Answer]) -> Answer:
        try:
            answer = command()
        except InputError as error:
            answer = Answer(False, str(error))
        self._note_answer(name, answer)
        self._steer_and_report()
        return answer

    def _note_answer(self, name: str, answer: Answer) -> None:
        if answer.accepted:
            self._last_answer = f"{name}: {answer.message}"
            self.get_logger().info(self._last_answer)
        else:
            self._last_answer = f"{name} refused: {answer.message}"
            self.get_logger().warning(self._last_answer)


def main() -> int:
    return run(ExplorerNode)


if __name__ == "__main__":
    sys.exit(main())
