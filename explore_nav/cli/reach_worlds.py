"""Turn the MDP argument of `explore_nav reach` into an MDP and, for grids, the floor it lies on."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from explore_nav.errors import InputError
from explore_nav.maps.files import load_map
from explore_nav.maps.grid import FREE, Grid
from explore_nav.reach.environments import BUILT_IN, GRID_SIDES
from explore_nav.reach.mdp import Mdp, load_npz
from explore_nav.reach.problem import Problem, check_range
from explore_nav.reach.slippery_grid import slippery_grid


class Floor(NamedTuple):
    grid: Grid
    cells: np.ndarray  # (row, column) of each state
    stride: int  # cells per move


class World(NamedTuple):
    build: Callable[[int], Mdp]  # from a run's seed
    problem: Problem | None = None  # the usual one
    floor: Floor | None = None


def load_world(name: str, start: Sequence[float] | None, cell_size_m: float, slip: float) -> World:
    path = Path(name)
    if path.suffix.lower() in (".yaml", ".yml"):
        return _slippery_map(load_map(path), start, cell_size_m, slip)
    if start is not None:
        raise InputError(f"--start needs a map file, and {name} is not one")
    if path.suffix.lower() == ".npz":
        mdp = load_npz(path)
        return World(lambda seed: mdp)
    if name in GRID_SIDES:
        cells = np.full((GRID_SIDES[name],) * 2, FREE, np.int8)
        return World(*BUILT_IN[name], Floor(Grid(cells, 1.0), np.argwhere(cells == FREE), 1))
    if name in BUILT_IN:
        return World(*BUILT_IN[name])
    raise InputError(f"MDP must be an .npz file, a map's .yaml or one of {', '.join(BUILT_IN)}, not {name!r}")


def _slippery_map(grid: Grid, start: Sequence[float] | None, cell_size_m: float, slip: float) -> World:
    check_range("--cell-size", cell_size_m, 0.001, 1000)
    free = grid.cells == FREE
    if not free.any():
        raise InputError("the map has no free floor")
    if start is None:
        clearance = ndimage.distance_transform_cdt(np.pad(free, 1))[1:-1, 1:-1]
        row, column = np.unravel_index(clearance.argmax(), free.shape)
    else:
        for coordinate in start:
            check_range("--start", coordinate, -(10**9), 10**9)
        row, column = grid.cell_of(np.array(start))
    stride = max(1, round(cell_size_m / grid.resolution))
    mdp, cells = slippery_grid(free, (int(row), int(column)), stride=stride, slip=slip)
    return World(lambda seed: mdp, floor=Floor(grid, cells, stride))
