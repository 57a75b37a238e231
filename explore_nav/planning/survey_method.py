"""Practical META-EXPLORE for moves that either arrive or leave the robot where it was."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse, special
from scipy.sparse import csgraph

from explore_nav.reach.policies import TablePolicy
from explore_nav.reach.practical import Practical


class PracticalOnMap(Practical):
    """Practical allows for outcomes never seen, that could lead anywhere. A map rules those out."""

    def _samples_to_rule_out_exits(self) -> np.ndarray:
        return np.zeros(1)

    def _decide(self, target: int) -> Iterator[int]:
        """Sample as Practical does, but stop once the bounds on each move's chance settle the matter."""
        for action in super()._decide(target):
            yield action
            least, most = self._time_bounds(target)
            if most <= self.problem.bound:
                self._accept(target, TablePolicy({}), most)  # the closing review plans the policy
                return
            if least > self.problem.radius + 1e-6:
                return

    def _time_bounds(self, target: int) -> tuple[float, float]:
        """A move that arrives with chance p takes 1 / p tries. Clopper and Pearson's interval bounds p."""
        known, risk = np.array(self._known), self._risk()
        successors, weights = self._counts.table(self._known)
        arrives = (weights > 0) & (successors != known)
        passed, failed = weights[arrives], (weights.sum(axis=0) - weights)[arrives]
        doubted = failed > 0
        chances = np.ones((2, len(passed)))
        chances[0, doubted] = special.betaincinv(passed[doubted] + 1, failed[doubted], 1 - risk)
        chances[1, doubted] = special.betaincinv(passed[doubted], failed[doubted] + 1, risk)
        moves, shape = (known[arrives.nonzero()[2]], successors[arrives]), (len(self._names),) * 2
        least, most = (
            csgraph.dijkstra(sparse.csr_matrix((tries, moves), shape), indices=0)[target]
            for tries in 1 / np.maximum(chances, 1e-9)
        )
        return least, most
