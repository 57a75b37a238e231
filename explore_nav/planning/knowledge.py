"""All that the explorer has learned, kept in step with the latest map, scan and pose."""

import numpy as np

from explore_nav.errors import InputError
from explore_nav.maps.grid import MAX_CELLS, UNKNOWN, Grid
from explore_nav.maps.masks import cells_of
from explore_nav.maps.pose import Pose
from explore_nav.maps.scan import Scan
from explore_nav.maps.values import WALL, classify, grid_values
from explore_nav.parameters import Parameters
from explore_nav.planning.frontiers import cluster
from explore_nav.planning.interests import Interests
from explore_nav.planning.landmarks import MOST_MISSES, Landmarks
from explore_nav.planning.learned import Learned
from explore_nav.planning.limits import Limits
from explore_nav.planning.pace import Pace
from explore_nav.planning.setbacks import Bars
from explore_nav.planning.state_graph import new_graph

LARGE_JUMP_M = 0.5
FINEST_M, COARSEST_M = 0.01, 0.5
_NO_MAP = Grid(np.full((1, 1), UNKNOWN, np.int8), 0.05)


class Knowledge:
    """The set_ methods only store; `update` does the work."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self.graph = new_graph(parameters, _NO_MAP)
        self.pace = Pace()
        self.bars = Bars()
        self.home: Pose | None = None
        self.map: Grid | None = None
        self.maps_taken = self._maps_at_jump = 0
        self._landmarks = Landmarks(parameters.occupied_threshold)
        self.last_scan: tuple[Scan, Pose] | None = None
        self.interests = Interests(np.reshape(parameters.interest_points, (-1, 2)))
        self._limits = Limits()
        self.set_limits(parameters, None)
        self._new_map: Grid | None = None
        self._new_scan: tuple[Scan, Pose] | None = None
        self._jump: Pose | None = None  # how the pose leapt lately

    def set_map(self, grid: Grid) -> None:
        self._check(grid)
        self._new_map = grid

    def set_scan(self, scan: Scan, pose: Pose) -> None:
        self._new_scan = self.last_scan = scan, pose

    @property
    def keep_out_mask(self) -> Grid | None:
        return self._limits.mask

    def set_limits(self, parameters: Parameters, mask: Grid | None) -> None:
        boundary = np.reshape(parameters.boundary_corners, (-1, 2)) if parameters.boundary else None
        self._limits = Limits(
            boundary, tuple(np.reshape(corners, (-1, 2)) for corners in parameters.keep_out_corners), mask
        )
        self.graph.terrain.set_limits(self._limits)

    def note_jump(self, before: Pose, after: Pose) -> None:
        """The map-frame pose changed without the robot moving."""
        if before.distance_to(after) > LARGE_JUMP_M or abs(before.inverse().compose(after).yaw) > 0.2:
            self._jump = after.compose(before.inverse()).compose(self._jump or Pose())
            self._new_scan, self._maps_at_jump = None, self.maps_taken
            self.graph.terrain.belief.forget_scans(before.position)

    def update(self, now: float, pose: Pose) -> None:
        self.take_new_map()
        terrain = self.graph.terrain
        terrain.stand_at(pose.position)
        if self._new_scan is not None:
            terrain.belief.add_scan(now, *self._new_scan)
            self._new_scan = None
        self.bars.lift_expired(now, terrain)
        changed = terrain.refresh()
        terrain.open_way_out(pose.position)
        self.graph.update(np.concatenate((changed, terrain.refresh())))

    def walls(self) -> np.ndarray:
        """The positions of the cells that are believed to be obstacles."""
        return self._where(self.graph.canvas["view"] == WALL)

    def learned(self) -> Learned:
        canvas, tile = self.graph.canvas, self.graph.terrain.tile
        if self.map is None:  # all there is, is what our own scans show
            kinds, origin = canvas["view"], canvas.pose_of(canvas.corner)
        else:
            kinds, origin = classify(self.map.cells, self._parameters.occupied_threshold), self.map.origin
        slowness = canvas["slowness"][::tile, ::tile]
        slow = canvas.centre_of(np.argwhere(slowness) * tile + canvas.corner + (tile - 1) / 2)
        felt = [bar.points for bar in self.bars.standing if np.isinf(bar.until)]
        return Learned(
            Grid(grid_values(kinds), canvas.resolution, origin),
            self.home or Pose(),
            trail=self._where(canvas["trail"]),
            slow_places=np.column_stack((slow, slowness[slowness > 0])),
            barred=np.concatenate([np.empty((0, 2)), *felt]),
            interests=np.reshape([place.position for place in self.interests.pending], (-1, 2)),
        )

    def restore(self, now: float, learned: Learned) -> None:
        """Take on all but the map of an earlier run."""
        terrain, canvas = self.graph.terrain, self.graph.canvas
        self.home, self.interests = learned.home, Interests(learned.interests)
        if len(learned.trail):
            terrain.set_cells("trail", canvas.cell_of(learned.trail), True)
        bars = cluster(canvas.cell_of(learned.barred))
        for bar in np.unique(bars):
            self.bars.put(now, terrain, learned.barred[bars == bar], np.inf)
        tiles = canvas.cell_of(learned.slow_places[:, :2]) // terrain.tile
        square = np.argwhere(np.ones((terrain.tile, terrain.tile)))
        for tile, slowness in zip(tiles, learned.slow_places[:, 2], strict=True):
            terrain.set_cells("slowness", tile * terrain.tile + square, int(slowness))
        self.graph.update(np.concatenate((terrain.refresh(), tiles * terrain.tile)))

    def _where(self, mask: np.ndarray) -> np.ndarray:
        return self.graph.canvas.centre_of(cells_of(mask) + self.graph.canvas.corner)

    def take_new_map(self) -> None:
        grid, self._new_map = self._new_map, None
        if grid is None or not (grid.cells >= 0).any():
            return
        moved = self._jump is not None and self._landmarks.moved_with(self._jump, grid)
        if moved and self._jump is not None and self.home is not None:
            self.home = self._jump.compose(self.home)
            self.bars = Bars()
        # The map that goes with a leap may not be the very next one.
        if moved or self.maps_taken >= self._maps_at_jump + MOST_MISSES:
            self._jump = None
        if moved or self.map is None or not self.graph.terrain.belief.fits(grid):
            self.graph, self.pace = new_graph(self._parameters, grid), Pace()
            self.bars.draw(self.graph.terrain)
            self.graph.terrain.set_limits(self._limits)
        if self.graph.terrain.belief.add_map(grid, self._parameters.occupied_threshold):
            self.map = grid
            self.maps_taken += 1
            if self.home is not None:
                self._landmarks.renew(grid, self.home, at_once=moved)

    def _check(self, grid: Grid) -> None:
        """Refuse a map that cannot be planned on, before anything is given up for it."""
        if not grid.cells.size:
            return
        if not FINEST_M <= grid.resolution <= COARSEST_M:
            raise InputError(
                f"the map's resolution is {grid.resolution:g} m; it must be {FINEST_M} to {COARSEST_M} m"
            )
        home = grid.origin.to_local((self.home or grid.origin).position)[::-1] / grid.resolution
        if (
            np.prod(np.maximum(home, grid.cells.shape) - np.minimum(home, 0)) > MAX_CELLS
            or np.abs(home).max() > 2**18
        ):
            raise InputError(
                f"the map's origin ({grid.origin.x:g}, {grid.origin.y:g}) is too far from the robot"
            )
