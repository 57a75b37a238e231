"""The planner and the oracle, against closed forms, brute force and simulation."""

import itertools
import math

import numpy as np
import pytest

from explore_nav.reach.environments import BUILT_IN, door, lock, random_mdp
from explore_nav.reach.mdp import Mdp, Simulator
from explore_nav.reach.method import Result
from explore_nav.reach.oracle import exact_time, judge, least_time, navigation_time, reachable_set
from explore_nav.reach.policies import TablePolicy
from explore_nav.reach.problem import RESET, Problem
from explore_nav.reach.slippery_grid import slippery_grid


def dense(mdp):
    transitions = np.zeros((mdp.states, mdp.actions, mdp.states))
    states, actions, _ = np.indices(mdp.successors.shape)
    np.add.at(transitions, (states, actions, mdp.successors), mdp.probabilities)
    return transitions


def value_iteration(mdp, known, target, sweeps):
    transitions, values = dense(mdp), np.zeros(mdp.states)
    inside = np.isin(np.arange(mdp.states), known)
    for _ in range(sweeps):
        moving = np.where(inside, (transitions @ values).min(axis=1), np.inf)
        values = 1 + np.minimum(moving, values[mdp.start])
        values[target] = 0
    return values[mdp.start]


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("chain", (6, 6)), ("lock", (4, 4)), ("tree", (7, 7)), ("door", (4, 6)), ("grid5", (22, 24))],
)
def test_built_in_reachable_sets(name, sizes):
    mdp, problem = BUILT_IN[name].build(0), BUILT_IN[name].problem
    assert (len(reachable_set(mdp, problem.radius)), len(reachable_set(mdp, problem.bound))) == sizes


def test_closed_forms():
    assert least_time(door(), [0, 1, 2], 3) == pytest.approx(1 + 8 + 1)
    assert least_time(lock(), [3], 2) == pytest.approx(2 / (6 / 11) - 1)
    assert least_time(door(), [0, 1], 3) == math.inf


def test_a_state_at_exactly_the_radius_is_reachable():
    assert reachable_set(door(), 10) == {0, 1, 2, 3}
    assert reachable_set(door(), 9.999) == {0, 1, 2}


def test_a_near_state_behind_unreachable_ones_is_not_incrementally_reachable():
    transitions = np.zeros((8, 1, 8))
    transitions[0, 0, 1:7] = 1 / 6
    transitions[1:, 0, 7] = 1  # two steps from the start, but only by way of states that take eleven
    assert reachable_set(Mdp.from_dense(transitions), 3) == {0}


@pytest.mark.parametrize("seed", range(5))
def test_least_time_matches_value_iteration(seed):
    mdp = random_mdp(seed)
    known = sorted(reachable_set(mdp, 6))
    for target in known[1:5]:
        assert least_time(mdp, known, target) == pytest.approx(value_iteration(mdp, known, target, 600))


def test_sparse_solver_matches_value_iteration():
    mdp = slippery_grid(np.ones((12, 12), bool)).mdp
    known = list(range(143))
    assert least_time(mdp, known, 143) == pytest.approx(value_iteration(mdp, known, 143, 300))


def test_least_time_is_the_best_of_all_policies():
    known = [3, 2, 4]
    tables = [dict(zip(known, each, strict=True)) for each in itertools.product((0, 1, RESET), repeat=3)]
    best = min(exact_time(lock(), TablePolicy(table), 1) for table in tables)
    assert least_time(lock(), known, 1) == pytest.approx(best)


class Opaque:
    """Hides that a policy is a table, so that the oracle has to simulate it."""

    def __init__(self, policy):
        self.pilot = policy.pilot


@pytest.mark.parametrize("patience", [None, 4])
@pytest.mark.parametrize(("mdp", "table", "target"), [(door(), {0: 0, 1: 0}, 2), (lock(), {3: 0, 2: 0}, 1)])
def test_exact_time_matches_simulation(mdp, table, target, patience):
    policy = TablePolicy(table, patience)
    exact = exact_time(mdp, policy, target)
    simulated = navigation_time(mdp, Opaque(policy), target, exact, np.random.default_rng(0))
    assert simulated == pytest.approx(exact, rel=0.04)


def test_judge_names_each_broken_guarantee():
    forward = TablePolicy(dict.fromkeys(range(8), 0))
    policies = {0: forward, 1: TablePolicy({0: 1}), 2: forward, 6: forward}
    result = Result(dict.fromkeys(policies, 0.0), policies, 0, True)
    verdict = judge(door(), Problem(10.2), result, np.random.default_rng(0))
    assert verdict == ([3], [1, 6], [6])
    assert not verdict.correct


def test_simulator_draws_the_stated_probabilities():
    simulator = Simulator(lock(), np.random.default_rng(0))
    ends = [(simulator.reset(), simulator.step(0))[1] for _ in range(10_000)]
    assert np.bincount(ends) / len(ends) == pytest.approx([2 / 11, 3 / 11, 6 / 11], abs=0.015)


def test_slippery_grid_is_blocked_by_a_thin_wall_and_passes_its_door():
    free = np.ones((9, 9), bool)
    free[:6, 3] = False
    mdp, cells = slippery_grid(free, (1, 1), stride=3)
    state = {tuple(cell): number for number, cell in enumerate(cells.tolist())}
    transitions = dense(mdp)
    assert mdp.start == state[1, 1]
    assert transitions[state[4, 1], 0, [state[4, 1], state[1, 1], state[7, 1]]].tolist() == [0.8, 0.1, 0.1]
    assert transitions[state[7, 1], 0, state[7, 4]] == 0.8
