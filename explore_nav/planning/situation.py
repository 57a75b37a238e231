"""What a strategy is given to choose from, and what it answers."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explore_nav.maps.pose import Pose
from explore_nav.maps.values import UNSEEN
from explore_nav.parameters import FARTHEST_M, Parameters
from explore_nav.planning.state_graph import NO_STATE, StateGraph
from explore_nav.planning.targets import Targets, group_targets
from explore_nav.planning.terrain import TILE_M

SEEN_FROM_M = 1.0  # a frontier is mostly gone before the robot is this near


@dataclass(frozen=True, eq=False)
class Situation:
    now: float
    parameters: Parameters
    graph: StateGraph
    pose: Pose
    state: int
    home_state: int
    goal: np.ndarray | None  # the position being driven to
    deferred: np.ndarray  # positions (n, 2) of goals that failed lately
    sight: float  # the lidar's range
    odometer: float = 0.0
    range_left: float = math.inf  # the cost that the budgets still allow, the way home included

    @cached_property
    def distances(self) -> np.ndarray:
        """The robot's row of D, and inf for NO_STATE."""
        return np.append(self.graph.goals.distances(self.state), np.inf)

    @property
    def cost_home(self) -> float:
        return float(self.distances[self.home_state])

    @cached_property
    def in_range(self) -> np.ndarray:
        """For each state, and last for NO_STATE: whether it can be reached and is near enough to home."""
        reachable = np.isfinite(self.distances)
        limit = self.parameters.max_distance_from_home
        return reachable & (self._from_home + TILE_M <= limit) if limit else reachable

    @cached_property
    def permitted(self) -> np.ndarray:
        """As `in_range`, and the budgets allow a look at it."""
        if math.isinf(self.range_left) or math.isinf(self.cost_home):
            return self.in_range
        return self.in_range & (self.distances + self._from_home <= self.range_left + 2 * SEEN_FROM_M)

    @cached_property
    def _from_home(self) -> np.ndarray:
        if self.home_state == NO_STATE:
            return np.full(len(self.distances), np.inf)
        return np.append(self.graph.goals.distances(self.home_state), np.inf)

    def reached_from(self, states: np.ndarray) -> np.ndarray:
        """For each state, and last for NO_STATE: whether any of these has a way to it."""
        return np.append(np.isfinite(self.graph.goals.distance_rows(states)).any(axis=0), False)

    def states_to(self, end: int) -> list[int]:
        """The states that A leads through. A way that strays too far from home gives way to one via home."""
        goals = self.graph.goals
        states = goals.path(self.state, end) if end != NO_STATE else []
        if self.in_range[states].all() or math.isinf(self.cost_home):
            return states
        inwards, outwards = goals.path(self.home_state, self.state), goals.path(self.home_state, end)
        shared = sum(one == other for one, other in zip(inwards, outwards, strict=False))
        return inwards[shared:][::-1] + outwards[shared - 1 :]

    def why_unreachable(self, position: np.ndarray) -> str:
        """Empty if the robot can stand there."""
        canvas = self.graph.canvas
        cell = canvas.cell_of(np.clip(position, -FARTHEST_M, FARTHEST_M))
        state = self.graph.nearest_place(canvas.centre_of(cell), 1.5 * canvas.resolution)[0]
        if state != NO_STATE:
            if np.isinf(self.distances[state]):
                return "has no known way to it that is wide enough"
            return "" if self.in_range[state] else "lies beyond max_distance_from_home"
        if self.graph.terrain.limits.forbidden(canvas, cell, cell + 1).any():
            return "lies outside the limits that were set"
        if canvas.read("view", cell) == UNSEEN:
            return "lies where nothing has been seen"
        return "is in an obstacle, or too near one for the robot to stand there"

    @cached_property
    def approachable(self) -> np.ndarray:
        """For each of the terrain's frontier cells, whether the robot may drive there now."""
        canvas, cells = self.graph.canvas, self.graph.terrain.frontier
        indices = canvas.flat(cells)
        allowed = self.permitted[canvas["state"].ravel()[indices] - 1] & ~canvas["dismissed"].ravel()[indices]
        for position in self.deferred:
            allowed &= ((cells - canvas.cell_of(position)) ** 2).sum(axis=1) * canvas.resolution**2 > 1.0
        return allowed

    @cached_property
    def targets(self) -> Targets:
        return group_targets(self.graph, self.graph.terrain.frontier[self.approachable], self.sight)

    def cost_to(self, cells: np.ndarray) -> np.ndarray:
        """The straight line to each cell, plus the detour that D knows between the two states."""
        states = self.graph.states_at(cells)
        between = self.graph.cells[states] - self.graph.cells[self.state]
        detour = self.distances[states] - np.hypot(*between.T) * self.graph.canvas.resolution
        straight = np.hypot(*(self.graph.canvas.centre_of(cells) - self.pose.position).T)
        return np.where(states == NO_STATE, np.inf, straight + detour)

    def turn_to(self, positions: np.ndarray) -> np.ndarray:
        """The size of the turn, in radians, that faces each position."""
        local = self.pose.to_local(positions)
        return np.abs(np.arctan2(local[:, 1], local[:, 0]))


class Strategy:
    """Chooses the frontier cell to drive to."""

    plan = np.empty((0, 2))  # positions that it means to visit, in order

    def wants_to_choose(self, situation: Situation, goal_stands: bool, saw_more: bool) -> bool:
        """A goal is kept until its frontier is gone or new floor is seen.

        Both can happen only so often in a finite building, and so every strategy ends.
        """
        return saw_more or not goal_stands

    def choose(self, situation: Situation) -> np.ndarray | None:
        """One of the approachable frontier cells, or None if nothing is worth a visit."""
        raise NotImplementedError
