"""The mission behind `explore_nav sim`: its progress bar, its summary and its files."""

import json
from pathlib import Path

import numpy as np
from tqdm import tqdm

from explore_nav.maps.files import save_map
from explore_nav.parameters import Parameters
from explore_nav.planning.archive import snapshot
from explore_nav.planning.saves import new_run_folder, write_save
from explore_nav.planning.tasks import State
from explore_nav.sim.mission import Outcome, run_mission
from explore_nav.sim.pictures import Frame, draw_run, write_animation
from explore_nav.sim.simulation import Simulation
from explore_nav.sim.world import open_world

MOST_FRAMES = 160


def simulate(parameters: Parameters, out: Path | None, animate: bool) -> bool:
    """Returns whether the mission was complete."""
    simulation = Simulation(*open_world(parameters), parameters)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    film = _Film(simulation)
    outcome = _run_with_progress(simulation, film if animate else None)

    report = outcome.report()
    summary = (
        f"saw {report['coverage']:.1%} of {report['floor_m2']:.0f} m² in {report['distance_m']:.1f} m "
        f"and {report['time_s']:.0f} s"
    )
    print(f"{report['state']}: {report['reason']}")
    print(
        f"{summary}; {report['collisions']} collisions; ended {report['home_error_m']:.2f} m from the start"
    )
    if out:
        (out / "report.json").write_text(json.dumps(report, indent=2) + "\n")
        _write_run(out, outcome, f"{report['state'].capitalize()}: {summary}")
        save = snapshot(simulation.explorer)
        if save is not None:
            write_save(new_run_folder(out), save)
        if animate:
            write_animation(out / "run.gif", [*film.frames, film.frame()], outcome.trajectory)
        print(f"picture: {out / 'run.png'}")
    return report["state"] == State.COMPLETE


def _run_with_progress(simulation: Simulation, film: "_Film | None") -> Outcome:
    area = round(simulation.robot.world.free_area)
    with tqdm(
        total=area, desc="seen", disable=None, leave=False, bar_format="{l_bar}{bar}| {n}/{total} m²{postfix}"
    ) as bar:

        def each_second() -> None:
            status = simulation.explorer.status
            bar.set_postfix_str(f"{status.state.value}, {status.distance_m:.0f} m", refresh=False)
            bar.update(min(round(status.area_m2), area) - bar.n)
            if film:
                film.offer_frame()

        return run_mission(simulation, each_second)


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
