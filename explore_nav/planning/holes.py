"""Tell which holes in the SLAM map another visit would not close."""

import numpy as np
from scipy import ndimage, spatial

from explore_nav.maps.masks import cells_of, dilate, erode

# slam_toolbox clears a cell only by beams that go on to hit something. Few do from this share of the
# lidar's range away, and the robot would have to stand behind each cell in turn.
FARTHEST_CLEARED = 0.6
STRIDE = 4


def in_open_halls(holes: np.ndarray, obstacles: np.ndarray, reach_cells: float) -> np.ndarray:
    """The mask of those holes that reach too far from every obstacle."""
    labels = ndimage.label(erode(holes))[0]
    samples = cells_of(labels[::STRIDE, ::STRIDE] > 0) * STRIDE
    if not len(samples):
        return np.zeros_like(holes)
    distances = spatial.cKDTree(cells_of(obstacles)).query(
        samples, distance_upper_bound=FARTHEST_CLEARED * reach_cells
    )[0]
    is_far = np.zeros(labels.max() + 1, bool)
    is_far[labels[tuple(samples[np.isinf(distances)].T)]] = True
    return dilate(is_far[labels])
