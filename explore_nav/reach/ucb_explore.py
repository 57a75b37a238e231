"""Baseline: UcbExplore (Lim and Auer 2012) tries out the optimistic plan to the nearest candidate.

Simplified in its favour: stationary plans, 1 / epsilon^3 trials, and walks between discovery samples.
"""

import math
from collections.abc import Iterator

import numpy as np

from explore_nav.reach.disco import OptimisticMethod
from explore_nav.reach.planner import Plan

_LEAST_TRIALS = 10


class UcbExplore(OptimisticMethod):
    def _explore(self) -> Iterator[int]:
        yield from self._collect(self._discovery_samples())
        while (choice := self._nearest_within_radius(self._candidates())) is not None:
            yield from self._try_out(*choice)
            if choice[0] in self._times:
                wanted = np.zeros(len(self._times))
                wanted[-1] = self._discovery_samples()
                yield from self._collect(wanted)

    def _try_out(self, target: int, plan: Plan) -> Iterator[int]:
        """Accept the plan if it passes. Stop when it no longer can, or when a count has doubled."""
        radius, epsilon = self.problem.radius, self.problem.epsilon
        patience = math.ceil((1 + 1 / epsilon) * radius)
        trials = max(math.ceil(epsilon**-3), _LEAST_TRIALS)
        pass_mark = (1 + epsilon / 2) * radius
        actions, samples = self._actions_of(plan), self._counts.samples
        doubled = [2 * max(count, 1) for count in samples]
        cost = failures = 0
        for _ in range(trials):
            stale = False
            for action in self._attempt(actions, target, patience):
                pair = self._state * self.actions + action
                yield action
                if action >= 0:
                    cost += 1
                    stale = stale or samples[pair] >= doubled[pair]
            failures += self._state != target
            if stale or cost + failures > pass_mark * (trials - failures):
                return
        self._accept_plan(target, plan, (cost + failures) / (trials - failures), patience)
