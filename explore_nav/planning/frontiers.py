"""Frontier cells as curves: which belong together, and where each lies along its own."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

JOINED_CELLS = 3  # frontiers this near each other are one
_ROW = 2**20
_LATER_NEIGHBOURS = np.array((1, _ROW - 1, _ROW, _ROW + 1))
_STEP_LENGTHS = np.array((1, 2**0.5, 1, 2**0.5))


class Curves(NamedTuple):
    """One entry for each cell. Lengths are in metres."""

    cells: np.ndarray
    frontier: np.ndarray
    along: np.ndarray  # from one end of its frontier
    length: np.ndarray  # of its frontier

    def split(self, longest: float) -> tuple[np.ndarray, np.ndarray]:
        """Parts of at most this length: the part of each cell, and the index of each part's middle cell.

        Middles are spread evenly, from half a part inside one end to half a part inside the other.
        """
        first = np.minimum(self.length, longest) / 2
        gaps = np.ceil(self.length / longest - 1)
        spacing = np.maximum(self.length - longest, 1e-6) / np.maximum(gaps, 1)
        number = np.clip(np.round((self.along - first) / spacing), 0, np.maximum(gaps, 0))
        parts = np.unique(self.frontier * float(_ROW) + number, return_inverse=True)[1]
        return parts, least_of_each(parts, np.abs(self.along - first - number * spacing))


def trace_curves(cells: np.ndarray, resolution: float) -> Curves:
    """There must be at least one cell."""
    links, blocks = _links(cells // JOINED_CELLS)
    frontiers = csgraph.connected_components(links, directed=False)[1]
    ends = np.unique(frontiers, return_index=True)[1]
    for _ in range(2):  # the farthest place from anywhere on a curve is one of its ends
        along = csgraph.dijkstra(links, directed=False, indices=ends, min_only=True)
        ends = least_of_each(frontiers, -along)
    along *= JOINED_CELLS * resolution
    return Curves(cells, frontiers[blocks], along[blocks], along[ends][frontiers[blocks]])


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
