"""Strategy `tour`: visit the frontiers that are worth their detour, in an order that ends at home."""

import numpy as np

from explore_nav.planning.ordering import best_route
from explore_nav.planning.situation import Situation, Strategy
from explore_nav.planning.surroundings import K
from explore_nav.planning.targets import Targets
from explore_nav.planning.viewpoints import best_viewpoint

OPENING_M2 = K("OPENING", 2.5)  # a frontier that may hide this much is never skipped
LEAST_PRIZE_M = K("LEASTPRIZE", 0.3)
VISIT_M = K("VISIT", 0.0)
ROWS_RENEWED = 1


class Tour(Strategy):
    def __init__(self) -> None:
        # D between the targets of the last choice. Renewing every row at each choice would cost far more
        # than it gains, since the way between two old targets seldom changes.
        self._states = np.empty(0, np.intp)
        self._cells = np.empty((0, 2), np.intp)
        self._between = np.empty((0, 0))
        self._renewed = np.empty(0)

    def choose(self, situation: Situation) -> np.ndarray | None:
        parameters = situation.parameters
        targets = situation.targets
        price = parameters.detour_per_area * max(
            1.0, K("SMALL", 200) / max(situation.graph.terrain.floor_area, 1)
        ) ** K("SMALLP", 0.5)
        price *= max(situation.graph.terrain.floor_area / K("SMALL", 200), 1) ** -K("BIGP", 0)
        targets = targets.subset(targets.benefit * price >= LEAST_PRIZE_M)
        prizes = np.where(targets.benefit >= OPENING_M2, np.inf, targets.benefit * price - VISIT_M)

        end = situation.home_state if np.isfinite(situation.cost_home) else situation.state
        costs = np.zeros((len(prizes) + 2,) * 2)
        costs[1:-1, 1:-1], to_home = self._costs_between(situation, targets, end)
        turning = situation.turn_to(targets.positions) * K("TURN", 0.4)
        costs[0, 1:-1] = costs[1:-1, 0] = situation.cost_to(targets.cells) * K("FIRST", 1.0) + turning
        costs[-1, 1:-1] = costs[1:-1, -1] = to_home
        costs[0, -1] = costs[-1, 0] = situation.distances[end]

        stops = best_route(costs, np.pad(prizes, 1), self._earlier_order(targets))
        visits = targets.subset(np.array(stops, np.intp) - 1)
        self.plan = visits.positions
        self._visits, self._end = visits, end
        return visits.cells[0] if stops else None

    def viewpoint(self, situation: Situation) -> np.ndarray | None:
        visits = self._visits
        if visits.benefit[0] > K("VMAX", 0):
            return None
        onward = visits.cells[1] if len(visits.cells) > 1 else situation.graph.cells[self._end]
        return best_viewpoint(situation, visits.members[0], onward)

    def _earlier_order(self, targets: Targets) -> list[int]:
        """The last plan, with each stop moved to the target that has taken its place."""
        if not len(targets.cells):
            return []
        apart = ((self.plan[:, None] - targets.positions) ** 2).sum(axis=2)
        return list(dict.fromkeys((apart.argmin(axis=1)[apart.min(axis=1) < 1.5**2] + 1).tolist()))

    def _costs_between(
        self, situation: Situation, targets: Targets, end: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """D among the targets, and from each to home."""
        graph = situation.graph
        states, slots = np.unique(np.append(targets.states, end), return_inverse=True)
        cells = graph.cells[states]
        between, renewed = np.zeros((len(states),) * 2), np.full(len(states), -np.inf)
        _, now, before = np.intersect1d(states, self._states, assume_unique=True, return_indices=True)
        same = np.abs(cells[now] - self._cells[before]).max(axis=1) < graph.terrain.tile // 2
        now, before = now[same], before[same]
        between[now[:, None], now] = self._between[before[:, None], before]
        renewed[now] = self._renewed[before]

        due = np.argsort(renewed, kind="stable")[: len(states) - len(now) + ROWS_RENEWED]
        rows = graph.goals.distance_rows(states[due])[:, states]
        between[due], between[:, due], renewed[due] = rows, rows.T, situation.now
        self._states, self._cells, self._between, self._renewed = states, cells, between, renewed

        # D joins the states' own cells; the straight line corrects it for where the targets lie in them.
        detours = between - _straight_lines(cells) * graph.canvas.resolution
        places = np.vstack((targets.cells, cells[slots[-1]]))
        costs = detours[slots[:, None], slots] + _straight_lines(places) * graph.canvas.resolution
        return costs[:-1, :-1], costs[-1, :-1]


def _straight_lines(cells: np.ndarray) -> np.ndarray:
    return np.hypot(cells[:, :1] - cells[:, 0], cells[:, 1:] - cells[:, 1])
