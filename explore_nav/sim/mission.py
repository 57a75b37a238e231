"""Run one mission to its end, and score it against the true world."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from explore_nav.maps.masks import cells_of
from explore_nav.maps.path import arc_lengths
from explore_nav.planning.tasks import State
from explore_nav.sim.coverage import Coverage, find_floor, score_coverage
from explore_nav.sim.simulation import Simulation

# No mission needs this much driving. One that gets here has hung, and is reported so.
MOST_METRES_PER_M2, MOST_EXTRA_S = 8.0, 1200.0
HUNG = "the mission did not end within the simulator's time limit"


@dataclass(frozen=True)
class Outcome:
    simulation: Simulation
    ended: bool

    @cached_property
    def trajectory(self) -> np.ndarray:
        """(n, 4): time and true pose."""
        return np.array(self.simulation.trajectory)

    @cached_property
    def distances(self) -> np.ndarray:
        return arc_lengths(self.trajectory[:, 1:3])

    @cached_property
    def coverage(self) -> Coverage:
        robot = self.simulation.robot
        grid = robot.world.grid
        points = grid.origin.to_local(self.trajectory[:, 1:3])
        return score_coverage(robot.world.solid, grid.resolution, points, robot.parameters.lidar_range)

    @cached_property
    def map_coverage(self) -> float:
        """The share of the floor that the map, which is what the user keeps, knows of."""
        robot = self.simulation.robot
        truth, explored = robot.world.grid, robot.mapper.grid()
        floor = find_floor(
            robot.world.solid, truth.resolution, truth.origin.to_local(self.trajectory[0, 1:3])
        )
        cells = explored.cell_of(truth.centre_of(cells_of(floor)))
        return np.count_nonzero(explored.cells[tuple(cells[explored.contains(cells)].T)] >= 0) / len(cells)

    def report(self) -> dict[str, Any]:
        robot, status = self.simulation.robot, self.simulation.explorer.status
        report: dict[str, Any] = {
            "state": (status.state if self.ended else State.INCOMPLETE).value,
            "reason": status.reason if self.ended else HUNG,
            "coverage": round(self.coverage.fraction, 4),
            "map_coverage": round(self.map_coverage, 4),
            "floor_m2": round(self.coverage.floor_m2, 1),
            "distance_m": round(float(self.distances[-1]), 2),
            "time_s": round(robot.now, 1),
            "collisions": robot.collisions,
            "bumps": robot.bumps,
            "home_error_m": round(float(np.hypot(*(self.trajectory[-1, 1:3] - self.trajectory[0, 1:3]))), 3),
        }
        for percent in (95, 99):
            index = self.coverage.first_index(percent / 100)
            report[f"distance_to_{percent}_m"] = (
                None if index is None else round(float(self.distances[index]), 2)
            )
            report[f"time_to_{percent}_s"] = (
                None if index is None else round(float(self.trajectory[index, 0]), 1)
            )
        for percent in (50, 99):
            report[f"decision_ms_p{percent}"] = round(
                float(np.percentile(self.simulation.decision_ms or 0, percent)), 2
            )
        return report | {"parameters": asdict(robot.parameters)}


def run_mission(simulation: Simulation, each_second: Callable[[], None] = lambda: None) -> Outcome:
    robot = simulation.robot
    limit = MOST_EXTRA_S + MOST_METRES_PER_M2 * robot.world.free_area / robot.parameters.max_speed
    while robot.now < limit:
        if simulation.run(0.99):
            return Outcome(simulation, True)
        each_second()
    return Outcome(simulation, False)
