"""All that the explorer has learned, kept in step with the latest map, scan and pose."""

import numpy as np

from explore_nav.maps.grid import FREE, OCCUPIED, UNKNOWN, Grid
from explore_nav.maps.pose import Pose
from explore_nav.maps.scan import Scan
from explore_nav.parameters import Parameters
from explore_nav.planning.pace import Pace
from explore_nav.planning.setbacks import Bars
from explore_nav.planning.state_graph import new_graph

LARGE_JUMP_M = 0.5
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
        self.maps_taken = 0
        self._new_map: Grid | None = None
        self._new_scan: tuple[Scan, Pose] | None = None
        self._jump: Pose | None = None  # how the pose leapt since the last map

    def set_map(self, grid: Grid) -> None:
        self._new_map = grid

    def set_scan(self, scan: Scan, pose: Pose) -> None:
        self._new_scan = scan, pose

    def note_jump(self, before: Pose, after: Pose) -> None:
        """The map-frame pose changed without the robot moving."""
        if before.distance_to(after) > LARGE_JUMP_M or abs(before.inverse().compose(after).yaw) > 0.2:
            self._jump = after.compose(before.inverse()).compose(self._jump or Pose())
            self._new_scan = None
            self.graph.terrain.belief.forget_scans()

    def update(self, now: float, pose: Pose) -> None:
        if self._new_map is not None:
            grid, self._new_map = self._new_map, None
            self._take_map(grid)
        terrain = self.graph.terrain
        terrain.stand_at(pose.position)
        if self._new_scan is not None:
            terrain.belief.add_scan(now, *self._new_scan)
            self._new_scan = None
        self.bars.lift_expired(now, terrain)
        self.graph.update(terrain.refresh())

    def explored_map(self) -> Grid:
        """The SLAM package's map, or what our own scans show if there is none."""
        if self.map is not None:
            return self.map
        canvas = self.graph.canvas
        values = np.array([UNKNOWN, FREE, OCCUPIED], np.int8)
        return Grid(values[canvas["view"]], canvas.resolution, canvas.pose_of(canvas.corner))

    def _take_map(self, grid: Grid) -> None:
        if not (grid.cells >= 0).any():
            return
        moved = self._jump is not None and self._moved_with_jump(grid, self._jump)
        if moved and self._jump is not None and self.home is not None:
            self.home = self._jump.compose(self.home)
            self.bars = Bars()
        self._jump = None
        if moved or self.map is None or not self.graph.terrain.belief.fits(grid):
            self.graph, self.pace = new_graph(self._parameters, grid), Pace()
            self.bars.draw(self.graph.terrain)
        if self.graph.terrain.belief.add_map(grid, self._parameters.occupied_threshold):
            self.map = grid
            self.maps_taken += 1

    def _moved_with_jump(self, grid: Grid, jump: Pose) -> bool:
        """Whether the walls round home moved with the pose. After a loop closure, as a rule, they stay."""
        if self.map is None or self.home is None:
            return False
        threshold = self._parameters.occupied_threshold
        walls = self.map.centre_of(np.argwhere(self.map.cells > threshold))
        walls = walls[np.argsort(np.hypot(*(walls - self.home.position).T))[:1000]]

        def matches(points: np.ndarray) -> int:
            cells = grid.cell_of(points)
            return int(np.count_nonzero(grid.cells[tuple(cells[grid.contains(cells)].T)] > threshold))

        return matches(jump.to_parent(walls)) > matches(walls)
