"""Which frontier to drive to: the strategy's choice, less what has failed."""

from dataclasses import replace

import numpy as np

from explore_nav.maps.pose import Pose
from explore_nav.planning.baselines import DistanceAdvantage, ExploreLite, Fer, Nearest
from explore_nav.planning.blockages import find_blockages
from explore_nav.planning.knowledge import Knowledge
from explore_nav.planning.regions import Regions
from explore_nav.planning.setbacks import Setbacks
from explore_nav.planning.situation import Situation, Strategy
from explore_nav.planning.state_graph import NO_STATE
from explore_nav.planning.terrain import Terrain
from explore_nav.planning.tour import Tour
from explore_nav.planning.trip import facing_unseen

STRATEGIES: dict[str, type[Strategy]] = {
    "tour": Tour,
    "regions": Regions,
    "nearest": Nearest,
    "explore-lite": ExploreLite,
    "distance-advantage": DistanceAdvantage,
    "fer": Fer,
}
NEWS_M2 = 0.1  # of new floor, before a goal may be reconsidered
DEFERRAL_S = 10.0  # for each failure so far
DISMISSAL_M = 0.6
GIVING_UP_M = 1.2


class FrontierSearch:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        dismissed = knowledge.graph.canvas["dismissed"]
        dismissed[dismissed] = False  # a new search tries again what the last gave up
        self.strategy: Strategy = Strategy()
        self.goal: Pose | None = None
        self.given_up: list[np.ndarray] = []
        self.too_narrow: list[np.ndarray] = []  # goals given up since walls kept closing the way
        self._failures, self._cut_offs = Setbacks(1.0), Setbacks(1.0)
        self._area_at_choice = 0.0
        self._basis: object = None
        self._interest_count = 0

    def deferred(self, now: float, patience: float) -> np.ndarray:
        """The positions of goals that are resting after a failure."""
        resting = [
            failure.position
            for failure in self._failures.all
            if now < failure.last + min(DEFERRAL_S * failure.count, patience / 2)
            and not failure.is_hopeless(patience)
        ]
        return np.array(resting).reshape(-1, 2)

    def next_goal(self, situation: Situation) -> Pose | None:
        graph = situation.graph
        basis = (situation.parameters.strategy, graph)
        if basis != self._basis:
            plan = self.strategy.plan if self._basis is None else Strategy.plan
            self._basis, self.strategy, self.goal = basis, STRATEGIES[basis[0]](), None
            self.strategy.plan = plan
        interests = self._knowledge.interests
        if interests.drop_near(situation.pose.position) or len(interests.pending) != self._interest_count:
            self.goal, self._interest_count = None, len(interests.pending)
        area = graph.terrain.floor_area
        self._fail_if_cut_off_again(situation)
        if self.goal is not None:
            cell = graph.canvas.cell_of(self.goal.position)
            near = np.abs(graph.terrain.frontier[situation.approachable] - cell).max(axis=1) <= 1
            reachable = situation.permitted[graph.states_at(cell)]
            saw_more = area >= self._area_at_choice + NEWS_M2
            if reachable and not self.strategy.wants_to_choose(situation, bool(near.any()), saw_more):
                return self.goal
        self._area_at_choice = max(area, self._area_at_choice)
        choice = interests.choose(situation)
        if choice is None:
            choice = self.strategy.choose(situation)
        self.goal = None if choice is None else facing_unseen(graph, choice)
        return self.goal

    def is_resting(self, situation: Situation) -> bool:
        """Whether a frontier is out of the running only because it failed lately."""
        if not len(situation.deferred):
            return False
        return bool(
            (replace(situation, deferred=np.empty((0, 2))).approachable & ~situation.approachable).any()
        )

    def arrived(self, terrain: Terrain) -> None:
        """A frontier that survives being looked at from up close will not go away."""
        if self.goal is not None:
            self._knowledge.interests.drop_near(self.goal.position)
            near = (
                np.hypot(*(terrain.canvas.centre_of(terrain.frontier) - self.goal.position).T) < DISMISSAL_M
            )
            if near.any():
                terrain.paint("dismissed", self.goal.position, DISMISSAL_M, True)
        self.goal = None

    def failed(self, now: float, terrain: Terrain, patience: float, by_walls: bool = False) -> None:
        if self.goal is not None and self._failures.add(now, self.goal.position).is_hopeless(patience):
            terrain.paint("dismissed", self.goal.position, GIVING_UP_M, True)
            (self.too_narrow if by_walls else self.given_up).append(self.goal.position)
            self._knowledge.interests.drop_near(self.goal.position)
        self.goal = None

    def still_unseen(self, terrain: Terrain) -> list[np.ndarray]:
        """The places given up that were not seen from elsewhere after all."""
        frontier = terrain.canvas.centre_of(terrain.frontier)
        return [place for place in self.given_up if (np.hypot(*(frontier - place).T) < 0.3).any()]

    def _fail_if_cut_off_again(self, situation: Situation) -> None:
        """A gap can look just wide enough from afar and too narrow from near, and so lure for ever."""
        if self.goal is None:
            return
        graph, now = situation.graph, situation.now
        state = graph.states_at(graph.canvas.cell_of(self.goal.position))
        is_cut_off = state != NO_STATE and np.isinf(situation.distances[state])
        if is_cut_off and self._cut_offs.add(now, self.goal.position).count > 1:
            by_walls = not find_blockages(situation, np.array([state]))
            self.failed(now, graph.terrain, situation.parameters.patience, by_walls)
