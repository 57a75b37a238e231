"""An occupancy grid from scans at known poses."""

import numpy as np

from explore_nav.maps.canvas import Canvas
from explore_nav.maps.grid import FREE, OCCUPIED, UNKNOWN, Grid
from explore_nav.maps.pose import Pose
from explore_nav.maps.rays import trace
from explore_nav.maps.scan import Scan

# Evidence per scan. A hit outweighs many misses, or beams that graze a wall would wear it away.
HIT, MISS = 8, -1
MOST_FREE, MOST_OCCUPIED = -10, 30


class Mapper:
    def __init__(self, resolution: float) -> None:
        self._canvas = Canvas(resolution, Pose(), {"evidence": np.int8, "known": np.int8})
        self._bounds: tuple[np.ndarray, np.ndarray] | None = None

    def add_scan(self, scan: Scan, pose: Pose) -> None:
        beams = trace(self._canvas, scan, pose, clear_range=scan.reach)
        evidence = self._canvas["evidence"].ravel()
        at_hits = evidence[beams.hit]
        evidence[beams.crossed] = np.maximum(evidence[beams.crossed] + MISS, MOST_FREE)
        evidence[beams.hit] = np.minimum(at_hits + HIT, MOST_OCCUPIED)
        window = self._canvas.window(beams.low, beams.high)
        self._canvas["known"][window] |= self._canvas["evidence"][window] != 0
        low, high = self._bounds or (beams.low, beams.high)
        self._bounds = np.minimum(low, beams.low), np.maximum(high, beams.high)

    def grid(self) -> Grid:
        """The map so far, cut to what was scanned."""
        if self._bounds is None:
            return Grid(np.full((1, 1), UNKNOWN, np.int8), self._canvas.resolution)
        window = self._canvas.window(*self._bounds)
        return Grid(
            self._values(self._canvas["evidence"][window], self._canvas["known"][window]),
            self._canvas.resolution,
            self._canvas.pose_of(self._bounds[0]),
        )

    def _values(self, evidence: np.ndarray, known: np.ndarray) -> np.ndarray:
        return (evidence > 0).view(np.int8) * np.int8(OCCUPIED - FREE) + (known + np.int8(UNKNOWN))
