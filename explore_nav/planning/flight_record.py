"""The inputs and outcome of the latest decisions, so that a bug report needs no bag."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from explore_nav.maps.canvas import Canvas, Window
from explore_nav.maps.grid import Grid
from explore_nav.maps.pose import Pose
from explore_nav.maps.values import FLOOR, WALL, grid_values
from explore_nav.parameters import Parameters
from explore_nav.planning.knowledge import Knowledge
from explore_nav.planning.memory import Memory, array_bytes, memory_of
from explore_nav.planning.mission import Mission
from explore_nav.planning.situation import Situation, Strategy
from explore_nav.planning.tasks import Exploration, State

MOST_DECISIONS = 24
MOST_BYTES = 5_000_000
SAME_GOAL_M = 0.5
LONGEST_GAP_S = 10.0


class Decision(NamedTuple):
    """Positions are in the map frame."""

    time: float
    parameters: Parameters
    view: Grid  # what was believed of each cell: UNSEEN, FLOOR, WALL, or its effort where the robot fits
    slowness: Grid  # a cell for each tile
    lattice: Pose  # where the planner's cell (0, 0) lay
    pose: Pose
    scan: np.ndarray  # (n, 2): what the lidar hit
    sight: float
    range_left: float | None  # None without a budget
    frontier: np.ndarray  # (n, 4): x, y, the `hidden` layer, and 1 if dismissed
    deferred: np.ndarray  # (n, 2)
    interests: np.ndarray  # (n, 3): x, y, and the metres for which it is still sought
    earlier_goal: Pose | None
    earlier_plan: np.ndarray  # (n, 2)
    chose: bool  # whether the strategy was asked for a frontier
    choice: Pose | None
    state: str
    reason: str
    goal: Pose | None
    path: np.ndarray  # (n, 2)
    plan: np.ndarray  # (n, 2)
    # Format 1 lacks the rest, and efforts in `view`.
    home: Pose | None = None
    extent: np.ndarray | None = None  # (2, 2): the canvas's first cell, and the one past its last
    state_cells: np.ndarray | None = None  # (n, 3): each state's row and column, and 1 if it is alive
    memory: Memory | None = None  # the strategy's, before it chose
    kept_path: bool = False  # the path is what was left of an earlier one

    @property
    def kinds(self) -> np.ndarray:
        return np.where(self.view.cells > WALL, FLOOR, self.view.cells)

    @property
    def efforts(self) -> np.ndarray:
        return self.view.cells * (self.view.cells > WALL)

    @property
    def map(self) -> Grid:
        return Grid(grid_values(self.kinds), self.view.resolution, self.view.origin)

    @property
    def nbytes(self) -> int:
        return array_bytes([*self, self.view.cells, self.slowness.cells, *(self.memory or {}).values()])


class FlightRecord:
    """Keeps the decisions that changed the state or the goal, and one of the others now and then."""

    def __init__(self, knowledge: Knowledge, mission: Mission) -> None:
        self._knowledge, self._mission = knowledge, mission
        self.decisions: deque[Decision] = deque(maxlen=MOST_DECISIONS)

    @contextmanager
    def watching(self, situation: Situation | None, exploration: Exploration) -> Iterator[None]:
        """Wrap the mission's decision."""
        search, task = exploration.search, self._mission.task
        strategy, earlier_goal, earlier_path = search.strategy, search.goal, self._mission.path.points
        earlier_plan, memory = strategy.plan, memory_of(strategy)
        yield
        if situation is None or task is None or not self._is_news(situation.now):
            return
        if search.strategy is not strategy:
            earlier_plan, memory = Strategy.plan, {}
        knowledge, mission, graph = self._knowledge, self._mission, situation.graph
        canvas, cells, tile = graph.canvas, graph.terrain.frontier, graph.terrain.tile
        low, window = _seen_part(canvas, tile)
        origin = canvas.pose_of(low)
        scan, scan_pose = knowledge.last_scan or (None, Pose())
        # Every effort is above WALL, so one byte holds both.
        view = np.maximum(canvas["view"][window], canvas["effort"][window]).view(np.int8)
        # A mission that gives up may not have asked at all.
        found_none = search.goal is None and mission.order.state is not State.INCOMPLETE
        found_new = search.goal is not None and search.goal is not earlier_goal
        self._add(
            Decision(
                time=situation.now,
                parameters=situation.parameters,
                view=Grid(view, canvas.resolution, origin),
                slowness=Grid(
                    canvas["slowness"][window][::tile, ::tile].copy(), tile * canvas.resolution, origin
                ),
                lattice=canvas.frame,
                pose=situation.pose,
                scan=scan_pose.to_parent(scan.points) if scan else np.empty((0, 2)),
                sight=situation.sight,
                range_left=situation.range_left if np.isfinite(situation.range_left) else None,
                frontier=np.column_stack(
                    (canvas.centre_of(cells), canvas.read("hidden", cells), canvas.read("dismissed", cells))
                ),
                deferred=situation.deferred,
                interests=knowledge.interests.to_array(situation.odometer),
                earlier_goal=earlier_goal,
                earlier_plan=earlier_plan,
                chose=task is exploration and (found_none or found_new),
                choice=search.goal,
                state=mission.order.state.value,
                reason=mission.order.reason,
                goal=mission.goal,
                path=mission.path.points,
                plan=search.strategy.plan if task is exploration else np.empty((0, 2)),
                home=knowledge.home,
                extent=np.array((canvas.corner, canvas.corner + canvas.shape)),
                state_cells=np.column_stack((graph.cells, graph.alive)).astype(np.int32),
                memory=memory,
                kept_path=_is_kept(mission.path.points, earlier_path),
            )
        )

    def _is_news(self, now: float) -> bool:
        if not self.decisions:
            return True
        last, goal = self.decisions[-1], self._mission.goal
        moved = last.goal.distance_to(goal) > SAME_GOAL_M if last.goal and goal else last.goal != goal
        return moved or last.state != self._mission.order.state or now - last.time >= LONGEST_GAP_S

    def _add(self, decision: Decision) -> None:
        """Large maps shorten the record."""
        self.decisions.append(decision)
        while len(self.decisions) > 1 and sum(old.nbytes for old in self.decisions) > MOST_BYTES:
            self.decisions.popleft()


def _is_kept(path: np.ndarray, earlier: np.ndarray) -> bool:
    """A lone point only turns the robot at the end of the earlier path."""
    return len(path) == 1 or (len(path) > 1 and np.array_equal(path, earlier[-len(path) :]))


def _seen_part(canvas: Canvas, tile: int) -> tuple[np.ndarray, Window]:
    """The first cell and the window of the whole tiles round all that was seen. The rest is spare room."""
    ends = np.array([np.flatnonzero(canvas["view"].max(axis=axis))[[0, -1]] for axis in (1, 0)])
    low, high = canvas.corner + ends[:, 0] // tile * tile, canvas.corner + ends[:, 1] + 1
    return low, canvas.window(low, high)
