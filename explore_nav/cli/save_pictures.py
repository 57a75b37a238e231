"""Pictures from a save: a route, and the recorded decisions."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from explore_nav.maps.grid import Grid
from explore_nav.maps.pose import Pose
from explore_nav.parameters import Parameters
from explore_nav.planning.flight_record import Decision
from explore_nav.planning.learned import Learned
from explore_nav.planning.replay import Repeat
from explore_nav.sim.pictures import COLOURS, PALETTE, View

PANEL_INCHES, MOST_COLUMNS = 3.6, 6
ALARM, FRONTIER = "#c8102e", "#b04fd6"


def draw_route(path: Path, learned: Learned, parameters: Parameters, points: np.ndarray, title: str) -> None:
    view = View.around([learned.map], points, 1000)
    figure = Figure(figsize=np.maximum(np.array(view.size) / 120, 4) + 1, dpi=120, constrained_layout=True)
    axes = figure.subplots()
    _draw_floor(axes, view, learned.map, learned.home, parameters)
    if len(learned.slow_places):
        axes.plot(*learned.slow_places[:, :2].T, "s", color=COLOURS["tour"], markersize=9, label="slow floor")
    if len(learned.barred):
        axes.plot(*learned.barred.T, ".", color=ALARM, label="bumped into")
    axes.plot(*points.T, color=COLOURS["trail"], linewidth=2.5, label="route")
    axes.plot(*points[-1], "*", color=COLOURS["plan"], markersize=16, label="goal")
    axes.set_title(title, loc="left")
    _finish(figure, axes, path)


def draw_decisions(path: Path, decisions: list[Decision], repeats: list[Repeat], home: Pose) -> None:
    view = View.around([decision.map for decision in decisions], home.position[None], 500)
    columns = min(len(decisions), MOST_COLUMNS)
    rows, height = math.ceil(len(decisions) / columns), PANEL_INCHES * min(view.size[1] / view.size[0], 1.3)
    size = max(columns, 2) * PANEL_INCHES, rows * (height + 0.7) + 0.5
    figure = Figure(figsize=size, dpi=100, constrained_layout=True)
    for number, (decision, again) in enumerate(zip(decisions, repeats, strict=True), 1):
        axes = figure.add_subplot(rows, columns, number)
        _draw_floor(axes, view, decision.map, home, decision.parameters)
        axes.plot(*decision.scan.T, ".", color=ALARM, markersize=1.5, label="scan")
        axes.plot(*decision.frontier[:, :2].T, ".", color=FRONTIER, markersize=2, label="frontier")
        axes.plot(*decision.plan.T, "o:", color=COLOURS["tour"], label="planned stops")
        axes.plot(*decision.path.T, color=COLOURS["plan"], linewidth=4, label="recorded path")
        axes.plot(*again.path.T, color=COLOURS["trail"], linewidth=1.5, label="repeated path")
        axes.plot(*decision.pose.to_parent(np.array([(0, 0), (0.4, 0)])).T, color=COLOURS["wall"])
        axes.plot(*decision.pose.position, "o", color=COLOURS["wall"], label="robot")
        title = f"{decision.time:.1f} s, {decision.state}: {again.difference or 'agrees'}"
        axes.set_title(title, loc="left", size=9, color=ALARM if again.difference else COLOURS["wall"])
    _finish(figure, axes, path)


def _draw_floor(axes: Axes, view: View, grid: Grid, home: Pose, parameters: Parameters) -> None:
    (left, bottom), (right, top) = view.corner, view.corner + np.array(view.size) * view.pixel_m
    axes.imshow(PALETTE[view.paint(grid)], extent=(left, right, bottom, top))
    for corners in filter(None, (parameters.boundary_corners, *parameters.keep_out_corners)):
        axes.fill(corners[::2], corners[1::2], fill=False, color=ALARM, linestyle="--", label="limit")
    axes.plot(*home.position, "o", color=COLOURS["home"], markersize=10, label="home")
    axes.set(xlim=(left, right), ylim=(bottom, top))
    axes.tick_params(colors=COLOURS["faint"], labelsize=8)


def _finish(figure: Figure, axes: Axes, path: Path) -> None:
    handles, labels = axes.get_legend_handles_labels()
    entries = dict(zip(labels, handles, strict=True))
    figure.legend(
        entries.values(), entries, loc="upper center", bbox_to_anchor=(0.5, 0), ncol=4, frameon=False
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, format="png", bbox_inches="tight", facecolor="white")
