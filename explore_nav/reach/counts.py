"""How often each action led from each state to each other. States are numbered from 0."""

import copy
from array import array
from collections.abc import Iterator, Sequence

import numpy as np


class Counts:
    """Kept in flat Python arrays: adding one is the inner loop of every method, and NumPy is slow at it."""

    def __init__(self, states: int, actions: int) -> None:
        self.actions = actions
        self.samples = array("d", [0]) * (states * actions)  # by pair = state * actions + action
        self._outcomes = array("q", [0]) * (states * actions)  # distinct next states, by pair
        self._entry_of: dict[tuple[int, int], int] = {}
        self._weights = array("d")
        self._layout = array("q")  # outcome, action, state and next state of each entry
        self._shares_layout = False

    def add_state(self) -> None:
        self._own_layout()
        self.samples.extend([0] * self.actions)
        self._outcomes.extend([0] * self.actions)

    def add(self, state: int, action: int, following: int, weight: float = 1.0) -> None:
        pair = state * self.actions + action
        self.samples[pair] += weight
        try:
            self._weights[self._entry_of[pair, following]] += weight
        except KeyError:
            self._own_layout()
            self._entry_of[pair, following] = len(self._weights)
            self._weights.append(weight)
            self._layout.extend((self._outcomes[pair], action, state, following))
            self._outcomes[pair] += 1

    def __iter__(self) -> Iterator[tuple[int, int, int, float]]:
        """(state, action, next state, count) of everything seen."""
        for (pair, following), entry in self._entry_of.items():
            yield pair // self.actions, pair % self.actions, following, self._weights[entry]

    def table(self, states: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Next states and their counts, both [outcome, action, position in `states`], padded with 0."""
        position = np.full(len(self.samples) // self.actions, -1)
        position[list(states)] = np.arange(len(states))
        layout = np.array(self._layout).reshape(-1, 4)
        wanted = position[layout[:, 2]] >= 0
        outcome, action, state, following = layout[wanted].T
        shape = (outcome.max(initial=0) + 1, self.actions, len(states))
        successors, weights = np.zeros(shape, np.intp), np.zeros(shape)
        successors[outcome, action, position[state]] = following
        weights[outcome, action, position[state]] = np.array(self._weights)[wanted]
        return successors, weights

    def copy(self) -> "Counts":
        """Thousands of copies are kept, and new outcomes are rare: so they share the layout until one."""
        self._shares_layout = True
        twin = copy.copy(self)
        twin.samples, twin._weights = self.samples[:], self._weights[:]
        return twin

    def _own_layout(self) -> None:
        if self._shares_layout:
            self._entry_of = dict(self._entry_of)
            self._outcomes, self._layout = self._outcomes[:], self._layout[:]
            self._shares_layout = False
