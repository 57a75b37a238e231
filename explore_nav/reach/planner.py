"""Least expected steps to a goal, for policies that RESET outside a set of known states.

Every method, learner and the oracle plan here. Tables are [outcome, action, row]: NumPy sums
fastest over the first axis. Row i is known[i], so row 0 is the start.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from explore_nav.reach.problem import RESET

# Every model has two spare outcomes, of weight 0, on which pessimism and optimism put their mass.
TO_OUTSIDE, TO_GOAL = -2, -1
NEVER = 1e9  # expected steps above this mean that the goal is not reached

_CERTAIN = 1e15  # RESET's weight: as if sampled so often that no estimate doubts it
_SURVIVAL = 1 - 1e-12  # keeps the equations of a policy that never arrives solvable
_DENSE_ROWS = 99  # larger dense solves are slower than sparse ones, and BLAS starts threads for them
_TILTED_ROUNDS = 20

# Turns the value of each outcome into the probabilities to plan with.
Tilt = Callable[[np.ndarray], np.ndarray]


class Model(NamedTuple):
    """The induced MDP: a row per known state, then one for all outside. RESET is the last action."""

    successors: np.ndarray  # rows; one past the last is the goal
    weights: np.ndarray  # counts or probabilities
    costs: np.ndarray  # [action, row]

    @property
    def outside(self) -> int:
        return self.costs.shape[1] - 1

    @property
    def samples(self) -> np.ndarray:
        return self.weights.sum(axis=0)

    def frequencies(self, spare: int = TO_OUTSIDE, extra: float = 0.0) -> np.ndarray:
        """Probabilities after `extra` more samples of a spare outcome. Untried pairs lead there."""
        weights = self.weights.copy()
        weights[spare] = extra or self.samples == 0
        return weights / weights.sum(axis=0)


class Plan(NamedTuple):
    """A policy and the Markov chain that it makes of a model."""

    actions: np.ndarray  # [row]
    values: np.ndarray  # expected steps from each row, then 0 for the goal
    successors: np.ndarray  # [outcome, row]
    probabilities: np.ndarray

    @property
    def time(self) -> float:
        """Expected steps from the start."""
        return float(self.values[0])

    def visits(self) -> np.ndarray:
        """Expected visits to each row on the way from the start to the goal."""
        start = np.zeros(len(self.actions))
        start[0] = 1
        return _solve_chain(self.successors, self.probabilities, start, transposed=True)


def induce(
    successors: np.ndarray,
    weights: np.ndarray,
    known: Sequence[int],
    goals: Sequence[int],
    reset_cost: float = 1.0,
) -> Model:
    """Build the model from the known states' tables. A known goal's value is its time to come back."""
    outcomes, actions, outside = successors.shape
    row_of = np.full(max(successors.max(), *known, *goals) + 1, outside)
    row_of[list(known)] = np.arange(outside)
    row_of[list(goals)] = outside + 1

    shape = (outcomes + 2, actions + 1, outside + 1)
    rows = np.full(shape, row_of[known[0]])
    rows[:outcomes, :actions, :outside] = row_of[successors]
    rows[TO_OUTSIDE], rows[TO_GOAL] = outside, outside + 1
    padded = np.zeros(shape)
    padded[0] = _CERTAIN
    padded[:outcomes, :actions, :outside] = weights
    costs = np.full(shape[1:], float(reset_cost))
    costs[:actions, :outside] = 1
    return Model(rows, padded, costs)


def solve(model: Model, probabilities: np.ndarray | Tilt, guess: np.ndarray | None = None) -> Plan:
    """Policy iteration. `guess`, the values of a similar plan with as many rows, only saves time."""
    rows = model.outside + 1
    values = np.zeros(rows + 1) if guess is None else guess.copy()
    # A tilt moves with the values, so it only comes near its fixed point.
    tolerance, rounds = (1e-3, _TILTED_ROUNDS) if callable(probabilities) else (1e-9, 100 + rows)
    plan = None
    for _ in range(rounds):
        ahead = values[model.successors]
        current = probabilities(ahead) if callable(probabilities) else probabilities
        action_values = _back_up(model, current, ahead)
        best = action_values.min(axis=0)
        if plan is not None and np.abs(best - values[:-1]).max() <= tolerance + 1e-13 * best.max():
            break
        # A sweep is far cheaper than a solve, and carries news of the goal one step further.
        lost = (plan is None and guess is None) or best[0] > NEVER
        for _ in range(min(rows, 12) if lost else 1):
            values[:-1] = action_values.min(axis=0)
            action_values = _back_up(model, current, values[model.successors])
        actions = action_values.argmin(axis=0)
        actions[actions == len(action_values) - 1] = RESET
        plan = evaluate(model, current, actions)
        values = plan.values.copy()
    assert plan is not None
    return plan


def evaluate(model: Model, probabilities: np.ndarray, actions: np.ndarray) -> Plan:
    """The exact expected steps of one action per row."""
    rows = np.arange(len(actions))
    successors, chosen = model.successors[:, actions, rows], probabilities[:, actions, rows]
    values = np.zeros(len(actions) + 1)
    values[:-1] = _solve_chain(successors, chosen, model.costs[actions, rows])
    return Plan(actions, values, successors, chosen)


def _back_up(model: Model, probabilities: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    return model.costs + _SURVIVAL * (probabilities * ahead).sum(axis=0)


def _solve_chain(
    successors: np.ndarray, probabilities: np.ndarray, right: np.ndarray, transposed: bool = False
) -> np.ndarray:
    """Solve (I - P) x = right, where P is the chain without its goal."""
    size = len(right)
    rows = np.arange(size)
    entries = -_SURVIVAL * probabilities
    if size <= _DENSE_ROWS:
        flat = np.bincount((rows * (size + 1) + successors).ravel(), entries.ravel(), size * (size + 1))
        flat[:: size + 2] += 1
        matrix = flat.reshape(size, size + 1)[:, :size]
        return np.linalg.solve(matrix.T if transposed else matrix, right)
    kept = (successors < size) & (probabilities > 0)
    places = np.concatenate((rows, kept.nonzero()[1])), np.concatenate((rows, successors[kept]))
    system = sparse.csc_matrix((np.concatenate((np.ones(size), entries[kept])), places), (size, size))
    return splu(system).solve(right, "T" if transposed else "N")
