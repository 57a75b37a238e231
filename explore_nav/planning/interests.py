"""Ring's section 4.2: places of interest add intrinsic benefit to the benefit of exploring."""

import math
from dataclasses import dataclass

import numpy as np

from explore_nav.allgoals.regions import benefit_over_distance
from explore_nav.planning.situation import Situation

REACHED_M = 0.7
STANDING_M = 0.5  # a place this near to where the robot fits can be driven to
UNSEEN_DETOUR = 1.5  # how much longer than a straight line the way through the unseen is taken to be
SEEKING_SHARE, SEEKING_M = 4.0, 20.0  # after this much driving, a place that stays out of reach stops pulling


@dataclass
class Interest:
    position: np.ndarray
    seek_until: float = math.nan  # on the odometer, once it is first sought


class Interests:
    def __init__(self, positions: np.ndarray) -> None:
        """A third column, as `to_array` gives, holds for an odometer at 0."""
        self.pending = [Interest(row[:2], *row[2:]) for row in positions]

    def to_array(self, odometer: float) -> np.ndarray:
        """(n, 3): x, y, and the metres for which it is still sought."""
        return np.reshape([(*place.position, place.seek_until - odometer) for place in self.pending], (-1, 3))

    def add(self, position: np.ndarray) -> None:
        self.pending.append(Interest(position))

    def drop_near(self, position: np.ndarray) -> bool:
        """Returns whether there was any."""
        count = len(self.pending)
        self.pending = [place for place in self.pending if np.hypot(*(place.position - position)) > REACHED_M]
        return len(self.pending) < count

    def choose(self, situation: Situation) -> np.ndarray | None:
        """The cell with the most benefit for its cost, if that is owed to a place of interest."""
        if not self.pending:
            return None
        targets, worth = situation.targets, situation.parameters.interest_benefit
        cells, benefit = list(targets.cells), list(targets.benefit)
        intrinsic = [0.0] * len(cells)
        for place in self.pending:
            if math.isnan(place.seek_until):
                straight = float(np.hypot(*(place.position - situation.pose.position)))
                place.seek_until = situation.odometer + SEEKING_SHARE * straight + SEEKING_M
            state, cell = situation.graph.nearest_place(place.position, STANDING_M)
            if situation.permitted[state]:
                cells, benefit, intrinsic = [*cells, cell], [*benefit, 0.0], [*intrinsic, worth]
            elif len(targets.cells) and situation.odometer < place.seek_until:
                beyond = np.hypot(*(targets.positions - place.position).T)
                ways = situation.cost_to(targets.cells) + UNSEEN_DETOUR * beyond
                intrinsic[int(np.where(targets.benefit >= 1.0, ways, ways + 1e6).argmin())] += worth
        if not any(intrinsic):
            return None
        costs = np.maximum(situation.cost_to(np.array(cells)), 0) + 5.0  # or any scrap underfoot would win
        best = int(benefit_over_distance(1)(costs, np.add(benefit, intrinsic)).argmax())
        return cells[best] if intrinsic[best] else None
