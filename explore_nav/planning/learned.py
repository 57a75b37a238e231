"""What outlives the explorer's process, all in the map frame."""

from typing import NamedTuple

import numpy as np
from scipy import spatial

from explore_nav.maps.grid import Grid
from explore_nav.maps.pose import Pose

SAME_WALL_M = 0.15
LEAST_OVERLAP, LEAST_AGREEMENT = 20, 0.75


class Learned(NamedTuple):
    map: Grid  # trinary
    home: Pose
    trail: np.ndarray  # (n, 2): where the robot has been
    slow_places: np.ndarray  # (n, 3): x, y and the extra time to cross, in tenths
    barred: np.ndarray  # (n, 2): obstacles that it has bumped into
    interests: np.ndarray  # (n, 2): places of interest not yet visited
    track: np.ndarray = np.empty((0, 2))  # these three are Experience's
    obstructions: np.ndarray = np.empty((0, 3))
    tries: np.ndarray = np.empty((0, 4))
    reliable_area: Grid | None = None
    keep_out_mask: Grid | None = None
    surveying: bool = False
    spent: tuple[float, float] = (0.0, 0.0)  # the seconds and metres of a mission that has not ended

    def misfit(self, walls: np.ndarray) -> str:
        """Why walls (n, 2) seen now cannot be those of the saved map; empty if they can."""
        saved = self.map.centre_of(np.argwhere(self.map.cells > 0))
        agree = np.isfinite(spatial.cKDTree(saved).query(walls, distance_upper_bound=SAME_WALL_M)[0])
        cells = self.map.cell_of(walls)
        on_floor = self.map.contains(cells)
        on_floor[on_floor] = self.map.cells[tuple(cells[on_floor].T)] == 0
        overlap = np.count_nonzero(agree | on_floor)
        if overlap < LEAST_OVERLAP:
            return "they have no walls in common"
        share = np.count_nonzero(agree) / overlap
        return "" if share >= LEAST_AGREEMENT else f"only {share:.0%} of the walls agree"
