"""Other explorers' decision rules, re-implemented for comparison. These are not their packages.

All use our states, paths and driver, and aim only at frontier cells that the robot can reach.
"""

from typing import NamedTuple

import numpy as np

from explore_nav.planning.frontiers import cluster, least_of_each, middle_members
from explore_nav.planning.situation import Situation, Strategy


class Frontiers(NamedTuple):
    """Whole frontiers that are long enough and have a reachable cell."""

    cells: np.ndarray  # the reachable ones
    labels: np.ndarray  # the frontier of each of those, from 0 up
    sizes: np.ndarray  # of each frontier, in cells, reachable or not

    @property
    def middles(self) -> np.ndarray:
        return self.cells[middle_members(self.cells, self.labels)]


def find_frontiers(situation: Situation, least_size_m: float) -> Frontiers | None:
    cells = situation.graph.terrain.frontier
    labels = cluster(cells)
    sizes = np.bincount(labels)
    usable = situation.approachable & (
        sizes[labels] * situation.graph.canvas.resolution >= least_size_m - 1e-9
    )
    kept, labels = np.unique(labels[usable], return_inverse=True)
    return Frontiers(cells[usable], labels, sizes[kept]) if len(kept) else None


def _keep_unless_beaten(situation: Situation, cells: np.ndarray, costs: np.ndarray, by: float) -> np.ndarray:
    """The cheapest cell, favouring those beside the present goal so that near ties do not cause dithering."""
    if situation.goal is not None:
        apart = np.hypot(*(situation.graph.canvas.centre_of(cells) - situation.goal).T)
        costs = costs - by * (apart < 1.0)
    return cells[costs.argmin()]


class Nearest(Strategy):
    """The closest frontier cell by path."""

    def choose(self, situation: Situation) -> np.ndarray | None:
        frontiers = find_frontiers(situation, situation.parameters.min_frontier_size)
        if frontiers is None:
            return None
        return _keep_unless_beaten(situation, frontiers.cells, situation.cost_to(frontiers.cells), by=0.5)


class ExploreLite(Strategy):
    """explore_lite's cost with its shipped values, planned on its timer and after each arrival.

    Its centroid slip and its permanent bans are left out, which can only flatter it.
    """

    PERIOD_S, POTENTIAL_SCALE, LEAST_SIZE_M = 1 / 0.15, 3.0, 0.75

    def __init__(self) -> None:
        self._chosen_at = -np.inf

    def wants_to_choose(self, situation: Situation, goal_stands: bool, saw_more: bool) -> bool:
        due = situation.now - self._chosen_at >= self.PERIOD_S
        return due and super().wants_to_choose(situation, goal_stands, saw_more)

    def choose(self, situation: Situation) -> np.ndarray | None:
        self._chosen_at = situation.now
        frontiers = find_frontiers(situation, self.LEAST_SIZE_M)
        if frontiers is None:
            return None
        straight = np.hypot(*(situation.graph.canvas.centre_of(frontiers.cells) - situation.pose.position).T)
        closest = straight[least_of_each(frontiers.labels, straight)]
        return frontiers.middles[(self.POTENTIAL_SCALE * closest - frontiers.sizes).argmin()]


class DistanceAdvantage(Strategy):
    """Ericson and others: the frontier that is near the robot and far from the floor around it."""

    WINDOW_M, LEAST_SIZE_M, MOST_CANDIDATES = 15.0, 0.5, 40

    def choose(self, situation: Situation) -> np.ndarray | None:
        frontiers = find_frontiers(situation, self.LEAST_SIZE_M)
        if frontiers is None:
            return None
        graph = situation.graph
        costs = situation.cost_to(frontiers.cells)
        order = np.argsort(costs)
        # Thinned to the closest cell in each block of two tiles.
        blocks = frontiers.cells[order] // (2 * graph.terrain.tile) @ (2**20, 1)
        order = order[np.sort(np.unique(blocks, return_index=True)[1])]
        order = order[: min(np.count_nonzero(costs[order] <= self.WINDOW_M) + 1, self.MOST_CANDIDATES)]
        cells = frontiers.cells[order]

        offsets = np.abs(graph.cells - graph.cells[situation.state]).max(axis=1) * graph.canvas.resolution
        around = (offsets <= self.WINDOW_M) & np.isfinite(situation.distances[:-1])
        states = graph.states_at(cells)
        remoteness = graph.goals.distance_rows(states)[:, around].mean(axis=1)
        return _keep_unless_beaten(situation, cells, situation.distances[states] - remoteness, by=1.0)


class Fer(Strategy):
    """frontier_exploration_ros2's shipped `mrtsp` cost and its exact search over the best few frontiers."""

    LEAST_CELLS, SENSOR_RANGE_M, SPEED, TURN_RATE = 5, 1.5, 0.5, 1.0
    POOL, HORIZON, PERIOD_S, KEEP_M = 15, 10, 1.0, 0.5

    def __init__(self) -> None:
        self._chosen_at = -np.inf

    def wants_to_choose(self, situation: Situation, goal_stands: bool, saw_more: bool) -> bool:
        """It replaces a goal only when little frontier is left round it, and at most once a second."""
        if situation.goal is None or situation.now - self._chosen_at < self.PERIOD_S:
            return False
        canvas = situation.graph.canvas
        offsets = situation.graph.terrain.frontier - canvas.cell_of(situation.goal)
        near = np.hypot(*offsets.T) * canvas.resolution < self.SENSOR_RANGE_M
        return bool(np.count_nonzero(near & situation.approachable) * canvas.resolution < self.KEEP_M)

    def choose(self, situation: Situation) -> np.ndarray | None:
        self._chosen_at = situation.now
        canvas = situation.graph.canvas
        frontiers = find_frontiers(situation, max(self.LEAST_CELLS * canvas.resolution, 0.5))
        if frontiers is None:
            return None
        cells = frontiers.middles
        middles = canvas.centre_of(cells)
        seeds = canvas.centre_of(
            frontiers.cells[least_of_each(frontiers.labels, situation.cost_to(frontiers.cells))]
        )
        extra = np.hypot(*(middles - seeds).T) - self.SENSOR_RANGE_M
        straight = np.hypot(*(middles - situation.pose.position).T)
        setting_off = np.minimum(straight / self.SPEED, situation.turn_to(middles) / self.TURN_RATE)
        first = (straight + extra) / frontiers.sizes + setting_off
        pool = np.lexsort((-frontiers.sizes, first))[: self.POOL]
        between = np.linalg.norm(middles[pool, None] - middles[pool], axis=2)
        onward = (between + extra[pool]) / frontiers.sizes[pool]
        return cells[pool[(first[pool] + cheapest_open_routes(onward, self.HORIZON)).argmin()]]


def cheapest_open_routes(costs: np.ndarray, horizon: int) -> np.ndarray:
    """For each start, the cost of the cheapest route through `horizon` distinct stops (Held and Karp)."""
    count = len(costs)
    bits = 1 << np.arange(count)
    best = np.full((count, 1 << count), np.inf, np.float32)  # [first stop, set of stops]
    best[np.arange(count), bits] = 0
    sizes = np.zeros(1, np.int8)
    for _ in range(count):
        sizes = np.concatenate((sizes, sizes + 1))
    for size in range(1, min(horizon, count)):
        sets = np.flatnonzero(sizes == size)
        routes = best[:, sets]
        for stop, bit in enumerate(bits):
            without = sets & bit == 0
            cheapest = (routes + costs[stop, :, None].astype(np.float32)).min(axis=0)
            best[stop, sets[without] | bit] = cheapest[without]
    return best[:, sizes == min(horizon, count)].min(axis=1)
