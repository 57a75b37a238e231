"""Find what the map still shows of people and doors that have moved on.

The lidar seeing through a mapped obstacle is not enough: a camera may have mapped something low, or the
user may have drawn glass. So it counts only where the robot has driven, or near where the lidar itself
once hit something that has gone.
"""

import numpy as np

from explore_nav.maps.canvas import Canvas, Window
from explore_nav.maps.masks import cells_of, disc
from explore_nav.maps.pose import Pose
from explore_nav.maps.scan import Scan

LAYERS = {"struck": np.bool_, "stirred": np.bool_}
RANGE_M = 6.0
HALF_WIDTH_M = 0.08  # anything thinner than twice this can slip between beams while standing still
BEYOND_M, BEYOND_SHARE = 0.25, 0.04  # room for the pose's error
STRIDE_M = 0.4  # how far a person gets between our scan and the SLAM package's
_SIDES = np.linspace(-1, 1, 5)


def find_ghosts(canvas: Canvas, window: Window, obstacles: np.ndarray, scan: Scan, pose: Pose) -> np.ndarray:
    """Flat indices of the `obstacles`, a mask over the window, that this scan shows to be gone."""
    corner = canvas.corner + np.array((window[0].start, window[1].start))
    struck, stirred = canvas["struck"].ravel(), canvas["stirred"].ravel()
    gone = _seen_through(canvas, cells_of(canvas["struck"][window]) + corner, scan, pose)
    struck[gone] = False
    stirred[gone[:, None] + disc(STRIDE_M / canvas.resolution) @ (canvas.shape[1], 1)] = True

    distances, readings = _readings_across(scan, scan.points)
    is_wide = (np.abs(readings - distances[:, None]) < BEYOND_M).all(axis=1) & (distances < RANGE_M)
    struck[canvas.flat(canvas.cell_of(pose.to_parent(scan.points[is_wide])))] = True
    suspects = obstacles & (canvas["stirred"][window] | canvas["trail"][window])
    return _seen_through(canvas, cells_of(suspects) + corner, scan, pose)


def _seen_through(canvas: Canvas, cells: np.ndarray, scan: Scan, pose: Pose) -> np.ndarray:
    points = pose.to_local(canvas.centre_of(cells))
    distances, readings = scan.range_towards(points)
    beyond = distances * (1 + BEYOND_SHARE) + BEYOND_M
    likely = (readings > beyond) & (beyond < min(scan.reach, RANGE_M))
    clear = (_readings_across(scan, points[likely])[1] > beyond[likely, None]).all(axis=1)
    return canvas.flat(cells[likely][clear])


def _readings_across(scan: Scan, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's distance, and what the beams to it and to either side of it read."""
    offsets = points - scan.origin
    distances = np.hypot(offsets[:, 0], offsets[:, 1])
    spread = np.maximum(
        HALF_WIDTH_M / np.maximum(distances, HALF_WIDTH_M), abs(scan.bearings[1] - scan.bearings[0])
    )
    sideways = offsets[:, None, ::-1] * (-1, 1) * (spread[:, None] * _SIDES)[..., None]
    return distances, scan.range_towards((points[:, None] + sideways).reshape(-1, 2))[1].reshape(
        -1, len(_SIDES)
    )
