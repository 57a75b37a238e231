"""Frontier cells grouped into the stretches that one pass of the lidar takes in."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from explore_nav.planning.benefit import hidden_areas
from explore_nav.planning.state_graph import StateGraph

# In lidar ranges. Aiming at the middle of such a stretch keeps the robot most of a range away from the
# wall or the earlier lane at its end, where aiming at the end itself would waste half of the view.
STRETCH = 1.7
JOINED_CELLS = 3  # frontiers this near each other are one
OPEN_DEPTH_M = 8.0  # an open frontier is taken to hide this much floor for each metre of its length
STRAY_CELLS = 3  # where a pocket meets its guessed wall, this many of its cells may look open
_ROW = 2**20
_LATER_NEIGHBOURS = np.array((1, _ROW - 1, _ROW, _ROW + 1))
_STEP_LENGTHS = np.array((1, 2**0.5, 1, 2**0.5))


class Targets(NamedTuple):
    """Stretches of frontier, each with one cell to drive to."""

    cells: np.ndarray
    states: np.ndarray
    positions: np.ndarray
    benefit: np.ndarray  # E, in m²
    is_open: np.ndarray  # the robot could drive through it into unseen space that nothing is known to bound

    def subset(self, which: np.ndarray) -> "Targets":
        return Targets(*(column[which] for column in self))


def group_targets(graph: StateGraph, cells: np.ndarray, sight: float) -> Targets:
    """`sight` is the lidar's range in metres."""
    canvas = graph.canvas
    if not len(cells):
        return Targets(cells, np.empty(0, np.intp), np.empty((0, 2)), np.empty(0), np.empty(0, bool))
    links, blocks = _links(cells // JOINED_CELLS)
    frontiers = csgraph.connected_components(links, directed=False)[1]
    ends = np.unique(frontiers, return_index=True)[1]
    for _ in range(2):  # the farthest place from anywhere on a curve is one of its ends
        along = csgraph.dijkstra(links, directed=False, indices=ends, min_only=True)
        ends = least_of_each(frontiers, -along)
    step = JOINED_CELLS * canvas.resolution
    frontier, along, length = frontiers[blocks], along[blocks] * step, along[ends][frontiers[blocks]] * step

    # Aims are spread evenly, from half a stretch inside one end to half a stretch inside the other.
    stretch = STRETCH * sight
    first = np.minimum(length, stretch) / 2
    gaps = np.ceil(length / stretch - 1)
    spacing = np.maximum(length - stretch, 1e-6) / np.maximum(gaps, 1)
    number = np.clip(np.round((along - first) / spacing), 0, np.maximum(gaps, 0))
    labels = np.unique(frontier * float(_ROW) + number, return_inverse=True)[1]
    aims = cells[least_of_each(labels, np.abs(along - first - number * spacing))]
    hidden = hidden_areas(graph.terrain, cells)
    is_open = np.bincount(labels, np.isinf(hidden)) >= np.minimum(np.bincount(labels) / 2, STRAY_CELLS + 1)
    benefit: np.ndarray = np.bincount(labels, np.minimum(hidden, OPEN_DEPTH_M * canvas.resolution))
    benefit += (
        is_open * OPEN_DEPTH_M * 2 * graph.terrain.robot_radius
    )  # the gap is wider than where the robot's centre fits
    return Targets(aims, graph.states_at(aims), canvas.centre_of(aims), benefit, is_open)


def cluster(cells: np.ndarray) -> np.ndarray:
    """A label for each cell, shared by those that touch, corners included."""
    if not len(cells):
        return np.empty(0, np.intp)
    links, nodes = _links(cells)
    return csgraph.connected_components(links, directed=False)[1][nodes].astype(np.intp)


def least_of_each(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each label from 0 up, the index of its least value."""
    sizes = np.bincount(labels)
    return np.lexsort((values, labels))[np.cumsum(sizes) - sizes]


def middle_members(cells: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each label from 0 up, the index of its cell nearest to its centroid."""
    sizes = np.bincount(labels)
    return least_of_each(
        labels, np.hypot(*(axis - (np.bincount(labels, axis) / sizes)[labels] for axis in cells.T))
    )


def _links(cells: np.ndarray) -> tuple[sparse.csr_matrix, np.ndarray]:
    """The graph of distinct cells that touch, each link one way only, and each cell's node in it."""
    keys, nodes = np.unique(cells[:, 0] * _ROW + cells[:, 1], return_inverse=True)
    wanted = keys[:, None] + _LATER_NEIGHBOURS
    found = np.minimum(np.searchsorted(keys, wanted.T).T, len(keys) - 1)
    neighbours = np.where(keys[found] == wanted, found, np.arange(len(keys))[:, None]).astype(np.int32)
    pointers = np.arange(0, neighbours.size + 1, 4, dtype=np.int32)
    lengths = np.tile(_STEP_LENGTHS, len(keys))
    return sparse.csr_matrix((lengths, neighbours.ravel(), pointers), shape=(len(keys),) * 2), nodes
