"""Strategy `tour`: visit the frontiers that are worth their detour, in an order that ends at home."""

import numpy as np

from explore_nav.planning.islands import crossing_to_island
from explore_nav.planning.ordering import best_route
from explore_nav.planning.patches import towards_unseen
from explore_nav.planning.situation import Situation, Strategy
from explore_nav.planning.targets import Targets

# The floor that may be left unseen is this share of that seen, less a part for which the estimates'
# errors would not average out.
SKIPPED_SHARE, SMALL_FLOOR_M2 = 0.014, 20.0
PRICE_STEP, PRICE_STEPS = 1.6, 8
FEE_M = 0.6  # taken off each prize: slivers are often seen later, in passing
TURN_COST_M = 1.0  # for each radian
ROWS_RENEWED = 2
RIM_M, LEAST_AT_RIM_M2, FACING_COSINE = 0.7, 0.1, 0.7


class Tour(Strategy):
    def __init__(self) -> None:
        # D between the targets of the last choice. Renewing every row at each choice would cost far more
        # than it gains, since the way between two old targets seldom changes.
        self._states = np.empty(0, np.intp)
        self._cells = np.empty((0, 2), np.intp)
        self._between = np.empty((0, 0))
        self._renewed = np.empty(0)
        self._markups = 0

    def choose(self, situation: Situation) -> np.ndarray | None:
        """Solve at the set price, and at higher ones for as long as too much would be left unseen."""
        targets, floor = situation.targets, situation.graph.terrain.floor_area
        may_skip = SKIPPED_SHARE * max(floor - SMALL_FLOOR_M2, SMALL_FLOOR_M2 / 2)
        worth = np.where(targets.is_open | _just_out_of_range(situation), np.inf, targets.benefit)
        for markups in range(max(self._markups - 1, 0), PRICE_STEPS + 1):
            price = situation.parameters.detour_per_area * PRICE_STEP**markups
            visits = self._solve(situation, worth * price - FEE_M)
            if targets.benefit.sum() - visits.benefit.sum() <= may_skip:
                break
        self.plan, self._markups = visits.positions, markups
        return visits.cells[0] if len(visits.cells) else crossing_to_island(situation)

    def _solve(self, situation: Situation, prizes: np.ndarray) -> Targets:
        targets, prizes = situation.targets.subset(prizes > 0), prizes[prizes > 0]
        end = situation.home_state if np.isfinite(situation.cost_home) else situation.state
        costs = np.zeros((len(prizes) + 2,) * 2)
        costs[1:-1, 1:-1], to_home = self._costs_between(situation, targets, end)
        setting_off = situation.cost_to(targets.cells) + TURN_COST_M * situation.turn_to(targets.positions)
        costs[0, 1:-1] = costs[1:-1, 0] = setting_off
        costs[-1, 1:-1] = costs[1:-1, -1] = to_home
        costs[0, -1] = costs[-1, 0] = situation.distances[end]
        stops = best_route(costs, np.concatenate(([0], prizes, [0])), self._earlier_order(targets))
        return targets.subset(np.array(stops, np.intp) - 1)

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


def _just_out_of_range(situation: Situation) -> np.ndarray:
    """Targets in plain view at the rim of the lidar's range. D prices the whole way; a step shows them."""
    targets, canvas = situation.targets, situation.graph.canvas
    offsets = targets.positions - situation.pose.position
    distances, bearings = np.hypot(*offsets.T), np.arctan2(offsets[:, 1], offsets[:, 0]) - canvas.frame.yaw
    return (
        (np.abs(distances - situation.sight) < RIM_M)
        & (targets.benefit > LEAST_AT_RIM_M2)
        & (situation.cost_to(targets.cells) < 1.1 * distances + RIM_M)
        & (np.cos(towards_unseen(canvas, targets.cells) - bearings) > FACING_COSINE)
    )


def _straight_lines(cells: np.ndarray) -> np.ndarray:
    return np.hypot(cells[:, :1] - cells[:, 0], cells[:, 1:] - cells[:, 1])
