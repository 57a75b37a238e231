"""The mission as a node: map, scan and odometry in; a path or a goal, and the reason for it, out."""

import ctypes
import sys
from contextlib import suppress
from dataclasses import replace

from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import BatteryState

from explore_nav.errors import InputError
from explore_nav.maps.grid import Grid
from explore_nav.maps.path import NO_PATH
from explore_nav.parameters import EXPLORER, Parameters
from explore_nav.planning.archive import Archive
from explore_nav.planning.explorer import ENDED, Explorer
from explore_nav.planning.tasks import State
from explore_nav.ros.commands import Commands
from explore_nav.ros.driver_output import DriverOutput
from explore_nav.ros.inbox import LATCHED, Inbox, MatchingInbox, any_publisher
from explore_nav.ros.locator import Locator
from explore_nav.ros.markers import Markers
from explore_nav.ros.messages import grid_message, grid_of, header
from explore_nav.ros.nav2_output import Nav2Output
from explore_nav.ros.node import TickingNode
from explore_nav.ros.outputs import Course, GoalOutput
from explore_nav.ros.process import run
from explore_nav.ros.sensors import Sensors
from explore_nav.ros.status import ERROR, OK, WARN, Journal, StatusPublisher

OUTPUTS = {"cmd_vel": DriverOutput, "nav2": Nav2Output, "goal": GoalOutput}
LEVELS = {State.WAITING: WARN, State.INCOMPLETE: ERROR}
M_MMAP_THRESHOLD = -3


class ExplorerNode(TickingNode):
    def __init__(self) -> None:
        super().__init__(EXPLORER)
        parameters = self.parameters
        self._explorer = explorer = Explorer(parameters)
        self._archive = Archive(explorer)
        self._sensors = Sensors(self)
        self._locator = Locator(self, self._sensors)
        self._batteries = Inbox(self, BatteryState, "battery_state", any_publisher(1))
        self._masks = MatchingInbox(self, OccupancyGrid, "keepout_filter_mask")
        self._new_masks: list[OccupancyGrid] = []
        self._output = OUTPUTS[parameters.output](self, explorer.set_feedback)
        self._markers = Markers(self, explorer)
        self._reliable_areas = self.create_publisher(OccupancyGrid, "explorer/reliable_area", LATCHED)
        self._reliable_area: Grid | None = None
        self._status, self._journal = StatusPublisher(self, "explorer/status"), Journal(self)
        self._commands = Commands(self, explorer, self._archive, self._locator, self._steer_and_report)
        self._awaited = "the first inputs"
        self.get_logger().info(
            f"robot_radius {parameters.robot_radius} m, max_speed {parameters.max_speed} m/s, "
            f"strategy {parameters.strategy}, output {parameters.output}"
        )

    def change_parameters(self, parameters: Parameters) -> None:
        self._explorer.set_parameters(parameters)
        self._output.change_parameters(self.parameters, parameters)
        self.parameters = parameters

    def tick(self, now: float) -> None:
        for stage in (self._read_map, self._sense, self._read_limits, self._explorer.step):
            with self.surviving_bad_input():
                stage(now)
        self._steer_and_report()
        self._markers.update(self._locator.frame)
        area = self._explorer.reliable_area()
        if area is not None and area is not self._reliable_area:
            self._reliable_area = area
            self._reliable_areas.publish(grid_message(area, header(now, self._locator.frame)))
        with self.surviving_bad_input():
            if (answer := self._archive.poll()) is not None:
                self._commands.note("save", answer)

    def close(self) -> None:
        self._awaited = "the explorer has shut down"
        self._steer_and_report()
        self._output.close()
        if self.parameters.save_folder and self._explorer.has_learned:
            with self.surviving_bad_input():
                self._commands.note("save", self._archive.save())

    def _read_map(self, _: float) -> None:
        if (grid := self._locator.take_map()) is not None:
            self._explorer.set_map(grid)

    def _sense(self, now: float) -> None:
        odometry, sweep = self._sensors.read(now)
        lost = self._locator.locate(now)
        awaited = "; ".join(self._sensors.troubles(now) + lost)
        undriven = self._output.listen()
        if undriven not in awaited:  # the driver lacks what we lack, in the same words
            awaited = "; ".join(filter(None, (awaited, undriven)))
        self._awaited = self.clock_trouble() or awaited
        if odometry is not None and self._locator.map_from_odometry is not None and not lost:
            self._explorer.set_pose(now, odometry, self._locator.map_from_odometry)
        # Without scans the mission waits, and so blames no goal for a robot that could not have moved.
        if sweep is not None and not self._awaited:
            self._explorer.set_scan(now, *sweep)

    def _read_limits(self, _: float) -> None:
        for battery in self._batteries.take():
            self._explorer.set_battery(battery.percentage)
        self._new_masks = self._masks.take() or self._new_masks
        if self._new_masks and not self._awaited:  # until then its frame may not be placed
            message = self._new_masks.pop()
            try:
                mask = grid_of(message)
                origin = self._locator.to_map(mask.origin, message.header.frame_id)
            except InputError as error:
                raise InputError(f"keepout_filter_mask: {error}") from error
            self._explorer.set_keep_out_mask(replace(mask, origin=origin))

    def _steer_and_report(self) -> None:
        explorer, locator, may_go = self._explorer, self._locator, not self._awaited
        course = Course(
            explorer.goal if may_go else None,
            explorer.path if may_go else NO_PATH,
            explorer.senses.pose,
            locator.frame,
            self._sensors.odometry_frame,
            locator.map_from_odometry if may_go else None,
        )
        self._output.steer(self.now(), course)

        status = explorer.status
        state, reason = status.state, status.reason
        if self._awaited and state not in (*ENDED, State.PAUSED):
            state, reason = State.WAITING, self._awaited
        values = {
            name: f"{value:.1f}" for name, value in status._asdict().items() if isinstance(value, float)
        }
        values |= {
            "waiting_for": self._awaited,
            "last_answer": self._commands.last_answer,
            "last_error": self.last_error,
        }
        self._status.publish(LEVELS.get(state, OK), state.value, reason, values)
        self._journal.note(f"{state.value}: {reason}", state in LEVELS, once_it_lasts=state is State.WAITING)


def main() -> int:
    # Left to itself, glibc keeps every freed map-sized array on its heap: 45 MB in a warehouse.
    with suppress(AttributeError, OSError, TypeError):  # not glibc
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 2**18)
    return run(ExplorerNode)


if __name__ == "__main__":
    sys.exit(main())
