"""META-EXPLORE made affordable: one table of counts for all rounds, each stopped as soon as it is clear.

Its guarantees are measured, not proved.
"""

import math
from collections.abc import Iterator, Mapping
from itertools import count
from statistics import NormalDist

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from explore_nav.reach.method import MAX_COUNT, THINKING, Transitions
from explore_nav.reach.optimism import lower_mean_value, spread
from explore_nav.reach.planner import TO_GOAL, TO_OUTSIDE, Model, Plan, evaluate, solve
from explore_nav.reach.problem import MAX_RADIUS, RESET, Problem, State, check_range
from explore_nav.reach.sampling import SamplingMethod

_FIRST_SAMPLES = 3  # of each action in a new state: enough to see its usual neighbours
_LOOKS = 4  # a close call is tested many times, which multiplies its risk by about this
_LEAST_CLOSE_CALLS = 4  # at delta = 0.1 this gives z = 2.5
_BATCH_GROWTH = 0.2  # a batch adds this share to the evidence, which bounds both overshoot and replanning


class Practical(SamplingMethod):
    """`counts` are prior transitions, and may be fractions. To carry on from a saved run, pass its
    `counts()` and, as `known`, its `result().expected_steps`.

    `reset_cost` is what RESET really costs, in moves. It steers the gathering of samples only: in the
    answer RESET is one step.
    """

    def __init__(
        self,
        start: State,
        actions: int,
        problem: Problem,
        *,
        counts: Transitions | None = None,
        known: Mapping[State, float] | None = None,
        reset_cost: float = 1.0,
    ) -> None:
        super().__init__(start, actions, problem)
        check_range("reset_cost", reset_cost, 1, MAX_RADIUS)
        self._reset_cost = reset_cost
        self._add_counts(counts or {})
        for state, time in (known or {}).items():
            check_range(f"the expected steps to {state!r}", time, 0, MAX_COUNT)
            self._times.setdefault(self._number(state), float(time))

    def _explore(self) -> Iterator[int]:
        yield from self._review()
        while True:
            before = self._known
            yield from self._decide_candidates()
            if self._known != before:
                continue  # the new states may open a way to those that were rejected
            steps = self.steps
            yield from self._collect(self._samples_to_rule_out_exits())
            if self.steps > steps:
                continue
            yield from self._review()
            if self._known == before:
                return

    def _decide_candidates(self) -> Iterator[int]:
        rejected: set[int] = set()
        yield from self._collect(_FIRST_SAMPLES)
        while (target := self._nearest_candidate(rejected)) is not None:
            yield from self._decide(target)
            if target in self._times:
                yield from self._collect(_FIRST_SAMPLES)
            else:
                rejected.add(target)

    def _nearest_candidate(self, rejected: set[int]) -> int | None:
        """By a rough time. Near states go first, as they can make far ones easy to decide."""
        successors, weights = self._counts.table(self._known)
        seen = weights > 0
        tries = weights.sum(axis=0) / np.where(seen, weights, 1)
        times = np.full(len(self._names), np.inf)
        np.minimum.at(times, successors[seen], (np.array(list(self._times.values())) + tries)[seen])
        times[[*self._times, *rejected]] = np.inf
        return int(times.argmin()) if times.min() < np.inf else None

    def _decide(self, target: int) -> Iterator[int]:
        """Sample until the target is surely within the bound, and accept it, or surely beyond the radius."""
        began = self.steps
        risk = self._risk()
        errors = _standard_errors(risk)
        hopeful = cautious = None
        for batch in count():
            yield THINKING
            model = self._model([target])
            hopeful = solve(model, lower_mean_value(model, errors), hopeful and hopeful.values)
            if hopeful.time > self.problem.radius + 1e-6:
                return
            cautious = self._cautious_plan(model, cautious or hopeful)
            promising = cautious.time <= self.problem.bound
            if promising:
                estimate = _estimate(model, cautious)
                if estimate.time + _margin(model, estimate, risk) <= self.problem.bound:
                    self._accept_plan(target, cautious, estimate.time)
                    return
            # Each test needs samples along its own plan.
            plan = cautious if promising and batch % 2 == 0 else hopeful
            yield from self._sample_plan(target, model, plan, self.steps - began)

    def _risk(self) -> float:
        """Each test's share of delta. Only candidates and states near the radius can be got wrong."""
        near = (1 - self.problem.epsilon) * self.problem.radius
        close_calls = len(self._candidates()) + sum(time > near for time in self._times.values())
        return self.problem.delta / (_LOOKS * max(close_calls, _LEAST_CLOSE_CALLS))

    def _sample_plan(self, target: int, model: Model, plan: Plan, spent: int) -> Iterator[int]:
        """Follow the plan from the start, or stay at its most doubtful pair if that tells more per move."""
        budget, began = max(self.problem.radius, _BATCH_GROWTH * spent), self.steps
        visits = plan.visits()
        _, variance, samples = _evidence(model, plan, extra=1)
        gains = visits * np.sqrt(variance) / samples**1.5  # how fast a sample narrows the plan's error
        trip_gain = (visits * gains).sum() / (plan.time + self._reset_cost)
        row = int(gains.argmax())
        action = int(plan.actions[row])
        if gains[row] > trip_gain and action != RESET and row != model.outside:
            lap = self._lap(row, action)
            if gains[row] / lap > trip_gain:
                wanted = np.zeros((self.actions, model.outside))
                wanted[action, row] = model.samples[action, row] + min(budget / lap, samples[row])
                yield from self._collect(wanted)
                if self.steps > began:
                    return
        actions = self._actions_of(plan)
        while self.steps - began < budget:
            yield from self._attempt(actions, target, math.ceil(2 * self.problem.bound))

    def _lap(self, row: int, action: int) -> float:
        """Expected moves to take an action and come back for another sample."""
        model = self._walk_model(self._walkable(), [self._known[row]])
        seen = model.frequencies()
        return 1 + float(seen[:, action, row] @ solve(model, seen).values[model.successors[:, action, row]])

    def _walkable(self) -> list[int]:
        """Where prior counts show a way back from just outside, it can save a RESET."""
        tried = np.array(self._counts.samples).reshape(-1, self.actions).sum(axis=1) > 0
        return self._known + [state for state in self._candidates() if tried[state]]

    def _samples_to_rule_out_exits(self) -> np.ndarray:
        """An exit h moves from the start matters only if its probability is about 1 / (L - h) or more."""
        known, size = self._known, len(self._names)
        successors, weights = self._counts.table(known)
        seen = weights > 0
        sources = np.array(known)[seen.nonzero()[2]]
        graph = sparse.csr_matrix((weights[seen], (sources, successors[seen])), (size, size))
        hops = dijkstra(graph, indices=0, unweighted=True)[known]
        return np.ceil(np.maximum(self.problem.radius - hops, 0) * -math.log(self._risk()))

    def _review(self) -> Iterator[int]:
        """Replan every known state on all that is now known, and drop those that no longer hold."""
        for target in self._known[1:]:
            yield THINKING
            model = self._model([target])
            plan = self._cautious_plan(model, None)
            time = _estimate(model, plan).time
            if time <= self.problem.bound:
                self._accept_plan(target, plan, time)
            else:
                del self._times[target]
                self._policies.pop(target, None)

    @staticmethod
    def _cautious_plan(model: Model, similar: Plan | None) -> Plan:
        """Each pair gets one extra count that leads outside, so thin evidence is not trusted."""
        return solve(model, model.frequencies(TO_OUTSIDE, extra=1), similar and similar.values)


def _standard_errors(risk: float) -> float:
    return -NormalDist().inv_cdf(risk)


def _margin(model: Model, plan: Plan, risk: float) -> float:
    """How far the plan's true time may exceed its estimate: by noise, or by an outcome not yet seen."""
    visits = plan.visits()
    mean, variance, samples = _evidence(model, plan, extra=1e-9)  # the extra only avoids 0 / 0
    noise = _standard_errors(risk) * visits * np.sqrt(variance / samples)
    unseen = -math.log(risk)  # an outcome due this often still fails to show, at that risk
    restarts = visits * unseen / (samples + unseen)
    if restarts.max() >= 1:
        return math.inf
    delays = restarts / (1 - restarts) * (plan.values[model.outside] - mean)
    return float(np.linalg.norm(noise + delays))


def _estimate(model: Model, plan: Plan) -> Plan:
    """The same policy on the plain frequencies."""
    return evaluate(model, model.frequencies(), plan.actions)


def _evidence(model: Model, plan: Plan, extra: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mean and variance of the value ahead, and samples, of the plan's pair in each row.

    `extra` counts lead outside, and as many to the goal.
    """
    weights = model.weights[:, plan.actions, np.arange(len(plan.actions))]
    weights[[TO_OUTSIDE, TO_GOAL]] = extra
    samples, ahead = weights.sum(axis=0), plan.values[plan.successors]
    seen = weights / samples
    return (seen * ahead).sum(axis=0), spread(seen, ahead)[1], samples
