"""The inputs and outcome of the latest decisions, so that a bug report needs no bag."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from explore_nav.maps.canvas import Canvas, Window
from explore_nav.maps.grid import FREE, OCCUPIED, UNKNOWN, Grid
from explore_nav.maps.pose import Pose
from explore_nav.parameters import Parameters
from explore_nav.planning.knowledge import Knowledge
from explore_nav.planning.mission import Mission
from explore_nav.planning.situation import Situation
from explore_nav.planning.tasks import Exploration

MOST_DECISIONS = 24
MOST_MAP_BYTES = 4_000_000
SAME_GOAL_M = 0.5
LONGEST_GAP_S = 10.0


class Decision(NamedTuple):
    """Positions are in the map frame."""

    time: float
    parameters: Parameters
    view: Grid  # what was believed of each cell, as UNSEEN, FLOOR or WALL
    slowness: Grid  # a cell for each tile
    lattice: Pose  # where the planner's cell (0, 0) lay
    pose: Pose
    scan: np.ndarray  # (n, 2): what the lidar hit
    sight: float
    range_left: float | None  # None without a budget
    frontier: np.ndarray  # (n, 4): x, y, the floor thought to lie behind, and 1 if dismissed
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

    @property
    def map(self) -> Grid:
        cells = np.array((UNKNOWN, FREE, OCCUPIED), np.int8)[self.view.cells]
        return Grid(cells, self.view.resolution, self.view.origin)


class FlightRecord:
    """Keeps the decisions that changed the state or the goal, and one of the others now and then."""

    def __init__(self, knowledge: Knowledge, mission: Mission) -> None:
        self._knowledge, self._mission = knowledge, mission
        self.decisions: deque[Decision] = deque(maxlen=MOST_DECISIONS)

    @contextmanager
    def watching(self, situation: Situation | None, exploration: Exploration) -> Iterator[None]:
        """Wrap the mission's decision."""
        search, task = exploration.search, self._mission.task
        earlier_goal, earlier_plan = search.goal, search.strategy.plan
        yield
        if situation is None or task is None or not self._is_news(situation.now):
            return
        knowledge, mission, canvas = self._knowledge, self._mission, situation.graph.canvas
        cells, tile = situation.graph.terrain.frontier, situation.graph.terrain.tile
        low, window = _seen_part(canvas, tile)
        origin = canvas.pose_of(low)
        scan, scan_pose = knowledge.last_scan or (None, Pose())
        self._add(
            Decision(
                time=situation.now,
                parameters=situation.parameters,
                view=Grid(canvas["view"][window].astype(np.int8), canvas.resolution, origin),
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
                chose=task is exploration and (search.goal is None or search.goal is not earlier_goal),
                choice=search.goal,
                state=mission.order.state.value,
                reason=mission.order.reason,
                goal=mission.goal,
                path=mission.path.points,
                plan=search.strategy.plan if task is exploration else np.empty((0, 2)),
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
        while len(self.decisions) > 1 and sum(old.view.cells.size for old in self.decisions) > MOST_MAP_BYTES:
            self.decisions.popleft()


def _seen_part(canvas: Canvas, tile: int) -> tuple[np.ndarray, Window]:
    """The first cell and the window of the whole tiles round all that was seen. The rest is spare room."""
    ends = np.array([np.flatnonzero(canvas["view"].max(axis=axis))[[0, -1]] for axis in (1, 0)])
    low, high = canvas.corner + ends[:, 0] // tile * tile, canvas.corner + ends[:, 1] + 1
    return low, canvas.window(low, high)
