"""Find the gaps in walls that a door could close."""

import numpy as np
from scipy import ndimage

from explore_nav.maps.grid import FREE, OCCUPIED, Grid
from explore_nav.maps.masks import cells_of

WIDEST_M = 1.3
LEAST_WALL_M = 0.5  # in line with the gap, on one side at least: so a gap beside a table is no doorway
THICKEST_WALL_M = 0.3


def find_doorways(grid: Grid, robot_radius: float) -> np.ndarray:
    """Positions (n, 2) across each doorway that the robot fits through."""
    walls = grid.cells == OCCUPIED
    if not walls.any():
        return np.empty((0, 2))

    def read(cells: np.ndarray) -> np.ndarray:
        inside = np.clip(np.round(cells).astype(np.intp), 0, np.array(walls.shape) - 1)
        return grid.cells[inside[..., 0], inside[..., 1]]

    room, nearest = ndimage.distance_transform_edt(~walls, return_indices=True)
    width = (2 * room - 1) * grid.resolution
    middles = cells_of((grid.cells == FREE) & (width > 2 * robot_radius) & (width <= WIDEST_M))
    halves = middles - nearest[:, middles[:, 0], middles[:, 1]].T
    # The middle of a gap has a wall as far away on one side as on the other.
    is_gap = (read(middles + halves) == OCCUPIED) | (read(middles + halves + np.sign(halves)) == OCCUPIED)
    middles, halves = middles[is_gap], halves[is_gap]

    metre = halves / np.hypot(*halves.T)[:, None] / grid.resolution
    face = metre[:, ::-1] * (1, -1) * (THICKEST_WALL_M / 2 + grid.resolution)
    is_doorway = np.zeros(len(middles), bool)
    for side in (1, -1):
        wall = middles + side * (halves + metre * np.linspace(0, LEAST_WALL_M, 6)[:, None, None])
        is_thin = ((read(wall[:4] + face) == FREE) & (read(wall[:4] - face) == FREE)).all(axis=0)
        is_doorway |= is_thin & (read(wall[1:]) != FREE).all(axis=0)
    steps = np.linspace(-0.9, 0.9, round(WIDEST_M / grid.resolution))[:, None, None]
    lines = middles[is_doorway] + halves[is_doorway] * steps
    return grid.centre_of(np.unique(np.round(lines.reshape(-1, 2)), axis=0))
