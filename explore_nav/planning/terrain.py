"""Where the robot fits and where the seen floor ends, kept up to date from what changed."""

import math

import numpy as np

from explore_nav.maps.canvas import Canvas
from explore_nav.maps.masks import beside, cells_of, disc, squared_distances
from explore_nav.maps.pose import Pose
from explore_nav.maps.values import FLOOR, WALL
from explore_nav.planning.belief import Belief
from explore_nav.planning.limits import Limits

TILE_M = 0.8
COMFORT_M = 0.13  # beyond the least clearance, paths pay for the room that they lack
EASY, HARDEST = 10, 50  # effort per cell in the open, and at the least clearance
CLEANING_CELLS = 5
WAY_OUT_M = 1.0
LACKING_STRIDE = 2
TRAIL_HALF_WIDTH_M = 0.12  # the pose is only so good

LAYERS = {
    "view": np.uint8,  # UNSEEN, FLOOR or WALL
    "effort": np.uint8,  # 0 where the robot's centre may not be
    "barred": np.bool_,  # an obstacle that no map shows
    "dismissed": np.bool_,  # a frontier here is not worth another visit
    "slowness": np.uint8,  # extra time to cross, in tenths
    "state": np.int32,  # 1 + the state that holds this cell
    "hidden": np.float32,  # at frontier cells: what `benefit` last made of them; 0 if that is due again
}


class Terrain:
    def __init__(self, resolution: float, frame: Pose, robot_radius: float, margin: float) -> None:
        self.robot_radius, self.clearance = robot_radius, robot_radius + margin
        self.tile = min(max(round(TILE_M / resolution), 4), 64)
        least = self.clearance / resolution
        comfortable = least + COMFORT_M / resolution
        self._limit = math.ceil(comfortable)
        self._reach = max(self._limit, CLEANING_CELLS)
        border = 2 * self._reach + 3 * self.tile
        self.canvas = Canvas(resolution, frame, {**Belief.LAYERS, **LAYERS}, self.tile, border)
        self.belief = Belief(self.canvas, self.tile)

        clearances = np.sqrt(np.arange(self._limit**2 + 1))
        tightness = np.clip((comfortable - clearances) / (comfortable - least), 0, 1)
        efforts = np.round(EASY + (HARDEST - EASY) * tightness**2)
        self._effort_by_clearance = np.where(clearances >= least - 1e-6, efforts, 0).astype(np.uint8)
        # A gap that the robot has driven through stays open when the map draws its sides a little thicker.
        self._least_on_trail = max(robot_radius / resolution - 1, 1) ** 2
        self._footprint = disc(robot_radius / resolution)
        self._last_place: np.ndarray | None = None

        self.frontier = np.empty(
            (0, 2), np.intp
        )  # floor beside the unseen, and samples of floor that the map lacks
        self.floor_cells = 0
        self.limits = Limits()

    @property
    def floor_area(self) -> float:
        return self.floor_cells * self.canvas.resolution**2

    def stand_at(self, position: np.ndarray) -> None:
        """The floor under the robot is free, whatever the lidar can see."""
        canvas = self.canvas
        place = canvas.lattice_of(position)
        last = place if self._last_place is None else self._last_place
        self._last_place = place
        steps = math.ceil(np.abs(place - last).max())
        if steps * canvas.resolution > 1.5:
            last, steps = place, 0  # a jump of the pose, not a drive
        cells = np.floor(np.linspace(place, last, steps + 1)).astype(np.intp)
        canvas.cover(cells.min(axis=0) - self._limit, cells.max(axis=0) + self._limit)
        trail = (cells[:, None] + disc(TRAIL_HALF_WIDTH_M / canvas.resolution)).reshape(-1, 2)
        indices = canvas.flat(trail)
        self.belief.touch(trail[(canvas["effort"].ravel()[indices] == 0) & ~canvas["trail"].ravel()[indices]])
        canvas["trail"].ravel()[indices] = True
        self.belief.settle(canvas.flat(cells[0] + self._footprint))

    def open_way_out(self, position: np.ndarray) -> None:
        """A robot tight against something is on an island of its own trail: join it to the nearest room."""
        canvas, cell = self.canvas, self.canvas.cell_of(position)
        if canvas.read("effort", cell) > HARDEST:
            offsets = disc(WAY_OUT_M / canvas.resolution)
            effort = canvas.read("effort", cell + offsets)
            for offset in offsets[(effort > 0) & (effort <= HARDEST)][:1]:
                line = np.linspace(0, offset, np.abs(offset).max() + 1)
                self.set_cells("trail", cell + np.round(line).astype(np.intp), True)

    def paint(self, layer: str, centre: np.ndarray, radius: float, value: int) -> np.ndarray:
        """Set a disc of a layer. Returns its cells."""
        cells = self.canvas.cell_of(centre) + disc(radius / self.canvas.resolution)
        self.set_cells(layer, cells, value)
        return cells

    def set_cells(self, layer: str, cells: np.ndarray, value: int) -> None:
        self.canvas.cover(cells.min(axis=0), cells.max(axis=0) + 1)
        self.canvas[layer].ravel()[self.canvas.flat(cells)] = value
        self.belief.touch(cells)

    def set_limits(self, limits: Limits) -> None:
        self.limits = limits
        self.belief.touch(cells_of(self.canvas["view"] == FLOOR) + self.canvas.corner)

    def refresh(self) -> np.ndarray:
        """Work through what changed. Returns the cells whose effort did."""
        boxes = self.belief.take_changes()
        changed = [self._refresh_box(low - self._reach, high + self._reach) for low, high in boxes]
        return np.concatenate([np.empty((0, 2), np.intp), *changed])

    def _refresh_box(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        canvas, reach = self.canvas, self._reach
        canvas.cover(low + reach + self.tile, high - reach - self.tile)
        outer, window = canvas.window(low - reach, high + reach), canvas.window(low, high)
        inner = (slice(reach, -reach),) * 2

        seen, obstacles = self.belief.view(outer)
        obstacles |= canvas["barred"][outer]
        seen |= obstacles
        floor = (seen & ~obstacles)[inner]
        self.floor_cells += int(np.count_nonzero(floor) - np.count_nonzero(canvas["view"][window] == FLOOR))
        canvas["view"][window] = floor.view(np.uint8) + obstacles[inner].view(np.uint8) * np.uint8(WALL)

        rows, columns = self.frontier.T
        elsewhere = (rows < low[0]) | (rows >= high[0]) | (columns < low[1]) | (columns >= high[1])
        edge = beside(~seen)[inner]
        every_other = (
            slice(low[0] % LACKING_STRIDE, None, LACKING_STRIDE),
            slice(low[1] % LACKING_STRIDE, None, LACKING_STRIDE),
        )
        edge[every_other] |= self.belief.lacking(outer)[inner][every_other]
        self.frontier = np.concatenate((self.frontier[elsewhere], cells_of(floor & edge) + low))

        canvas["hidden"][window] = 0

        if self.limits.exist:
            obstacles |= self.limits.forbidden(canvas, low - reach, high + reach)
        squared = squared_distances(obstacles, self._limit)[inner]
        effort = self._effort_by_clearance.take(squared)
        effort[canvas["trail"][window] & (effort == 0) & (squared >= self._least_on_trail)] = 2 * HARDEST
        effort *= floor
        changed = cells_of(effort != canvas["effort"][window]) + low
        canvas["effort"][window] = effort
        return changed
