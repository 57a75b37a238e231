"""What is asked, and of what kind of world."""

from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Protocol

State = Hashable

RESET = -1  # the action that leads to the start from anywhere; the others count from 0
MAX_ACTIONS = 256
MAX_RADIUS = 1000


class Environment(Protocol):
    """Any world with hashable states. They need not be known ahead."""

    def reset(self) -> State:
        """Go to the start, which is always the same state, and return it."""

    def step(self, action: int) -> State:
        """Take an action and return the state it led to."""


@dataclass(frozen=True)
class Problem:
    """Find all states within `radius` expected steps, and a policy for each that keeps to `bound`."""

    radius: float  # L
    epsilon: float = 0.2
    delta: float = 0.1  # the accepted chance of a wrong answer

    def __post_init__(self) -> None:
        check_range("radius", self.radius, 1, MAX_RADIUS)
        check_range("epsilon", self.epsilon, 0.001, 10)
        check_range("delta", self.delta, 1e-9, 0.5)

    @property
    def bound(self) -> float:
        return (1 + self.epsilon) * self.radius


def check_range(name: str, value: object, low: float, high: float, *, whole: bool = False) -> None:
    """Raise a ValueError that names the parameter unless low <= value <= high."""
    if not (isinstance(value, Integral if whole else Real) and low <= value <= high):  # type: ignore[operator]
        kind = "a whole number" if whole else "a number"
        raise ValueError(f"{name} must be {kind} from {low:,} to {high:,}, not {value}")
