"""Score how much of a world's floor a trajectory has seen, trusting nothing but the true poses.

The floor is what a disc of 0.3 m radius can sweep from the start. A cell of it is seen once a ray of
an ideal lidar, fired every 0.15 m of travel, has passed through it.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from explore_nav.errors import InputError
from explore_nav.maps.masks import squared_distances

FLOOR_RADIUS_M = 0.3
SCAN_SPACING_M = 0.15
BEAMS = 540
SAMPLE_SPACING = 0.7  # cells between the samples along a ray

_TILE = 4  # cells
_STRETCH = 11  # samples; the middle one is less than a tile from all the others
_SCANS_AT_ONCE = 24
_NEVER = np.iinfo(np.int32).max


@dataclass(frozen=True, eq=False)
class Coverage:
    floor_m2: float
    indices: np.ndarray  # of the trajectory's points at which a scan was taken
    curve: np.ndarray  # the fraction of the floor seen after each of those scans

    @property
    def fraction(self) -> float:
        return float(self.curve[-1])

    def first_index(self, level: float) -> int | None:
        """The index of the trajectory's first point at which the fraction `level` had been seen."""
        scan = np.searchsorted(self.curve, level)
        return int(self.indices[scan]) if scan < len(self.curve) else None


def score_coverage(solid: np.ndarray, resolution: float, points: np.ndarray, lidar_range: float) -> Coverage:
    """Score `points` (n, 2), in metres from the outer corner of `solid[0, 0]`, with x along the columns."""
    travelled = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])
    indices = np.unique(travelled // SCAN_SPACING_M, return_index=True)[1]
    floor = find_floor(solid, resolution, points[0])
    sightings = _Sightings(solid, floor, lidar_range / resolution)
    origins = (points[indices] / resolution).astype(np.float32)
    # Each scan is turned by part of a beam, so that far cells cannot hide between the beams of every scan.
    turns = np.random.default_rng(0).random(len(indices))
    for first in range(0, len(indices), _SCANS_AT_ONCE):
        batch = slice(first, first + _SCANS_AT_ONCE)
        sightings.add_scans(first, origins[batch], turns[batch])
    first_scans = sightings.first_scan[floor.ravel()]
    seen = np.bincount(first_scans[first_scans != _NEVER], minlength=len(indices)).cumsum()
    return Coverage(len(first_scans) * resolution**2, indices, seen / len(first_scans))


def find_floor(solid: np.ndarray, resolution: float, start: np.ndarray) -> np.ndarray:
    """The cells that the disc can sweep from `start`, or from the nearest place where it fits."""
    row, column = (math.floor(metres / resolution) for metres in start[::-1])
    if not (0 <= row < solid.shape[0] and 0 <= column < solid.shape[1]) or solid[row, column]:
        raise InputError("the trajectory does not start in the world's free space")
    radius = round(FLOOR_RADIUS_M / resolution, 6) + 0.5  # to a cell's centre, rather than its edge
    beyond = math.floor(radius) + 1
    fits = squared_distances(solid, beyond) >= math.ceil(radius**2)
    if not fits[row, column]:
        open_space = _part_at(~solid, row, column)
        places = np.argwhere(fits & open_space)
        if len(places) == 0:
            return open_space
        row, column = places[((places - (row, column)) ** 2).sum(axis=1).argmin()]
    return (squared_distances(_part_at(fits, row, column), beyond) <= math.floor(radius**2)) & ~solid


def _part_at(mask: np.ndarray, row: int, column: int) -> np.ndarray:
    parts, _ = ndimage.label(mask)
    return parts == parts[row, column]


class _Sightings:
    """The first scan to see each floor cell.

    Rays advance together, a stretch at a time, and are dropped once blocked. A stretch is sampled
    in full only where something solid or unseen is near, which is a small part of most rays.
    """

    def __init__(self, solid: np.ndarray, floor: np.ndarray, range_cells: float) -> None:
        self.first_scan = np.where(floor.ravel(), np.int32(_NEVER), np.int32(-1))
        self._solid = solid.ravel()
        self._fresh: list[np.ndarray] = []  # cells that the scans being cast are the first to see
        self._height, self._width = solid.shape
        longest = min(range_cells, math.hypot(*solid.shape))
        self._reach = np.arange(0, longest, SAMPLE_SPACING, dtype=np.float32)
        # Solid or unseen cells in the 3 x 3 tiles around each tile. A rim of tiles spares bounds checks.
        padding = [(_TILE, _TILE + -side % _TILE) for side in solid.shape]
        marked = np.pad(solid | floor, padding).view(np.uint8)
        counts = sum(marked[row::_TILE, column::_TILE] for row, column in np.ndindex(_TILE, _TILE))
        self._nearby = ndimage.convolve(counts, np.ones((3, 3), np.uint8), mode="constant")

    def add_scans(self, first: int, origins: np.ndarray, turns: np.ndarray) -> None:
        """Cast consecutive scans from `origins` (k, 2), in cells, numbering them from `first`."""
        angles = ((np.arange(BEAMS) + turns[:, None]) * math.tau / BEAMS).astype(np.float32).ravel()
        scans = np.arange(len(origins), dtype=np.float32).repeat(BEAMS)
        rays = np.vstack([origins.T.repeat(BEAMS, axis=1), np.cos(angles), np.sin(angles), scans])
        for start in range(0, len(self._reach), _STRETCH):
            reach = self._reach[start : start + _STRETCH]
            rows, columns = self._cells_along(rays, reach[len(reach) // 2])
            eventful = np.flatnonzero(self._nearby[rows // _TILE + 1, columns // _TILE + 1])
            is_open = np.ones(rays.shape[1], bool)
            is_open[eventful] = self._sample(rays.take(eventful, axis=1), reach, first)
            rays = rays.compress(is_open, axis=1)
            if rays.size == 0:
                break
        self._forget_seen_cells()

    def _cells_along(self, rays: np.ndarray, reach: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x, y, cos, sin, _ = rays
        rows = (y + sin * reach).astype(np.int32).clip(0, self._height - 1)
        return rows, (x + cos * reach).astype(np.int32).clip(0, self._width - 1)

    def _sample(self, rays: np.ndarray, reach: np.ndarray, first: int) -> np.ndarray:
        """Record what one stretch of each ray sees, and return which rays come through it."""
        rows, columns = self._cells_along(rays, reach[:, None])
        cells = rows * self._width + columns
        blocked = self._solid.take(cells)
        for earlier, later in itertools.pairwise(blocked):  # much faster than logical_or.accumulate
            later |= earlier
        scans = rays[4].astype(np.int32) + first
        is_news = (self.first_scan.take(cells) > scans) & ~blocked
        # Latest scans first, because the last of several writes to one cell is the one that stays.
        ray, step = np.divmod(np.flatnonzero(is_news.T)[::-1], len(reach))
        seen = cells[step, ray]
        self._fresh.append(seen[self.first_scan[seen] == _NEVER])
        self.first_scan[seen] = scans[ray]
        return ~blocked[-1]

    def _forget_seen_cells(self) -> None:
        rows, columns = np.divmod(np.unique(np.concatenate(self._fresh)), self._width)
        self._fresh.clear()
        width = self._nearby.shape[1]
        tiles, counts = np.unique(rows // _TILE * width + columns // _TILE, return_counts=True)
        for row, column in np.ndindex(3, 3):
            self._nearby.ravel()[tiles + row * width + column] -= counts.astype(np.uint8)
