"""Seeded, furnished buildings for the demo and the tests."""

import math

import numpy as np
from scipy import ndimage

from explore_nav.errors import InputError
from explore_nav.maps.grid import FREE, OCCUPIED, UNKNOWN, Grid
from explore_nav.maps.pose import Pose
from explore_nav.sim.floor_plans import RESOLUTION, WALL, Box, FloorPlan, cells, draw_floor_plan
from explore_nav.sim.furniture import PASSAGE_M, furnish

SMALLEST_M, LARGEST_M = 5.0, 150.0


def generate_building(seed: int, size_m: float = 14.0) -> tuple[Grid, Pose]:
    """A closed building whose longer side is `size_m`, and a start at least 0.5 m from anything in it.

    A disc of 0.7 m can reach every room. The grid has a zero origin. Surfaces are occupied, and what
    lies behind them is unknown, as in a finished map.
    """
    if not SMALLEST_M <= size_m <= LARGEST_M:
        raise InputError(f"a building's size must be from {SMALLEST_M:g} to {LARGEST_M:g} m, not {size_m:g}")
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")
    rng = np.random.default_rng(seed)
    plan = draw_floor_plan(rng, size_m)
    free = _furnished_floor(rng, plan)
    rooms = [space.box for space in plan.spaces if not space.is_corridor]
    row, column = _most_open_cell(free, rooms[rng.integers(len(rooms))])

    parts, _ = ndimage.label(free)
    free = parts == parts[row, column]  # drops the nooks that furniture seals off
    values = np.full(plan.shape, UNKNOWN, np.int8)
    values[ndimage.maximum_filter(free, size=3)] = OCCUPIED
    values[free] = FREE
    start = Pose((column + 0.5) * RESOLUTION, (row + 0.5) * RESOLUTION, rng.uniform(-math.pi, math.pi))
    return Grid(values, RESOLUTION), start


def _furnished_floor(rng: np.random.Generator, plan: FloorPlan) -> np.ndarray:
    free = np.zeros(plan.shape, bool)
    doorways = np.zeros(plan.shape, bool)
    for door in plan.doors:
        free[door.window] = True
        across = door.shape.index(WALL)
        span, depth = door[across], cells(PASSAGE_M) + 2
        doorways[door.along(across, range(span.start - depth, span.stop + depth)).window] = True
    for box, is_corridor in plan.spaces:
        free[box.window] = True if is_corridor else ~furnish(rng, doorways[box.window])
    return free


def _most_open_cell(free: np.ndarray, room: Box) -> tuple[int, int]:
    clearance = ndimage.distance_transform_edt(np.pad(free[room.window], 1))[1:-1, 1:-1]
    row, column = divmod(int(clearance.argmax()), len(room.columns))
    return room.rows[row], room.columns[column]
