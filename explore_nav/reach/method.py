"""What all methods share: they are driven move by move, count what they see and grow a known set."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from explore_nav.reach.counts import Counts
from explore_nav.reach.planner import Model, Plan, induce
from explore_nav.reach.policies import Policy, TablePolicy
from explore_nav.reach.problem import MAX_ACTIONS, RESET, Problem, State, check_range

THINKING = -2  # not a move: a chance for the caller to do other work
MAX_COUNT = 10**12

Transitions = Mapping[tuple[State, int, State], float]


@dataclass(frozen=True)
class Result:
    expected_steps: dict[State, float]  # the method's own estimate for each known state
    policies: dict[State, Policy]
    steps: int  # RESETs included
    complete: bool  # if not, states may be missing

    @property
    def known(self) -> list[State]:
        return list(self.expected_steps)


class Method(ABC):
    """Subclasses write `_explore`, and see states as numbers in order of first sight; the start is 0."""

    def __init__(self, start: State, actions: int, problem: Problem) -> None:
        check_range("actions", actions, 1, MAX_ACTIONS, whole=True)
        self.problem = problem
        self.actions = actions
        self.steps = 0
        self.complete = False
        self._names: list[State] = []
        self._numbers: dict[State, int] = {}
        self._counts = Counts(0, actions)
        self._state = self._number(start)
        self._times = {0: 0.0}  # its keys are the known set K, in order of acceptance
        self._policies: dict[int, Policy] = {0: TablePolicy({})}

    def moves(self, at: State | None = None, *, pauses: bool = False) -> Generator[int, State, None]:
        """Yield an action or RESET, and be sent the state it led to, until the answer is complete.

        `at` is where the agent stands, if it has been moved. With `pauses`, THINKING is also yielded
        between computations, and what is sent back for it is ignored.
        """
        if at is not None:
            self._state = self._number(at)
        self.complete = False
        numbers, count = self._numbers, self._counts.add
        for action in self._explore():
            if action == THINKING:
                if pauses:
                    yield THINKING
                continue
            name = yield action
            try:
                following = numbers[name]
            except (KeyError, TypeError):
                following = self._number(name)
            if action != RESET:
                count(self._state, action, following)
            elif following != 0:
                raise ValueError(f"RESET must lead to the start {self._names[0]!r}, but led to {name!r}")
            self._state = following
            self.steps += 1
        self.complete = True

    def result(self) -> Result:
        """The answer so far. It plans nothing, so it can be read at any time."""
        return Result(
            {self._names[state]: time for state, time in self._times.items()},
            {self._names[state]: policy for state, policy in self._policies.items()},
            self.steps,
            self.complete,
        )

    def counts(self) -> dict[tuple[State, int, State], float]:
        """How often each (state, action, next state) was seen, prior counts included."""
        names = self._names
        return {(names[state], action, names[to]): count for state, action, to, count in self._counts}

    @abstractmethod
    def _explore(self) -> Iterator[int]:
        """Yield actions. After each, `_state` is where it led."""

    def _number(self, name: State) -> int:
        try:
            number = self._numbers.setdefault(name, len(self._names))
        except TypeError:
            raise ValueError(f"states must be hashable, and a {type(name).__name__} is not") from None
        if number == len(self._names):
            self._names.append(name)
            self._counts.add_state()
        return number

    def _add_counts(self, counts: Transitions) -> None:
        for key, weight in counts.items():
            state, action, following = key
            check_range(f"the action of {key}", action, 0, self.actions - 1, whole=True)
            check_range(f"the count of {key}", weight, 0, MAX_COUNT)
            if weight > 0:
                self._counts.add(self._number(state), int(action), self._number(following), float(weight))

    @property
    def _known(self) -> list[int]:
        return list(self._times)

    def _model(self, goals: Sequence[int]) -> Model:
        known = self._known
        return induce(*self._counts.table(known), known, goals)

    def _candidates(self, least_probability: float = 0.0) -> list[int]:
        """Unknown states that some known pair led to at least that often, oldest first."""
        successors, weights = self._counts.table(self._known)
        seen = successors[(weights > 0) & (weights >= least_probability * weights.sum(axis=0))]
        return [state for state in np.unique(seen).tolist() if state not in self._times]

    def _actions_of(self, plan: Plan) -> dict[int, int]:
        return dict(zip(self._times, plan.actions.tolist(), strict=False))  # drops the outside row

    def _accept_plan(self, target: int, plan: Plan, time: float, patience: int | None = None) -> None:
        actions = {self._names[state]: action for state, action in self._actions_of(plan).items()}
        self._accept(target, TablePolicy(actions, patience), time)

    def _accept(self, target: int, policy: Policy, time: float) -> None:
        self._times[target] = time
        self._policies[target] = policy

    def _attempt(self, actions: dict[int, int], target: int, patience: int) -> Iterator[int]:
        """Go to the start and follow `actions`, until the target, a call for RESET or `patience` steps."""
        if self._state != 0:
            yield RESET
        for _ in range(patience):
            action = actions.get(self._state, RESET)
            if action == RESET:
                return
            yield action
            if self._state == target:
                return

    def _discovery_samples(self) -> int:
        """The papers' samples of each action in a newly known state: no exit of probability 1/L hides."""
        radius = self.problem.radius
        events = 8 * (self.actions + 1) * radius * len(self._times) ** 2
        return math.ceil(radius * math.log(events / self.problem.delta))
