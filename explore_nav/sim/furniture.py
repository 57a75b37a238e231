"""Furnish a room as a lidar near the floor sees it, without blocking the way through."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from explore_nav.maps.pose import Pose
from explore_nav.sim.floor_plans import RESOLUTION

PASSAGE_M = 0.8  # a disc this wide can still get everywhere it fits, which leaves a margin over 0.7 m
OPEN_SPOT_M = 0.65  # every room keeps a spot this far from everything, where a robot can start
LEG_M = 0.08
TRIES_PER_M2 = 0.9


class Block(NamedTuple):
    """A rectangle in a piece's frame: x along its width, y from its back to its front."""

    x: float
    y: float
    width: float
    depth: float


class Piece(NamedTuple):
    width: float
    depth: float
    solids: list[Block]
    wall_chance: float  # that it stands with its back to a wall


def _legs(x: float, y: float, width: float, depth: float) -> list[Block]:
    reach_x, reach_y = (width - LEG_M) / 2, (depth - LEG_M) / 2
    return [Block(x + dx, y + dy, LEG_M, LEG_M) for dx in (-reach_x, reach_x) for dy in (-reach_y, reach_y)]


def _solid(width: float, depth: float, wall_chance: float) -> Piece:
    return Piece(width, depth, [Block(0, 0, width, depth)], wall_chance)


def _table(rng: np.random.Generator) -> Piece:
    width, depth = rng.uniform(1.0, 1.8), rng.uniform(0.7, 0.9)
    return Piece(width, depth, _legs(0, 0, width, depth), wall_chance=0.3)


def _desk(rng: np.random.Generator) -> Piece:
    """With drawers on one side and a chair in front."""
    width = rng.uniform(1.2, 1.6)
    drawers = Block(width / 2 - 0.2, -0.2, 0.4, 0.7)
    return Piece(width, 1.1, [drawers, *_legs(0, -0.2, width, 0.7), *_legs(-0.15, 0.33, 0.44, 0.44)], 0.85)


def _sofa(rng: np.random.Generator) -> Piece:
    width = rng.uniform(1.5, 2.2)
    arms = [Block(side * (width / 2 - 0.1), 0, 0.2, 0.9) for side in (-1, 1)]
    return Piece(width, 0.9, [Block(0, -0.05, width, 0.8), *arms], wall_chance=0.6)


def _shelf(rng: np.random.Generator) -> Piece:
    return _solid(rng.uniform(0.8, 2.4), rng.uniform(0.3, 0.5), wall_chance=0.8)


def _crate(rng: np.random.Generator) -> Piece:
    return _solid(rng.uniform(0.3, 0.7), rng.uniform(0.3, 0.6), wall_chance=0.6)


CATALOGUE: tuple[Callable[[np.random.Generator], Piece], ...] = (_table, _desk, _sofa, _shelf, _shelf, _crate)


def furnish(rng: np.random.Generator, doorways: np.ndarray) -> np.ndarray:
    """The solid cells of a rectangular room. `doorways` has its shape, and marks the floor to keep bare."""
    room = _Room(doorways)
    if rng.random() < 0.25:  # a wall across one corner
        side = rng.uniform(1.2, 2.4)
        corner = room.size * rng.integers(2, size=2)
        room.try_to_place(_solid(side, side, 0), Pose(corner[0], corner[1], rng.uniform(0.6, 1.0)))
    for _ in range(round(room.size.prod() * TRIES_PER_M2)):
        piece = CATALOGUE[rng.integers(len(CATALOGUE))](rng)
        pose = _draw_pose(rng, piece, room.size)
        if pose is not None:
            room.try_to_place(piece, pose)
    return room.solid


def _draw_pose(rng: np.random.Generator, piece: Piece, room_size: np.ndarray) -> Pose | None:
    """Somewhere wholly inside the room, or None if the piece does not fit at the drawn angle."""
    is_at_wall = rng.random() < piece.wall_chance
    yaw = int(rng.integers(4)) * math.pi / 2
    if not is_at_wall and rng.random() < 0.5:
        yaw = rng.uniform(0, math.tau)
    cos, sin = math.cos(yaw), math.sin(yaw)
    reach = np.abs([(cos, sin), (sin, cos)]) @ (piece.width / 2, piece.depth / 2)
    slack = room_size - 2 * reach
    if slack.min() < 0:
        return None
    share = rng.random(2)
    if is_at_wall:  # sliding backwards until it touches, and often into the corner
        share = np.clip(share * 1.5 - 0.25 + 2 * np.array((sin, -cos)), 0, 1)
    x, y = reach + share * slack
    return Pose(x, y, yaw)


class _Room:
    def __init__(self, doorways: np.ndarray) -> None:
        self.size = np.array(doorways.shape[::-1]) * RESOLUTION
        self.solid = np.zeros_like(doorways)
        self._doorways = doorways
        self._centres = (np.moveaxis(np.indices(doorways.shape)[::-1], 0, -1) + 0.5) * RESOLUTION
        self._to_walls = np.minimum(self._centres, self.size - self._centres).min(axis=-1)
        self._to_furniture = np.full(doorways.shape, np.inf)

    def try_to_place(self, piece: Piece, pose: Pose) -> None:
        """Nobody is expected to drive under a table, so a piece's whole outline counts as blocked."""
        near = self._window(pose, math.hypot(piece.width, piece.depth) / 2 + OPEN_SPOT_M)
        points = pose.to_local(self._centres[near])
        distance = _distance_to(Block(0, 0, piece.width, piece.depth), points)
        if self._doorways[near][distance == 0].any() or (self._to_furniture[near][distance == 0] < 0.1).any():
            return
        to_furniture = self._to_furniture.copy()
        to_furniture[near] = np.minimum(to_furniture[near], distance)
        clearance = np.minimum(to_furniture, self._to_walls)
        if clearance.max() < OPEN_SPOT_M or ndimage.label(clearance >= PASSAGE_M / 2)[1] != 1:
            return
        self._to_furniture = to_furniture
        for block in piece.solids:
            self.solid[near] |= _distance_to(block, points) == 0

    @staticmethod
    def _window(pose: Pose, radius: float) -> tuple[slice, ...]:
        return tuple(
            slice(max(0, int((centre - radius) / RESOLUTION)), int((centre + radius) / RESOLUTION) + 1)
            for centre in (pose.y, pose.x)
        )


def _distance_to(block: Block, points: np.ndarray) -> np.ndarray:
    beyond_x = np.maximum(np.abs(points[..., 0] - block.x) - block.width / 2, 0)
    beyond_y = np.maximum(np.abs(points[..., 1] - block.y) - block.depth / 2, 0)
    return np.sqrt(beyond_x**2 + beyond_y**2)
