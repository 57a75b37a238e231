"""The yardstick for decision time: what a plain explorer does with every map, all in SciPy."""

import time

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph

from explore_nav.maps.grid import Grid
from explore_nav.maps.pose import Pose


def time_whole_map_pass(grid: Grid, pose: Pose, robot_radius: float) -> float:
    """Processor milliseconds to inflate, find the frontiers, and run one four-connected grid Dijkstra."""
    started = time.process_time()
    unknown, occupied = grid.cells < 0, grid.cells > 50
    drivable = ~unknown & (ndimage.distance_transform_edt(~occupied) * grid.resolution > robot_radius)
    ndimage.label(drivable & ndimage.binary_dilation(unknown), np.ones((3, 3)))

    numbers = np.cumsum(drivable, dtype=np.int32).reshape(drivable.shape) - 1
    across, down = drivable[:, :-1] & drivable[:, 1:], drivable[:-1] & drivable[1:]
    sources = np.concatenate((numbers[:, :-1][across], numbers[:-1][down]))
    targets = np.concatenate((numbers[:, 1:][across], numbers[1:][down]))
    count = int(numbers[-1, -1]) + 1
    steps = sparse.csr_matrix((np.ones(len(sources)), (sources, targets)), shape=(count, count))
    start = numbers[tuple(np.clip(grid.cell_of(pose.position), 0, np.subtract(numbers.shape, 1)))]
    csgraph.dijkstra(steps, directed=False, indices=max(int(start), 0))
    return 1000 * (time.process_time() - started)
