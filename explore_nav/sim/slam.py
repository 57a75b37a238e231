"""Mappers with the habits of real SLAM packages. They are given the true pose."""

import numpy as np

from explore_nav.maps.canvas import Canvas
from explore_nav.maps.grid import FREE, OCCUPIED, UNKNOWN, Grid
from explore_nav.maps.mapper import MOST_FREE, MOST_OCCUPIED, Mapper
from explore_nav.maps.pose import Pose
from explore_nav.maps.rays import trace
from explore_nav.maps.scan import Scan


class CartographerLike(Mapper):
    """Graded values: floor seen once is near 49, and few cells ever reach 0 or 100."""

    def _values(self, evidence: np.ndarray, known: np.ndarray) -> np.ndarray:
        levels = np.arange(256, dtype=np.uint8).view(np.int8)
        grades = np.interp(levels, (MOST_FREE, 0, 1, MOST_OCCUPIED), (1, 49, 52, 99)).astype(np.int8)
        return np.where(known, grades[evidence.view(np.uint8)], np.int8(UNKNOWN))


class SlamToolboxLike:
    """Takes a scan only after moving, ignores empty beams, and wants three beams through a cell.

    The map is cut to the hits with no margin and redrawn whole, its origin moving by fractions of a cell.
    """

    SPACING_M, LEAST_BEAMS, OCCUPIED_SHARE = 0.45, 3, 0.1

    def __init__(self, resolution: float) -> None:
        self._canvas = Canvas(resolution / 2, Pose(), {"passes": np.uint16, "hits": np.uint16})
        self._last: Pose | None = None
        self._bounds: tuple[np.ndarray, np.ndarray] | None = None

    def add_scan(self, scan: Scan, pose: Pose) -> None:
        if self._last is not None and self._last.distance_to(pose) < self.SPACING_M:
            return
        self._last = pose
        beams = trace(self._canvas, scan, pose, clear_range=0.0)
        for layer, indices in (("passes", beams.crossed), ("hits", beams.hit)):
            cells, counts = np.unique(indices, return_counts=True)
            values = self._canvas[layer].ravel()
            values[cells] = np.minimum(values[cells] + counts, 8000)
        low, high = self._bounds or (beams.low, beams.high)
        self._bounds = np.minimum(low, beams.low), np.maximum(high, beams.high)

    def grid(self) -> Grid:
        low, high = self._bounds or (self._canvas.corner, self._canvas.corner)
        window = self._canvas.window(low, low + (high - low + 1) // 2 * 2)
        hits = _pooled(self._canvas["hits"][window])
        beams = (_pooled(self._canvas["passes"][window]) + 1) // 2 + hits  # a beam crosses two half-cells
        cells = np.where(hits * round(1 / self.OCCUPIED_SHARE) > beams, np.int8(OCCUPIED), np.int8(FREE))
        cells[beams < self.LEAST_BEAMS] = UNKNOWN
        return Grid(cells, 2 * self._canvas.resolution, self._canvas.pose_of(low))


def _pooled(counts: np.ndarray) -> np.ndarray:
    rows = counts[::2] + counts[1::2]
    return (rows[:, ::2] + rows[:, 1::2]).astype(np.uint32)


# Each style's mapper, and the seconds between its maps.
MAP_STYLES: dict[str, tuple[type[Mapper] | type[SlamToolboxLike], float]] = {
    "instant": (Mapper, 0.5),
    "cartographer": (CartographerLike, 1.0),
    "slam_toolbox": (SlamToolboxLike, 5.0),
}
