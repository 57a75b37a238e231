"""Baseline: DisCo (Tarbouriech et al. 2020) samples every known pair, then adds the nearest state."""

from collections.abc import Iterator

import numpy as np

from explore_nav.reach.optimism import lower_each_outcome
from explore_nav.reach.planner import Plan, solve
from explore_nav.reach.problem import Problem, State, check_range
from explore_nav.reach.sampling import SamplingMethod


class OptimisticMethod(SamplingMethod):
    """The choice of target that DisCo and UcbExplore have in common."""

    _pool_outside = False

    def _optimistic_plan(self, target: int) -> Plan:
        model = self._model([target])
        return solve(model, lower_each_outcome(model, pool_outside=self._pool_outside))

    def _nearest_within_radius(self, candidates: list[int]) -> tuple[int, Plan] | None:
        plans = [(target, self._optimistic_plan(target)) for target in candidates]
        within = [choice for choice in plans if choice[1].time <= self.problem.radius]
        return min(within, key=lambda choice: choice[1].time, default=None)


class Disco(OptimisticMethod):
    """`scale` multiplies the sample counts; its authors' experiments use 1.

    With `largest_variance`, every pair is sampled as often as the noisiest, as they do on the lock.
    """

    _pool_outside = True

    def __init__(
        self,
        start: State,
        actions: int,
        problem: Problem,
        *,
        scale: float = 1.0,
        largest_variance: bool = False,
    ) -> None:
        super().__init__(start, actions, problem)
        check_range("DisCo's scale", scale, 1e-6, 1000)
        self._scale = scale
        self._largest_variance = largest_variance
        self._tolerance = problem.epsilon * problem.radius  # DisCo's epsilon is in steps

    def _explore(self) -> Iterator[int]:
        likely = (1 - min(self._tolerance, 1) / 2) / self.problem.radius
        while True:
            steps = -1
            while steps < self.steps:  # the samples change the variances that call for them
                steps = self.steps
                yield from self._collect(self._wanted_samples())
            choice = self._nearest_within_radius(self._candidates(likely))
            if choice is None:
                break
            self._accept_plan(*choice, choice[1].time)
        for target in self._known[1:]:
            plan = self._optimistic_plan(target)
            self._accept_plan(target, plan, plan.time)

    def _wanted_samples(self) -> np.ndarray:
        known, radius, tolerance = self._known, self.problem.radius, self._tolerance
        successors, weights = self._counts.table(known)
        seen = np.isin(successors, known) * weights / np.maximum(weights.sum(axis=0), 1)
        variance = np.sqrt(seen * (1 - seen)).sum(axis=0) ** 2  # Theta
        if self._largest_variance:
            variance = variance.max()
        samples = radius**4 * variance / tolerance**2 + radius**2 * len(known) / tolerance
        return np.ceil(self._scale * samples)
