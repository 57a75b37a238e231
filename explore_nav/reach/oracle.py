"""The true answer for an MDP with known probabilities, and a verdict on a method's result."""

import math
from functools import lru_cache
from typing import NamedTuple, cast

import numpy as np

from explore_nav.reach.mdp import Mdp, Simulator
from explore_nav.reach.method import Result
from explore_nav.reach.planner import NEVER, Plan, evaluate, induce, solve
from explore_nav.reach.policies import Policy, TablePolicy
from explore_nav.reach.problem import RESET, Problem

_TOLERANCE = 1e-7
_TRIP_BATCH, _MAX_TRIPS = 100, 10_000
_LOST = 10_000  # in bounds: a simulated trip this long counts as never arriving


class Verdict(NamedTuple):
    """The states that break each of the three guarantees."""

    missing: list[int]  # within the radius, but not known
    slow: list[int]  # known, but with a policy that exceeds the bound
    extra: list[int]  # known, but not incrementally reachable within the bound

    @property
    def correct(self) -> bool:
        return not any(self)


def judge(mdp: Mdp, problem: Problem, result: Result, rng: np.random.Generator) -> Verdict:
    known, bound = cast(list[int], result.known), problem.bound
    times = {state: navigation_time(mdp, result.policies[state], state, bound, rng) for state in known}
    return Verdict(
        sorted(reachable_set(mdp, problem.radius).difference(known)),
        sorted(state for state in known if times[state] > bound + _TOLERANCE),
        sorted(set(known) - reachable_set(mdp, bound)),
    )


@lru_cache(maxsize=4)
def reachable_set(mdp: Mdp, radius: float) -> frozenset[int]:
    """The incrementally reachable states: each is within `radius` using only those added before it."""
    known, size = [mdp.start], 0
    while size < len(known):
        size = len(known)
        successors, probabilities = mdp.table(known)
        for target in np.setdiff1d(successors[probabilities > 0], known).tolist():
            if least_time(mdp, known, target) <= radius + _TOLERANCE:
                known.append(target)
    return frozenset(known)


def least_time(mdp: Mdp, known: list[int], target: int) -> float:
    """Of any policy that RESETs outside `known`, which begins with the start."""
    if target == mdp.start:
        return 0.0
    model = induce(*mdp.table(known), known, [target])
    return _finite(solve(model, model.frequencies()).time)


def navigation_time(mdp: Mdp, policy: Policy, target: int, bound: float, rng: np.random.Generator) -> float:
    """Exact for a table. Any other policy is simulated until it is clearly on one side of `bound`."""
    if isinstance(policy, TablePolicy):
        return exact_time(mdp, policy, target)
    simulator = Simulator(mdp, rng)
    lengths: list[int] = []
    while len(lengths) < _MAX_TRIPS:
        for _ in range(_TRIP_BATCH):
            state, steps, choose = simulator.reset(), 0, policy.pilot(rng)
            while state != target:
                action = choose(state)
                state = simulator.reset() if action == RESET else simulator.step(action)
                steps += 1
                if steps > _LOST * bound:
                    return math.inf
            lengths.append(steps)
        if abs(np.mean(lengths) - bound) > 4 * np.std(lengths) / math.sqrt(len(lengths)):
            break
    return float(np.mean(lengths))


def exact_time(mdp: Mdp, policy: TablePolicy, target: int) -> float:
    if target == mdp.start:
        return 0.0
    known = [mdp.start, *(cast(int, state) for state in policy.actions if state != mdp.start)]
    model = induce(*mdp.table(known), known, [target])
    actions = np.array([*(policy.actions.get(state, RESET) for state in known), RESET])
    plan = evaluate(model, model.frequencies(), actions)
    return _finite(plan.time) if policy.patience is None else _restarting_time(plan, policy.patience)


def _restarting_time(plan: Plan, patience: int) -> float:
    """An attempt's expected cost, with the RESET after a failure, over its chance of success."""
    under_way: np.ndarray = np.zeros(len(plan.actions))
    under_way[0] = 1
    cost = success = 0.0
    for _ in range(patience):
        cost += under_way.sum()
        flow = plan.probabilities * under_way * (plan.actions != RESET)
        arrived = np.bincount(plan.successors.ravel(), flow.ravel(), len(plan.values))
        under_way, success = arrived[:-1], success + arrived[-1]
    return float((cost + under_way.sum()) / success) if success > 0 else math.inf


def _finite(time: float) -> float:
    return time if time < NEVER else math.inf
