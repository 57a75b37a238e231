"""`explore_nav sim`: one mission in the built-in simulator."""

import argparse
import json
from pathlib import Path

import numpy as np
from tqdm import tqdm

from explore_nav.cli.options import add_parameter_options, parameters_from
from explore_nav.errors import InputError
from explore_nav.maps.files import save_map
from explore_nav.planning.archive import snapshot
from explore_nav.planning.saves import new_run_folder, write_save
from explore_nav.planning.tasks import State
from explore_nav.sim.mission import Outcome, run_mission
from explore_nav.sim.pictures import Frame, draw_run, write_animation
from explore_nav.sim.simulation import Simulation
from explore_nav.sim.world import open_world

MOST_FRAMES = 160


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "world",
        nargs="?",
        default="",
        metavar="WORLD.yaml",
        help="a map_server map; default: a generated building",
    )
    parser.add_argument(
        "--start", nargs="+", type=float, default=(), metavar="N", help="X Y [YAW]; default: in open floor"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write the trajectory, report, map and picture here"
    )
    parser.add_argument("--animate", action="store_true", help="also write DIR/run.gif")
    add_parameter_options(parser, but=("world", "start"))


def run(arguments: argparse.Namespace) -> int:
    parameters = parameters_from(arguments)
    parameters = parameters.updated(
        {"world": arguments.world or parameters.world, "start": arguments.start or parameters.start}
    )
    if arguments.animate and not arguments.out:
        raise InputError("--animate needs --out DIR")
    simulation = Simulation(*open_world(parameters), parameters)
    if arguments.out:
        arguments.out.mkdir(parents=True, exist_ok=True)
        if (
            parameters.world
            and Path(parameters.world).resolve().with_suffix("") == arguments.out.resolve() / "map"
        ):
            raise InputError(
                f"the explored map would replace the world {parameters.world}; choose another --out"
            )
    film = _Film(simulation)
    area = round(simulation.robot.world.free_area)
    with tqdm(
        total=area, desc="seen", disable=None, leave=False, bar_format="{l_bar}{bar}| {n}/{total} m²{postfix}"
    ) as bar:

        def each_second() -> None:
            status = simulation.explorer.status
            bar.set_postfix_str(f"{status.state.value}, {status.distance_m:.0f} m", refresh=False)
            bar.update(min(round(status.area_m2), area) - bar.n)
            if arguments.animate:
                film.offer_frame()

        outcome = run_mission(simulation, each_second)

    report = outcome.report()
    summary = (
        f"saw {report['coverage']:.1%} of {report['floor_m2']:.0f} m² in {report['distance_m']:.1f} m "
        f"and {report['time_s']:.0f} s"
    )
    print(f"{report['state']}: {report['reason']}")
    print(
        f"{summary}; {report['collisions']} collisions; ended {report['home_error_m']:.2f} m from the start"
    )
    if arguments.out:
        (arguments.out / "report.json").write_text(json.dumps(report, indent=2) + "\n")
        _write_run(arguments.out, outcome, f"{report['state'].capitalize()}: {summary}")
        save = snapshot(simulation.explorer)
        if save is not None:
            write_save(new_run_folder(arguments.out), save)
        if arguments.animate:
            write_animation(arguments.out / "run.gif", [*film.frames, film.frame()], outcome.trajectory)
        print(f"picture: {arguments.out / 'run.png'}")
    return 0 if report["state"] == State.COMPLETE else 1


def _write_run(folder: Path, outcome: Outcome, title: str) -> None:
    explored = outcome.simulation.robot.mapper.grid()
    np.savetxt(folder / "trajectory.csv", outcome.trajectory, "%.5f", ",", header="t,x,y,yaw", comments="")
    save_map(explored, folder / "map.yaml")
    coverage = outcome.coverage
    draw_run(
        folder / "run.png",
        explored,
        outcome.trajectory,
        outcome.distances[coverage.indices],
        coverage.curve,
        title,
    )


class _Film:
    """Keeps evenly spaced frames, however long the mission turns out to be."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self.frames: list[Frame] = []
        self._offered, self._stride = 0, 1

    def frame(self) -> Frame:
        robot, explorer = self._simulation.robot, self._simulation.explorer
        return Frame(
            robot.now, robot.mapper.grid(), explorer.path.points, explorer.exploration.search.strategy.plan
        )

    def offer_frame(self) -> None:
        if self._offered % self._stride == 0:
            self.frames.append(self.frame())
        self._offered += 1
        if len(self.frames) > MOST_FRAMES:
            self.frames, self._stride = self.frames[::2], 2 * self._stride
