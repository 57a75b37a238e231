"""The true building: what a lidar would read in it, and what a disc would touch."""

import math

import numpy as np

from explore_nav.errors import InputError
from explore_nav.maps.files import load_map
from explore_nav.maps.grid import Grid
from explore_nav.maps.masks import squared_distances
from explore_nav.maps.pose import Pose
from explore_nav.parameters import Parameters
from explore_nav.sim.buildings import generate_building

FREE_BELOW = 25  # graded maps: anything that may be an obstacle is one
_LEGS = (56, 112)  # cells cast at a time, since most beams end early; the last repeats


class World:
    """Any cell that is not free is solid, and so is all beyond the grid."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.solid = (grid.cells < 0) | (grid.cells >= FREE_BELOW)
        self._fenced = np.pad(self.solid, 1, constant_values=True)
        self.free_area = np.count_nonzero(~self.solid) * grid.resolution**2

    def roomiest_pose(self) -> Pose:
        """A start in open floor, as near as may be to the middle of all that is so open."""
        room = squared_distances(self._fenced, math.ceil(1.0 / self.grid.resolution) + 1)[1:-1, 1:-1]
        if not room.any():
            raise InputError("the world has no free cell")
        cells = np.argwhere(room == room.max())
        x, y = self.grid.centre_of(cells[((cells - cells.mean(axis=0)) ** 2).sum(axis=1).argmin()]).tolist()
        return Pose(x, y)

    def clearance(self, position: np.ndarray, limit: float) -> float:
        """The distance to the nearest solid cell's edge, or `limit` if that is less."""
        column, row = self._fenced_place(position)
        height, width = self._fenced.shape
        if not (0 <= row < height and 0 <= column < width):
            return 0.0
        reach = limit / self.grid.resolution
        top, left = max(int(row - reach), 0), max(int(column - reach), 0)
        window = self._fenced[top : int(row + reach) + 1, left : int(column + reach) + 1]
        if not window.any():
            return limit
        rows, columns = np.nonzero(window)
        down = np.maximum(np.abs(rows + (top + 0.5 - row)) - 0.5, 0)
        across = np.maximum(np.abs(columns + (left + 0.5 - column)) - 0.5, 0)
        return min(float(np.hypot(down, across).min()) * self.grid.resolution, limit)

    def cast(self, position: np.ndarray, angles: np.ndarray, reach: float) -> np.ndarray:
        """The exact distance along each ray to the first solid cell; inf beyond `reach`."""
        column, row = self._fenced_place(position)
        width, solid = self._fenced.shape[1], self._fenced.ravel()
        angles = angles - self.grid.origin.yaw
        cos, sin = np.cos(angles), np.sin(angles)
        # Walk each ray's major axis a cell at a time. Within one such strip it meets at most two cells.
        steep = np.abs(sin) > np.abs(cos)
        major, minor = np.where(steep, sin, cos), np.where(steep, cos, sin)
        major_start, minor_start = np.where(steep, row, column), np.where(steep, column, row)
        slope = minor / np.abs(major)
        to_first_line = np.where(major > 0, np.floor(major_start) + 1 - major_start, major_start % 1)
        major_stride = np.where(steep, width, 1)
        base, stride = (
            major_start.astype(np.intp) * major_stride,
            np.where(major > 0, major_stride, -major_stride),
        )
        minor_stride = np.where(steep, 1, width)
        last_strip = reach / self.grid.resolution * np.abs(major) + 1

        at_lines = (minor_start + slope * to_first_line).astype(np.float32)[:, None]
        slopes, strides = slope.astype(np.float32)[:, None], np.array((minor_stride, stride, base), np.int32)

        # First find the strip in which each ray ends.
        last = np.full(len(angles), -1)
        rays, first, leg = np.arange(len(angles)), 0, 0
        while len(rays):
            strips = np.arange(first, first + _LEGS[min(leg, len(_LEGS) - 1)] + 1, dtype=np.int32)
            lanes = (at_lines[rays] + slopes[rays] * (strips - 1).astype(np.float32)).astype(np.int32)
            if first == 0:
                lanes[:, 0] = minor_start
            across, step, start = strides[:, rays, None]
            lanes *= across
            along = start + step * strips[:-1]
            # The fence is met before any index can leave its row or the grid.
            met = solid.take(along + lanes[:, :-1], mode="clip") | solid.take(
                along + lanes[:, 1:], mode="clip"
            )
            ended = met.any(axis=1)
            last[rays[ended]] = first + met.argmax(axis=1)[ended]
            first, leg = int(strips[-1]), leg + 1
            rays = rays[~ended & (last_strip[rays] >= first)]

        # Then whether it ends on entering that strip, or on crossing to its second cell.
        entry = np.maximum(to_first_line + last - 1, 0)
        lane = np.where(
            last > 0, at_lines[:, 0] + slopes[:, 0] * (last - 1).astype(np.float32), minor_start
        ).astype(np.intp)
        on_entry = solid.take(base + stride * last + lane * minor_stride, mode="clip")
        sideways = (lane + (slope > 0) - minor_start) / np.where(slope == 0, 1.0, slope)
        along_major = np.where(on_entry, entry, np.clip(sideways, entry, entry + 1))
        ranges = along_major / np.abs(major) * self.grid.resolution
        return np.where((last >= 0) & (ranges <= reach), ranges, np.inf)

    def _fenced_place(self, position: np.ndarray) -> list[float]:
        return (self.grid.origin.to_local(position) / self.grid.resolution + 1).tolist()


def open_world(parameters: Parameters) -> tuple[World, Pose]:
    """The world and the start that the parameters `world`, `start` and `seed` name."""
    grid, start = (
        (load_map(parameters.world), None) if parameters.world else generate_building(parameters.seed)
    )
    world = World(grid)
    return world, Pose(*parameters.start) if parameters.start else start or world.roomiest_pose()
