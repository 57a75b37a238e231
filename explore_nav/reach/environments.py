"""The built-in MDPs, each with the problem that it is usually posed with."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from explore_nav.reach.mdp import Mdp
from explore_nav.reach.problem import Problem
from explore_nav.reach.slippery_grid import slippery_grid

GRID_SIDES = {"grid5": 5, "grid10": 10}


def chain() -> Mdp:
    """DisCo's confusing chain: states 0 to 5, with a chancy short cut to 5 and six decoys."""
    transitions = np.zeros((12, 2, 12))
    for state in range(5):
        transitions[state, 0, state + 1] = 1
    for state in range(1, 5):
        transitions[state, 1, [5, state]] = 1 / 3, 2 / 3
    transitions[0, 1, 6:] = 1 / 6
    transitions[6:, :, 5] = 1
    transitions[5, :, 0] = 1
    return Mdp.from_dense(transitions)


def lock() -> Mdp:
    """DisCo's combination lock: right is sure, and left falls back by a random distance."""
    transitions = np.zeros((6, 2, 6))
    transitions[0, 0, 0] = 1
    for state in range(6):
        weights = 1 / (state - np.arange(state))
        transitions[state, 0, :state] = weights / weights.sum()
        transitions[state, 1, min(state + 1, 5)] = 1
    return Mdp.from_dense(transitions, start=3)


def tree() -> Mdp:
    """META-EXPLORE's ternary tree, four levels deep. No action aims at a middle child."""
    inner, states = 40, 121
    transitions = np.zeros((states, 2, states))
    for state in range(inner):
        transitions[state, :, 3 * state + 1 : 3 * state + 4] = (0.9, 0.05, 0.05), (0.05, 0.05, 0.9)
    for leaf in range(inner, states):
        transitions[leaf, :, leaf] = 1
    return Mdp.from_dense(transitions)


def door() -> Mdp:
    """A corridor of eight states, whose second door opens on one try in eight."""
    transitions = np.zeros((8, 2, 8))
    for state in range(8):
        transitions[state, 0, min(state + 1, 7)] = 1
        transitions[state, 1, max(state - 1, 0)] = 1
    transitions[1, 0, [1, 2]] = 7 / 8, 1 / 8
    return Mdp.from_dense(transitions)


def open_grid(name: str) -> Mdp:
    return slippery_grid(np.ones((GRID_SIDES[name],) * 2, bool)).mdp


def random_mdp(seed: int) -> Mdp:
    """10 to 30 states and 2 to 4 actions. Each pair has 1 to 4 outcomes with uneven probabilities."""
    rng = np.random.default_rng(seed)
    states, actions = rng.integers(10, 31), rng.integers(2, 5)
    transitions = np.zeros((states, actions, states))
    for state, action in np.ndindex(states, actions):
        outcomes = rng.choice(states, rng.integers(1, 5), replace=False)
        transitions[state, action, outcomes] = rng.dirichlet(np.full(len(outcomes), 0.7))
    return Mdp.from_dense(transitions)


class BuiltIn(NamedTuple):
    build: Callable[[int], Mdp]  # from a run's seed
    problem: Problem


def _fixed(mdp: Mdp, problem: Problem) -> BuiltIn:
    return BuiltIn(lambda seed: mdp, problem)


BUILT_IN = {
    "chain": _fixed(chain(), Problem(4.5)),
    "lock": _fixed(lock(), Problem(2.7, 0.2 / 2.7)),
    "tree": _fixed(tree(), Problem(3)),
    "door": _fixed(door(), Problem(10.2)),
    "grid5": _fixed(open_grid("grid5"), Problem(8)),
    "grid10": _fixed(open_grid("grid10"), Problem(16)),
    "random": BuiltIn(random_mdp, Problem(6)),
}
