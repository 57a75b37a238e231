"""The explorer and the driver wired to the simulated robot, as the nodes wire them to a real one."""

import time
from collections.abc import Callable

from explore_nav.driving.driver import CONTROL_PERIOD_S, Driver
from explore_nav.maps.path import NO_PATH
from explore_nav.maps.pose import Pose
from explore_nav.parameters import Parameters
from explore_nav.planning.explorer import Explorer
from explore_nav.planning.mission import ENDED
from explore_nav.sim.hazards import Hazards
from explore_nav.sim.robot import Readings, SimulatedRobot
from explore_nav.sim.world import World


class Simulation:
    def __init__(
        self, world: World, start: Pose, parameters: Parameters, hazards: Hazards | None = None
    ) -> None:
        self.robot = SimulatedRobot(world, start, parameters, hazards)
        self.explorer = Explorer(parameters)
        self.driver = Driver(parameters)
        self.trajectory = [(0.0, *start)]  # time and true pose at every tick
        self.decision_ms: list[float] = []  # processor time of each decision
        self._path = NO_PATH

    @property
    def has_ended(self) -> bool:
        return self.explorer.status.state in ENDED and not any(self.robot.velocity)

    def tick(self) -> None:
        self.deliver(self.robot.advance(CONTROL_PERIOD_S))
        self.trajectory.append((self.robot.now, *self.robot.pose))

    def run(self, seconds: float, until: Callable[[], bool] | None = None) -> bool:
        """Tick until the condition holds, by default the mission's end. False if time ran out first."""
        deadline = self.robot.now + seconds
        while self.robot.now < deadline:
            self.tick()
            if until() if until else self.has_ended:
                return True
        return False

    def deliver(self, readings: Readings) -> None:
        """Hand one tick's readings to the explorer and the driver, and their command to the robot."""
        robot, explorer, driver, now = self.robot, self.explorer, self.driver, self.robot.now
        if readings.odometry is not None:
            explorer.set_pose(now, readings.odometry, robot.map_from_odometry)
            driver.set_pose(now, readings.odometry)
        if readings.sweep is not None:
            explorer.set_scan(now, readings.sweep.scan, readings.sweep.odometry)
            driver.set_scan(now, readings.sweep.scan, readings.sweep.odometry)
        if readings.map is not None:
            explorer.set_map(readings.map)

        decisions, started = explorer.decisions, time.process_time()
        path = explorer.step(now)
        if explorer.decisions > decisions:
            self.decision_ms.append(1000 * (time.process_time() - started))
        if path is not self._path or explorer.decisions > decisions:
            self._path = path
            driver.set_path(now, path.to_parent(robot.map_from_odometry.inverse()))
        command, feedback = driver.step(now)
        explorer.set_feedback(feedback)
        robot.command(command)
