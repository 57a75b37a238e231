"""Draw the expected steps from the start to each known place of a floor."""

from pathlib import Path
from typing import cast

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from explore_nav.cli.reach_worlds import Floor
from explore_nav.maps.grid import FREE, UNKNOWN, Grid
from explore_nav.reach.method import Result
from explore_nav.reach.problem import Problem

_CORNERS = np.array(((-1, -1), (-1, 1), (1, 1), (1, -1))) / 2
_MARGIN_MOVES = 4


def draw(path: Path, floor: Floor, problem: Problem, result: Result) -> None:
    grid = floor.grid
    cells = floor.cells[cast(list[int], result.known)]
    figure = Figure(figsize=(7, 6), constrained_layout=True)
    axes = figure.subplots()

    squares = list(grid.centre_of(cells[:, None] + floor.stride * _CORNERS))
    tiles = PolyCollection(squares, cmap="viridis_r", norm=Normalize(0, problem.bound), edgecolors="face")
    tiles.set_array(np.array(list(result.expected_steps.values())))
    axes.add_collection(tiles)
    scale = figure.colorbar(tiles, label="expected steps from the start (line: the radius)", shrink=0.8)
    scale.ax.axhline(problem.radius, color="white")

    low = np.maximum(cells.min(axis=0) - _MARGIN_MOVES * floor.stride, 0)
    high = np.minimum(cells.max(axis=0) + _MARGIN_MOVES * floor.stride + 1, grid.cells.shape)
    cells_to_map = Affine2D().scale(grid.resolution).rotate(grid.origin.yaw).translate(*grid.origin.position)
    axes.imshow(
        _walls(grid, low, high),
        origin="lower",
        extent=(low[1], high[1], low[0], high[0]),
        transform=cells_to_map + axes.transData,
        interpolation="nearest",
        zorder=2,  # over the tiles, which reach into walls
    )
    axes.plot(*grid.centre_of(cells[0]), "r*", markersize=14, zorder=3)

    view = grid.centre_of((low + high - 1) / 2 + (high - low) * _CORNERS)
    (left, bottom), (right, top) = view.min(axis=0), view.max(axis=0)
    title = f"{len(cells)} places known after {result.steps:,} steps" + " (incomplete)" * (
        not result.complete
    )
    axes.set(xlim=(left, right), ylim=(bottom, top), xlabel="x (m)", ylabel="y (m)", title=title)
    figure.savefig(path, dpi=120)


def _walls(grid: Grid, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """RGBA of a part of the map: black walls, grey unknown, and free floor clear."""
    cells = grid.cells[low[0] : high[0], low[1] : high[1]]
    image = np.zeros((*cells.shape, 4), np.uint8)
    image[cells == UNKNOWN] = 205
    image[cells != FREE, 3] = 255
    return image
