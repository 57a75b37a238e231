"""Learn from odometry where moves take longer than the map predicts."""

from collections import deque

import numpy as np

from explore_nav.maps.masks import disc
from explore_nav.maps.pose import Pose, wrap_angle
from explore_nav.parameters import Parameters
from explore_nav.planning.state_graph import StateGraph

LEAST_MOVE_M = 0.3
NOTICEABLE = 1.7  # times the robot's usual pace; speeding up and squeezing through stay below it
MOST_SLOWNESS = 250


class Pace:
    def __init__(self) -> None:
        self._ratios = deque([1.0] * 8, maxlen=60)  # of time taken to time predicted
        self._tile: np.ndarray | None = None
        self._crossed: set[tuple[int, ...]] = set()
        self._taken = self._predicted = self._distance = 0.0

    @property
    def usual(self) -> float:
        """How much longer than predicted this robot takes on ordinary floor."""
        return max(sorted(self._ratios)[len(self._ratios) // 3], 1.0)

    def add_motion(self, elapsed: float, moved: Pose, parameters: Parameters) -> None:
        """Count a stretch of odometry during which the robot was meant to be driving."""
        distance = moved.distance_to(Pose())
        self._taken += elapsed
        self._distance += distance
        self._predicted += (
            distance / parameters.max_speed + abs(wrap_angle(moved.yaw)) / parameters.max_turn_rate
        )

    def interrupt(self) -> None:
        self._taken = self._predicted = self._distance = 0.0

    def note_position(self, graph: StateGraph, position: np.ndarray) -> None:
        """On leaving a tile, set the cost of the actions through it from how long it took."""
        left, self._tile = self._tile, graph.canvas.cell_of(position) // graph.terrain.tile
        if left is None or (left == self._tile).all():
            return
        if self._distance >= LEAST_MOVE_M:
            ratio = self._taken / self._predicted
            self._learn(graph, left, ratio / self.usual)
            self._ratios.append(ratio)
        self.interrupt()

    def _learn(self, graph: StateGraph, tile: np.ndarray, factor: float) -> None:
        self._crossed.add(tuple(tile.tolist()))
        slowness = min(round(10 * (factor - 1)), MOST_SLOWNESS) if factor >= NOTICEABLE else 0
        size = graph.terrain.tile
        if slowness == graph.canvas.read("slowness", tile * size):
            return
        # Slow floor seldom ends at a tile's edge, so tiles beside it that were never tried share the guess.
        beside = [
            other for other in tile + disc(1.0) if slowness and tuple(other.tolist()) not in self._crossed
        ]
        tiles = np.array([tile, *beside])
        for corner in tiles * size:
            graph.canvas["slowness"][graph.canvas.window(corner, corner + size)] = slowness
        graph.reprice(tiles)
