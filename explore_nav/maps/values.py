"""Three kinds of cell from the values of any SLAM package's map, or of a Nav2 costmap."""

import numpy as np

from explore_nav.maps.grid import FREE, OCCUPIED, UNKNOWN
from explore_nav.maps.masks import beside

UNSEEN, FLOOR, WALL = 0, 1, 2
INSCRIBED = 99  # a costmap's ring round each obstacle


def classify(cells: np.ndarray, occupied_threshold: int) -> np.ndarray:
    """UNSEEN, FLOOR or WALL for each cell, as uint8."""
    known = (cells >= 0).view(np.uint8)
    if not _is_costmap(cells):
        return known + (cells > occupied_threshold).view(np.uint8)
    walls = (cells > INSCRIBED).view(np.uint8)
    # A costmap that does not track the unknown calls it free, so only its obstacles can be believed.
    return walls * np.uint8(WALL) if known.all() else known + walls


def grid_values(kinds: np.ndarray) -> np.ndarray:
    """The way back from `classify`: UNKNOWN, FREE or OCCUPIED for each cell, as int8."""
    return np.array((UNKNOWN, FREE, OCCUPIED), np.int8)[kinds]


def _is_costmap(cells: np.ndarray) -> bool:
    """In a costmap, no lethal cell lies straight beside a cheap one, on any side."""
    if not (cells[::2] == INSCRIBED).any():
        return False
    sides = cells[beside(cells == OCCUPIED)]
    sides = sides[(sides != UNKNOWN) & (sides != OCCUPIED)]
    return bool(len(sides) >= 4 and (sides == INSCRIBED).mean() > 0.95)
