"""A coarse piece of the map, with its straight walls continued into the unseen."""

import numpy as np

from explore_nav.maps.canvas import Canvas
from explore_nav.maps.masks import beside, cells_of, dilate
from explore_nav.maps.values import UNSEEN, WALL

COARSE_M = 0.1
LEAST_WALL_M, LONGEST_WALL_M = 0.4, 1.2
CONTINUATION_M = 3.2
RAGGED_CELLS = 3  # a slanting wall does not end cleanly on coarse cells
_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_DIRECTIONS = np.column_stack((np.sin(_ANGLES), np.cos(_ANGLES)))


class Surroundings:
    """Masks of all within `reach` metres of some cells, in coarse cells of `size` metres."""

    def __init__(self, canvas: Canvas, cells: np.ndarray, reach: float) -> None:
        self.scale = scale = max(round(COARSE_M / canvas.resolution), 1)
        self.size = scale * canvas.resolution
        margin = round(reach / self.size)
        self.first = np.maximum(cells.min(axis=0) // scale - margin, -(-canvas.corner // scale))
        last = np.minimum(cells.max(axis=0) // scale + margin, (canvas.corner + canvas.shape) // scale)
        window = canvas.window(self.first * scale, last * scale)
        kinds = _greatest_in_blocks(canvas["view"][window], scale)
        self.walls, self.unseen = kinds == WALL, kinds == UNSEEN
        self.guessed = self._continued_walls() & ~_greatest_in_blocks(canvas["glimpsed"][window], scale)

    def coarse(self, cells: np.ndarray) -> np.ndarray:
        return cells // self.scale - self.first

    def _continued_walls(self) -> np.ndarray:
        """The unseen cells on the straight continuation of a wall that ends at a frontier."""
        back, ahead = round(LONGEST_WALL_M / self.size), round(CONTINUATION_M / self.size)
        pad = max(back, ahead) + 1
        inner = (slice(pad, -pad),) * 2
        ends = cells_of(self.walls & dilate(self.unseen & beside(~(self.walls | self.unseen)))) + pad
        walls, unseen, guessed = np.zeros(
            (3, self.walls.shape[0] + 2 * pad, self.walls.shape[1] + 2 * pad), bool
        )
        walls[inner], unseen[inner] = self.walls, self.unseen
        strides = (walls.shape[1], 1)
        rays = np.round(_DIRECTIONS[:, None] * np.arange(1, pad)[:, None]).astype(np.intp) @ strides
        starts = ends @ strides

        # A wall's direction is that in which it runs on longest from its end.
        behind = walls.ravel()[starts[:, None, None] - rays[:, :back]]
        runs = np.where(behind.all(axis=2), back, behind.argmin(axis=2))
        turns = np.arange(len(rays))
        direction = (3 * runs + runs[:, turns - 1] + runs[:, (turns + 1) % len(rays)]).argmax(axis=1)
        straight = runs[np.arange(len(starts)), direction] * self.size >= LEAST_WALL_M - 1e-6
        lines = starts[straight, None] + rays[direction[straight], :ahead]
        passable = unseen.ravel()[lines]
        passable[:, :RAGGED_CELLS] = True
        guessed.ravel()[lines[np.logical_and.accumulate(passable, axis=1)]] = True
        return guessed[inner] & self.unseen


def _greatest_in_blocks(values: np.ndarray, scale: int) -> np.ndarray:
    for _ in range(2):
        greatest = values[::scale]
        for offset in range(1, scale):
            greatest = np.maximum(greatest, values[offset::scale])
        values = greatest.T
    return np.ascontiguousarray(values)
