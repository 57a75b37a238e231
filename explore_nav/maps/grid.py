"""An occupancy grid, with the layout and values of nav_msgs/OccupancyGrid."""

import math
from dataclasses import dataclass, field

import numpy as np

from explore_nav.errors import InputError
from explore_nav.maps.pose import Pose

UNKNOWN, FREE, OCCUPIED = -1, 0, 100
MAX_CELLS = 64_000_000  # 400 x 400 m at 0.05 m


@dataclass(frozen=True, eq=False)
class Grid:
    """`cells[row, column]` is int8: -1 unknown, else 0 to 100. Columns run along the origin's x axis.

    `origin` is the outer corner of cell (0, 0). Raises InputError if the parts do not make a map.
    """

    cells: np.ndarray
    resolution: float
    origin: Pose = field(default_factory=Pose)

    def __post_init__(self) -> None:
        if not (math.isfinite(self.resolution) and self.resolution > 0):
            raise InputError(f"the map's resolution must be a positive number, not {self.resolution}")
        if not all(math.isfinite(part) for part in self.origin):
            raise InputError(f"the map's origin must be finite, not {tuple(self.origin)}")
        check_size(*self.cells.shape)

    def cell_of(self, points: np.ndarray) -> np.ndarray:
        """(row, column) of each point (..., 2). It may lie off the grid."""
        return np.floor(self.origin.to_local(points)[..., ::-1] / self.resolution).astype(np.intp)

    def centre_of(self, cells: np.ndarray) -> np.ndarray:
        """(x, y) of each (row, column) in (..., 2)."""
        return self.origin.to_parent((cells[..., ::-1] + 0.5) * self.resolution)

    def contains(self, cells: np.ndarray) -> np.ndarray:
        return np.asarray(((cells >= 0) & (cells < self.cells.shape)).all(axis=-1))


def check_size(height: int, width: int) -> None:
    if height * width > MAX_CELLS:
        raise InputError(f"the map has {width} x {height} cells; the limit is {MAX_CELLS:,} in all")
