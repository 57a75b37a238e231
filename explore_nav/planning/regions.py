"""Strategy `regions`: Ring's section 4.1. Take the action that leads towards the heaviest region."""

import numpy as np

from explore_nav.allgoals import NO_ACTION, region_weights
from explore_nav.allgoals.regions import Tradeoff, benefit_over_distance
from explore_nav.planning.situation import Situation, Strategy
from explore_nav.planning.targets import Targets

LEAST_BENEFIT_M2 = 0.1
CLEARLY_HEAVIER = 2.0


class Regions(Strategy):
    def wants_to_choose(self, situation: Situation, goal_stands: bool, saw_more: bool) -> bool:
        """Weighed anew at every step, the rule can loop: so a goal in the chosen region is seen through."""
        return not goal_stands

    def choose(self, situation: Situation) -> np.ndarray | None:
        targets = situation.targets.subset(situation.targets.benefit >= LEAST_BENEFIT_M2)
        if not len(targets.cells):
            return None
        actions, weights = weigh_regions(situation, targets)
        if (actions == NO_ACTION).any():  # f is undefined where the robot stands, so that comes first
            return targets.cells[(actions == NO_ACTION).argmax()]
        if situation.goal is not None:  # a near tie must not turn the robot round
            onward = np.hypot(*(targets.positions - situation.goal).T) < 1.0
            weights[np.unique(actions[onward])] *= CLEARLY_HEAVIER
        region = targets.subset(actions == weights.argmax())
        return region.cells[_tradeoff(situation)(situation.distances[region.states], region.benefit).argmax()]


def weigh_regions(situation: Situation, targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    """The first action towards each target, and the weight w_a of each action."""
    actions = situation.graph.goals.first_actions(situation.state)[targets.states]
    distances = situation.distances[targets.states]
    return actions, region_weights(actions, distances, targets.benefit, _tradeoff(situation))


def _tradeoff(situation: Situation) -> Tradeoff:
    return benefit_over_distance(situation.parameters.region_power)
