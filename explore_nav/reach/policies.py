"""The output of every method: a way to get from the start to one state."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Protocol

import numpy as np

from explore_nav.reach.problem import RESET, State

Pilot = Callable[[State], int]


class Policy(Protocol):
    def pilot(self, rng: np.random.Generator) -> Pilot:
        """For one trip from the start: a function to call with each state in turn, giving the action."""


@dataclass(frozen=True)
class TablePolicy:
    """One action per state, and RESET elsewhere or after `patience` steps away from a RESET."""

    actions: dict[State, int]
    patience: int | None = None

    def pilot(self, rng: np.random.Generator) -> Pilot:
        steps = count(1)

        def choose(state: State) -> int:
            nonlocal steps
            tired = self.patience is not None and next(steps) > self.patience
            action = RESET if tired else self.actions.get(state, RESET)
            if action == RESET:
                steps = count(1)
            return action

        return choose
