"""A random layout of rooms, corridors and doors, made by splitting a rectangle again and again.

Lengths are in cells, and axis 0 is the grid's rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

RESOLUTION = 0.05


def cells(metres: float) -> int:
    return round(metres / RESOLUTION)


WALL = cells(0.1)
MARGIN = cells(0.3)  # between the building and the grid's border
DOOR_WIDTHS = (cells(0.8), cells(1.0))
DOOR_JAMB = cells(0.15)
CORRIDOR_WIDTHS = (cells(1.2), cells(1.9))
SMALLEST_ROOM = cells(2.2)
ROOM_LENGTHS = (cells(4.6), cells(7.5))  # a room is split when longer than a draw from this range
SHALLOWEST_BLOCK = cells(3.0)  # of rooms beside a corridor
HALL_SIDES = (cells(7.0), cells(16.0))
HALL_CHANCE = 0.15
WING_CHANCE = 0.7  # that the outline is an L or a T
EXTRA_DOOR_CHANCE = 0.25  # doors beyond those needed make loops


class Box(NamedTuple):
    rows: range
    columns: range

    @property
    def window(self) -> tuple[slice, slice]:
        return slice(self.rows.start, self.rows.stop), slice(self.columns.start, self.columns.stop)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    def along(self, axis: int, span: range) -> "Box":
        """This box with another extent on one axis."""
        return Box(span, self.columns) if axis == 0 else Box(self.rows, span)


class Space(NamedTuple):
    box: Box
    is_corridor: bool


class SharedWall(NamedTuple):
    first: int  # indices of the spaces on its two sides
    second: int
    box: Box
    axis: int  # that it runs along


@dataclass(frozen=True)
class FloorPlan:
    shape: tuple[int, int]
    spaces: list[Space]
    doors: list[Box]  # the gaps in the walls


def draw_floor_plan(rng: np.random.Generator, size_m: float) -> FloorPlan:
    """A plan whose longer side is `size_m`, with every space joined to every other."""
    while True:  # seldom twice: walls that are too short for a door can cut a plan in two
        sides = rng.permutation([cells(size_m), cells(size_m * rng.uniform(0.62, 0.9))]).tolist()
        outline = Box(range(MARGIN, MARGIN + sides[0]), range(MARGIN, MARGIN + sides[1]))
        shape = (sides[0] + 2 * MARGIN, sides[1] + 2 * MARGIN)
        spaces = list(_divide(rng, outline))
        doors = _choose_doors(rng, spaces, list(_shared_walls(shape, spaces)))
        if doors is not None:
            return FloorPlan(shape, spaces, doors)


def _divide(rng: np.random.Generator, block: Box, last_axis: int | None = None) -> Iterator[Space]:
    """`last_axis` is the one that the parent block was split on, and None for the whole building."""
    short, long = sorted(block.shape)
    is_whole = last_axis is None
    is_room = long <= rng.integers(*ROOM_LENGTHS)
    is_hall = HALL_SIDES[0] <= short and long <= HALL_SIDES[1] and rng.random() < HALL_CHANCE
    if (is_room or is_hall) and not is_whole:
        yield Space(block, is_corridor=False)
        return

    corridor = int(rng.integers(*CORRIDOR_WIDTHS))
    has_corridor = short >= 2 * (SHALLOWEST_BLOCK + WALL) + corridor
    if has_corridor:  # the first runs the building's length, and each other one branches off its parent
        axis = int(np.argmin(block.shape)) if last_axis is None else 1 - last_axis
        gap, least = corridor + 2 * WALL, SHALLOWEST_BLOCK
    else:
        axis, gap, least = int(np.argmax(block.shape)), WALL, SMALLEST_ROOM
    span = block[axis]
    least = max(least, (len(span) - gap) // 3)
    cut = int(rng.integers(least, len(span) - gap - least, endpoint=True))
    halves = [block.along(axis, span[:cut]), block.along(axis, span[cut + gap :])]
    if has_corridor:
        yield Space(block.along(axis, span[cut + WALL : cut + gap - WALL]), is_corridor=True)
    if is_whole and rng.random() < WING_CHANCE:
        side = int(rng.integers(2))
        halves[side] = _shorten(rng, halves[side], 1 - axis)
    for half in halves:
        yield from _divide(rng, half, axis)


def _shorten(rng: np.random.Generator, block: Box, axis: int) -> Box:
    span = block[axis]
    length = max(SMALLEST_ROOM, round(len(span) * rng.uniform(0.55, 0.75)))
    start = round((len(span) - length) * rng.choice([0, 0.5, 1]))
    return block.along(axis, span[start : start + length])


def _shared_walls(shape: tuple[int, int], spaces: list[Space]) -> Iterator[SharedWall]:
    owner = np.full(shape, -1, np.int32)
    for index, space in enumerate(spaces):
        owner[space.box.window] = index
    for index, (box, _) in enumerate(spaces):
        for across, axis in ((0, 1), (1, 0)):
            end = box[across].stop
            wall = box.along(across, range(end, end + WALL))
            beyond = owner[box.along(across, range(end + WALL, end + WALL + 1)).window].ravel()
            neighbours = np.unique(beyond, return_index=True, return_counts=True)
            for other, start, length in zip(*neighbours, strict=True):
                if other >= 0:
                    yield SharedWall(index, other, wall.along(axis, box[axis][start : start + length]), axis)


def _choose_doors(rng: np.random.Generator, spaces: list[Space], walls: list[SharedWall]) -> list[Box] | None:
    """A spanning tree that prefers corridors, and some more. None if the walls allow no such tree."""

    def corridors_beside(wall: SharedWall) -> int:
        return spaces[wall.first].is_corridor + spaces[wall.second].is_corridor

    joined = DisjointSet(range(len(spaces)))
    doors = []
    for wall in sorted(walls, key=lambda wall: corridors_beside(wall) + rng.random(), reverse=True):
        span = wall.box[wall.axis]
        if corridors_beside(wall) == 2 and len(span) >= CORRIDOR_WIDTHS[0]:
            joined.merge(wall.first, wall.second)
            doors.append(wall.box)
        elif len(span) >= DOOR_WIDTHS[1] + 2 * DOOR_JAMB and (
            joined.merge(wall.first, wall.second) or rng.random() < EXTRA_DOOR_CHANCE
        ):
            width = int(rng.integers(*DOOR_WIDTHS, endpoint=True))
            start = int(rng.integers(DOOR_JAMB, len(span) - DOOR_JAMB - width, endpoint=True))
            doors.append(wall.box.along(wall.axis, span[start : start + width]))
    return doors if len(joined.subset(0)) == len(spaces) else None
