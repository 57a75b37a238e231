"""Missions side by side: the same worlds, starts, seeds, sensor and driver for every contender."""

import csv
import multiprocessing
import resource
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from explore_nav.errors import InputError
from explore_nav.maps.files import load_map
from explore_nav.maps.pose import Pose
from explore_nav.parameters import Parameters
from explore_nav.sim.coverage import find_floor
from explore_nav.sim.mission import run_mission
from explore_nav.sim.reference import time_whole_map_pass
from explore_nav.sim.simulation import Simulation
from explore_nav.sim.world import World

START_CLEARANCE_M = 0.5
REFERENCE_EVERY_S = 100


class Case(NamedTuple):
    """Contenders are compared within a case."""

    world: Path
    start: Pose
    number: int  # of the start, which is also added to the seed
    lidar_range: float


class Job(NamedTuple):
    case: Case
    contender: str
    common: Parameters  # to all of the contender's cases

    @property
    def parameters(self) -> Parameters:
        return self.common.updated(
            {"lidar_range": self.case.lidar_range, "seed": self.common.seed + self.case.number}
        )

    def gave(self, report: dict[str, Any]) -> bool:
        case = self.case
        same_case = (report["contender"], report["world"], report["start"]) == (
            self.contender,
            case.world.stem,
            list(case.start),
        )
        return same_case and Parameters().updated(report["parameters"]) == self.parameters


def list_cases(folder: Path, names: list[str], starts: int, lidar_ranges: list[float]) -> list[Case]:
    """Largest worlds first, so that no core is left with a long run at the end."""
    worlds = {path.stem: path for path in sorted(folder.glob("*.yaml"))}
    if not worlds:
        raise InputError(f"{folder} holds no map (*.yaml)")
    if unknown := set(names) - set(worlds):
        raise InputError(f"{folder} has no world named {', '.join(sorted(unknown))}")
    listed = _listed_starts(folder / "index.csv")
    sized = []
    for name in names or worlds:
        world = World(load_map(worlds[name]))
        for number, start in enumerate(_starts(world, listed.get(name) or world.roomiest_pose(), starts)):
            sized += [
                (world.free_area / reach, Case(worlds[name], start, number, reach)) for reach in lidar_ranges
            ]
    return [case for _, case in sorted(sized, key=lambda pair: -pair[0])]


def run_jobs(jobs: list[Job], workers: int) -> Iterator[dict[str, Any]]:
    """A report for each job, as it ends. Each has its own process, and so its own peak memory."""
    with multiprocessing.get_context("fork").Pool(workers, maxtasksperchild=1) as pool:
        yield from pool.imap_unordered(_run_job, jobs)


def _run_job(job: Job) -> dict[str, Any]:
    case, parameters = job.case, job.parameters
    simulation = Simulation(World(load_map(case.world)), case.start, parameters)
    robot, knowledge = simulation.robot, simulation.explorer.knowledge
    passes_ms = []

    def each_second() -> None:
        if round(robot.now) % REFERENCE_EVERY_S == REFERENCE_EVERY_S // 2 and parameters.strategy == "tour":
            passes_ms.append(time_whole_map_pass(robot.mapper.grid(), robot.pose, parameters.robot_radius))

    started = time.process_time()
    outcome = run_mission(simulation, each_second)
    processor_s = time.process_time() - started - sum(passes_ms) / 1000
    return outcome.report() | {
        "contender": job.contender,
        "world": case.world.stem,
        "start": list(case.start),
        "start_number": case.number,
        "lidar_range": case.lidar_range,
        "hung": not outcome.ended,
        "real_time_factor": round(robot.now / processor_s, 1),
        "whole_map_pass_ms": round(float(np.median(passes_ms)), 1) if passes_ms else None,
        "planner_mb": round(knowledge.graph.nbytes / 1e6, 1),
        "peak_mb": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000),
    }


def _listed_starts(index: Path) -> dict[str, Pose]:
    if not index.exists():
        return {}
    try:
        with index.open(encoding="utf-8-sig", newline="") as file:
            return {
                row["name"]: Pose(float(row["start_x"]), float(row["start_y"]))
                for row in csv.DictReader(file)
            }
    except (KeyError, TypeError, ValueError, csv.Error) as error:
        raise InputError(
            f"{index} needs comma-separated columns name, start_x and start_y: {error!r}"
        ) from error


def _starts(world: World, first: Pose, count: int) -> list[Pose]:
    """The first, then seeded places on the same floor."""
    if count == 1:
        return [first]
    grid = world.grid
    floor = find_floor(world.solid, grid.resolution, grid.origin.to_local(first.position))
    room = ndimage.distance_transform_edt(~world.solid) * grid.resolution * floor
    cells = np.argwhere(room >= min(START_CLEARANCE_M, room.max()))
    rng = np.random.default_rng(0)
    others = [
        Pose(*np.append(grid.centre_of(rng.choice(cells)), rng.uniform(-np.pi, np.pi)).tolist())
        for _ in range(count - 1)
    ]
    return [first, *others]
