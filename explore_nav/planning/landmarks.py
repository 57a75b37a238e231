"""The walls round home, which tell whether the whole map moved when the pose leapt."""

import numpy as np

from explore_nav.maps.grid import Grid
from explore_nav.maps.masks import cells_of
from explore_nav.maps.pose import Pose

REACH_M = 6.0
MOST_MISSES = 6  # maps that may come between a redrawn map and the leap of the pose that goes with it


class Landmarks:
    def __init__(self, occupied_threshold: int) -> None:
        self._threshold = occupied_threshold
        self._walls = np.empty((0, 2))
        self._misses = 0

    def moved_with(self, jump: Pose, grid: Grid) -> bool:
        """After a loop closure, as a rule, they stay where they were."""
        return self._matches(jump.to_parent(self._walls), grid) > self._matches(self._walls, grid)

    def renew(self, grid: Grid, home: Pose, at_once: bool) -> None:
        self._misses += 1
        if at_once or self._misses > MOST_MISSES or 2 * self._matches(self._walls, grid) >= len(self._walls):
            reach = round(REACH_M / grid.resolution)
            low, high = (np.maximum(grid.cell_of(home.position) + side, 0) for side in (-reach, reach))
            cells = cells_of(grid.cells[low[0] : high[0], low[1] : high[1]] > self._threshold) + low
            self._walls, self._misses = grid.centre_of(cells[:: len(cells) // 500 + 1]), 0

    def _matches(self, points: np.ndarray, grid: Grid) -> int:
        cells = grid.cell_of(points)
        return int(np.count_nonzero(grid.cells[tuple(cells[grid.contains(cells)].T)] > self._threshold))
