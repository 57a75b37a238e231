"""Bring state-action pairs up to a number of samples, walking between them by the learned model."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from explore_nav.reach.method import Method
from explore_nav.reach.planner import Model, Plan, induce, solve
from explore_nav.reach.problem import RESET

_HOPELESS = 20  # in bounds: a known state this far away was accepted by mistake, and is left alone


class SamplingMethod(Method):
    """A method that plans on its own counts."""

    _reset_cost = 1.0  # what a walk between samples pays for RESET

    def _collect(self, wanted: np.ndarray | float) -> Iterator[int]:
        """Sample until each known pair has `wanted` samples, which broadcasts to [action, row]."""
        known, samples, actions = self._known, self._counts.samples, self.actions
        wanted = np.broadcast_to(wanted, (actions, len(known)))
        lacking = wanted > np.array(samples).reshape(-1, actions)[known].T
        pending: dict[int, deque[tuple[int, float]]] = {}
        for action, row in np.argwhere(lacking).tolist():
            pending.setdefault(known[row], deque()).append((action, float(wanted[action, row])))

        walkable = self._walkable() if pending else []
        route: Plan | None = None
        directions: dict[int, int] = {}
        goals: set[int] = set()
        walked = patience = 0
        while pending:
            state = self._state
            if state in pending:
                walked = 0
                queue = pending[state]
                action, enough = queue[0]
                missing = enough - samples[state * actions + action]
                if missing > 1:
                    queue.rotate()  # taking turns wanders about, which needs fewer walks back
                else:
                    queue.popleft()
                    if not queue:
                        del pending[state]
                if missing > 0:
                    yield action
                continue
            # A route serves until it ends in a state that is done, or takes far longer than promised.
            if state in goals or walked >= patience:
                goals = set(pending)
                model = self._walk_model(walkable, list(goals))
                route = solve(model, model.frequencies(), route and route.values)
                if 0 not in goals and route.time > _HOPELESS * self.problem.bound:
                    return
                directions = dict(zip(walkable, route.actions.tolist(), strict=False))
                walked, patience = 0, int(4 * route.values.max()) + 4
            walked += 1
            yield directions.get(state, RESET)

    def _walkable(self) -> list[int]:
        """The states that a walk between samples may cross, the known ones first."""
        return self._known

    def _walk_model(self, walkable: list[int], goals: list[int]) -> Model:
        return induce(*self._counts.table(walkable), walkable, goals, self._reset_cost)
