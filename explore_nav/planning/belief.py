"""What the robot believes of each cell: the SLAM map, helped out by its own scans."""

import math
from collections import deque

import numpy as np

from explore_nav.maps.canvas import Canvas, Window
from explore_nav.maps.grid import Grid
from explore_nav.maps.masks import cells_of, dilate, disc, erode
from explore_nav.maps.pose import Pose, wrap_angle
from explore_nav.maps.rays import Trace, trace
from explore_nav.maps.scan import Scan
from explore_nav.maps.values import FLOOR, UNSEEN, WALL, classify
from explore_nav.planning import ghosts
from explore_nav.planning.boxes import boxes_round
from explore_nav.planning.holes import in_open_halls

# A cell that the map lacks counts as seen once the map is sure to get it. The strictest package,
# slam_toolbox, takes a scan every 0.45 m and wants three beams through a cell.
KEY_SCAN_SPACING_M = 0.5
ENOUGH_BEAMS = 3
# If a cell was this near the lidar and the map still lacks it, going there again would not help.
NEAR_M = 2.0
SETTLED = 255
# Known from our own scans, but to be driven past again for the map's sake. It counts up to SETTLED,
# as one scan from that near may still be too few beams.
LACKING = SETTLED - 2

# The `live` layer: what our own lidar last said of a cell that the map lacks or has as open floor.
JUST_HIT = 2  # counts down with each scan that crosses the cell
LAPSED, VACATED = -1, -2  # hit once; since then not looked at, or seen through
LIVE_LIFETIME_S = 12.0
MISPLACED_M = 8.0
GHOST_PERIOD_S = 0.9
ROOMY_CELLS = 3
ONCE_FLOOR, ONCE_OPEN = 1, 2

DOUBTFUL_MAPS = 3  # a map that forgets most of the building is believed only if so many in a row do


class Belief:
    """Keeps its layers on `canvas`, and tells which parts changed."""

    LAYERS = {  # noqa: RUF012
        "mapped": np.uint8,
        "beams": np.uint8,
        "live": np.int8,
        "openness": np.uint8,  # the best so far: 0, ONCE_FLOOR or ONCE_OPEN
        "roomy": np.bool_,  # an obstacle here has appeared, and may go again
        "glimpsed": np.bool_,  # an empty beam went through, which some SLAM packages ignore
        "trail": np.bool_,  # the robot has been here
        **ghosts.LAYERS,
    }

    def __init__(self, canvas: Canvas, tile: int) -> None:
        self._canvas, self._tile = canvas, tile
        self._anchor = canvas.frame
        self._extent: tuple[np.ndarray, np.ndarray] | None = None
        self._changed: list[np.ndarray] = []
        self._lapsing: deque[tuple[float, np.ndarray]] = deque()
        self._key_pose: Pose | None = None
        self._doubted = 0
        self._is_strict = False  # once the map was found lacking, only scans that it would take count
        self._ghosts_at = -math.inf
        self.mapped_cells = 0

    def fits(self, grid: Grid) -> bool:
        """Whether the grid's cells have the canvas's size and direction."""
        return (
            math.isclose(grid.resolution, self._canvas.resolution, rel_tol=1e-5)
            and abs(wrap_angle(grid.origin.yaw - self._anchor.yaw)) < 1e-4
        )

    def add_map(self, grid: Grid, occupied_threshold: int) -> bool:
        """Returns whether the map was believed."""
        canvas = self._canvas
        offset = self._anchor.to_local(grid.origin.position)[::-1] / canvas.resolution
        low = np.round(offset).astype(np.intp)
        high = low + grid.cells.shape
        kinds = classify(grid.cells, occupied_threshold)
        known = int(np.count_nonzero(kinds))
        self._doubted = self._doubted + 1 if known < self.mapped_cells // 2 else 0
        if not known or 0 < self._doubted < DOUBTFUL_MAPS:
            return False
        canvas.cover(low, high)
        # The lattice follows the map's origin by fractions of a cell, so nothing is ever resampled.
        canvas.frame = self._anchor.compose(Pose(*((offset - low)[::-1] * canvas.resolution).tolist()))
        old_low, old_high = self._extent or (low, high)
        self._extent, self.mapped_cells = (low, high), known
        if (old_low < low).any() or (old_high > high).any():
            kinds = np.pad(kinds, np.maximum(np.column_stack((low - old_low, old_high - high)), 0))
            low, high = np.minimum(low, old_low), np.maximum(high, old_high)

        window = canvas.window(low, high)
        cells = cells_of(kinds != canvas["mapped"][window]) + low
        changed = canvas.flat(cells)
        was_floor = canvas["mapped"].ravel()[changed] == FLOOR
        canvas["mapped"][window] = kinds
        # A redrawn map drops floor here and there. What our own beams crossed stays seen.
        dropped = (
            was_floor & (canvas["mapped"].ravel()[changed] == UNSEEN) & canvas["glimpsed"].ravel()[changed]
        )
        canvas["beams"].ravel()[changed] = dropped * ENOUGH_BEAMS
        canvas["live"].ravel()[changed[~canvas["roomy"].ravel()[changed]]] = 0
        self.touch(cells)
        return True

    def add_scan(self, now: float, scan: Scan, pose: Pose) -> None:
        while self._lapsing and not 0 <= now - self._lapsing[0][0] < LIVE_LIFETIME_S:
            self._lapse(self._lapsing.popleft()[1])
        is_key = self._key_pose is None or self._key_pose.distance_to(pose) >= KEY_SCAN_SPACING_M
        if is_key:
            self._key_pose = pose
            self._count_beams(scan, pose)
        if not 0 <= now - self._ghosts_at < GHOST_PERIOD_S:
            self._ghosts_at = now
            self._clear_ghosts(scan, pose)
        near = trace(self._canvas, scan, pose, clear_range=NEAR_M, hit_range=NEAR_M)
        if is_key or not self._is_strict:
            self.settle(near.crossed)
        self._watch_obstacles(now, near)

    def settle(self, indices: np.ndarray) -> None:
        """Take these cells as seen for good, whether or not the map ever has them."""
        indices = self._unmapped(indices)
        beams = self._canvas["beams"].ravel()
        before = beams[indices]
        beams[indices] = np.where(before == LACKING, LACKING + 1, SETTLED)
        self._touch_flat(indices[(before < ENOUGH_BEAMS) | _is_lacking(before)])

    def unmapped_area(self) -> float:
        """The area that counts as seen although the map lacks it, in m²."""
        return np.count_nonzero(self._canvas["beams"] >= ENOUGH_BEAMS) * self._canvas.resolution**2

    def withdraw_forecast(self, sight: float) -> None:
        """Mark what the map was expected to get and has not, if a lidar of this range can make it good."""
        canvas, self._is_strict = self._canvas, True
        expected = canvas["beams"] >= ENOUGH_BEAMS
        expected &= ~in_open_halls(expected, canvas["view"] == WALL, sight / canvas.resolution)
        canvas["beams"][expected] = LACKING
        self.touch(cells_of(expected) + canvas.corner)

    def lacking(self, window: Window) -> np.ndarray:
        """The mask of marked cells, less mere speckle."""
        return erode(_is_lacking(self._canvas["beams"][window]))

    def is_lacking(self, indices: np.ndarray) -> np.ndarray:
        return _is_lacking(self._canvas["beams"].ravel()[indices])

    def forget_scans(self, position: np.ndarray) -> None:
        """After a large jump of the pose from here, our latest scans lie in the wrong place.

        What is known of doors and people is kept: the map may still show them, and nothing else clears it.
        """
        canvas = self._canvas
        cell, reach = canvas.cell_of(position), round(MISPLACED_M / canvas.resolution)
        window = canvas.window(cell - reach, cell + reach)
        beams, live = canvas["beams"][window], canvas["live"][window]
        self.touch(cells_of((beams > 0) | (live > 0)) + canvas.corner + (window[0].start, window[1].start))
        beams[:] = 0
        live[live > 0] = LAPSED

    def touch(self, cells: np.ndarray) -> None:
        if len(cells):
            self._changed.append(cells)

    def take_changes(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Boxes of cells (low, high) round all that changed since the last call."""
        changed, self._changed = self._changed, []
        return boxes_round(np.concatenate(changed), self._tile, gap=8) if changed else []

    def view(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Masks of the seen cells and of the obstacles. They hold from four cells inside the window."""
        mapped, obstacles = self._canvas["mapped"][window], self._obstacles(window)
        seen = (mapped != UNSEEN) | (self._canvas["beams"][window] >= ENOUGH_BEAMS) | obstacles
        inner = (slice(ROOMY_CELLS, -ROOMY_CELLS),) * 2
        floor = seen & ~obstacles & (mapped != WALL)
        roomy, openness = erode(floor, ROOMY_CELLS)[inner], self._canvas["openness"][window][inner]
        self._canvas["roomy"][window][inner] |= roomy
        np.maximum(openness, floor[inner].view(np.uint8) + roomy, out=openness)
        # Speckle between beams is as good as seen; a lone beam through the unknown is not.
        return dilate(erode(dilate(seen), 2)) | obstacles, obstacles

    def appeared(self) -> np.ndarray:
        """The mask of obstacles that stand on once open floor, or near where something moved."""
        canvas = self._canvas
        # A wall stirs too when the pose drifts, but it has the unseen at its back.
        stands_free = ~dilate(canvas["view"] == UNSEEN, ROOMY_CELLS + 1)
        may_move = (canvas["openness"] == ONCE_OPEN) | (canvas["stirred"] & stands_free)
        return may_move & self._obstacles((slice(None), slice(None)))

    def _count_beams(self, scan: Scan, pose: Pose) -> None:
        empty = trace(self._canvas, scan, pose, clear_range=scan.reach, hit_range=0.0)
        self._canvas["glimpsed"].ravel()[empty.crossed] = True
        far = trace(self._canvas, scan, pose, clear_range=0.0)
        crossed, counts = np.unique(self._unmapped(far.crossed), return_counts=True)
        beams = self._canvas["beams"].ravel()
        short = beams[crossed] < ENOUGH_BEAMS
        crossed = crossed[short]
        beams[crossed] = np.minimum(beams[crossed] + counts[short], ENOUGH_BEAMS)
        self._touch_flat(crossed[beams[crossed] >= ENOUGH_BEAMS])
        hit = self._unmapped(far.hit)
        self._canvas["live"].ravel()[hit] = JUST_HIT
        self._touch_flat(hit)

    def _clear_ghosts(self, scan: Scan, pose: Pose) -> None:
        canvas = self._canvas
        cell, reach = (
            canvas.cell_of(pose.position),
            math.ceil((min(scan.reach, ghosts.RANGE_M) + 1) / canvas.resolution),
        )
        canvas.cover(cell - reach, cell + reach)
        window = canvas.window(cell - reach, cell + reach)
        gone = ghosts.find_ghosts(canvas, window, self._obstacles(window), scan, pose)
        canvas["live"].ravel()[gone], canvas["roomy"].ravel()[gone] = VACATED, True
        self._touch_flat(gone)

    def _obstacles(self, window: Window) -> np.ndarray:
        live = self._canvas["live"][window]
        return ((self._canvas["mapped"][window] == WALL) & (live != VACATED)) | (live > 0)

    def _watch_obstacles(self, now: float, near: Trace) -> None:
        live, roomy = self._canvas["live"].ravel(), self._canvas["roomy"].ravel()
        width, openness = self._canvas.shape[1], self._canvas["openness"].ravel()
        # A door runs on from open floor up to its frame, and all of it must be able to clear.
        rest = (near.hit[openness[near.hit] == ONCE_OPEN, None] + disc(ROOMY_CELLS + 2) @ (width, 1)).ravel()
        roomy[rest[openness[rest] == ONCE_FLOOR]] = True
        # What is hit from this near is no ghost.
        self._canvas["stirred"].ravel()[near.hit[:, None] + disc(2.0) @ (width, 1)] = False
        on_floor = near.hit[roomy[near.hit]]
        hit = np.concatenate((on_floor, self._unmapped(near.hit)))
        crossed = near.crossed[live[near.crossed] != 0]
        cells = np.concatenate((crossed, hit))
        before = live[cells]

        # The map may draw the same thing a cell away, and that too must be able to clear.
        around = (on_floor[:, None] + np.array((-width, -1, 1, width))).ravel()
        around = around[roomy[around] & (live[around] <= 0)]
        cleared = np.where(roomy[crossed], VACATED, 0)
        live[crossed] = np.where(live[crossed] > 1, live[crossed] - 1, cleared)
        live[around] = LAPSED
        live[hit] = JUST_HIT

        after = live[cells]
        self._touch_flat(cells[((before > 0) != (after > 0)) | ((before == VACATED) != (after == VACATED))])
        fresh = cells[(before <= 0) & (after > 0) & roomy[cells]]
        if len(fresh):
            self._lapsing.append((now, self._canvas.unflat(fresh)))

    def _lapse(self, cells: np.ndarray) -> None:
        indices, live = self._canvas.flat(cells), self._canvas["live"].ravel()
        standing = live[indices] > 0
        live[indices[standing]] = LAPSED
        self.touch(cells[standing])

    def _unmapped(self, indices: np.ndarray) -> np.ndarray:
        return indices[self._canvas["mapped"].ravel()[indices] == UNSEEN]

    def _touch_flat(self, indices: np.ndarray) -> None:
        if len(indices):
            self.touch(self._canvas.unflat(indices))


def _is_lacking(beams: np.ndarray) -> np.ndarray:
    return (beams >= LACKING) & (beams < SETTLED)
