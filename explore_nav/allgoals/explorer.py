"""Explore any deterministic environment by Ring's rule (sections 3 and 4), then go anywhere in it."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

import numpy as np

from explore_nav.allgoals.graph import MAX_ACTION_SLOTS, NO_ACTION, check_cost
from explore_nav.allgoals.regions import RING_TRADEOFF, Tradeoff, region_weights
from explore_nav.allgoals.table import AllGoals

State = TypeVar("State", bound=Hashable)


class Explorer(Generic[State]):
    """Chooses actions until every one that can still be reached has been tried.

    Call choose(), take that action, and report the outcome to observe(); or let run() do so.

    Args:
        start: The state that the agent is in. A state is any hashable value.
        action_count: How many actions a state has, or a function of the state. They are numbered from 0.
        f: Ring's trade-off between distance and benefit.
        reversible: Learn which action undoes which, and leave each state last by the way back.
        rng: Shuffles each state's untried actions. Without it they are tried in numerical order.
        memory_budget_bytes: For D and A. Exploring reads few rows, and pays to update each one held.
    """

    def __init__(
        self,
        start: State,
        action_count: int | Callable[[State], int],
        *,
        f: Tradeoff = RING_TRADEOFF,
        reversible: bool = False,
        rng: np.random.Generator | None = None,
        memory_budget_bytes: int = 4_000_000,
    ) -> None:
        self.table = AllGoals(memory_budget_bytes)
        self.states: list[State] = []  # in order of discovery, which is how the table numbers them
        self._action_count, self._f, self._reversible, self._rng = action_count, f, reversible, rng
        self._numbers: dict[State, int] = {}
        self._action_counts: list[int] = []
        self._untried: dict[int, list[int]] = {}  # only for states that have some
        self._intrinsic: dict[int, float] = {}
        self._first_entered_by: list[int] = []
        self._undone_by: defaultdict[int, Counter[int]] = defaultdict(Counter)
        self._cheapest_cost = np.inf
        self._route: deque[int] = deque()  # actions to the goal that the agent is committed to
        self._here = self._discover(start, NO_ACTION)

    @property
    def state(self) -> State:
        return self.states[self._here]

    def choose(self) -> int | None:
        """The next action, or None when no untried action or intrinsic benefit is in reach."""
        if self._here in self._untried and not self._exploiting_pays():
            self._route.clear()
            return self._untried_action()
        if not self._route:
            # Choosing a region afresh at each step can loop for ever, so keep to one goal inside it.
            self._route.extend(self._route_into_heaviest_region())
        return self._route[0] if self._route else None

    def observe(self, action: int, state: State, cost: float = 1.0) -> None:
        """Record that the action was taken, and led to this state. It need not be the one chosen."""
        origin = self._here
        if not 0 <= action < self._action_counts[origin]:
            raise ValueError(f"state {self.state!r} has no action {action}")
        check_cost(cost)
        self._here = self._numbers[state] if state in self._numbers else self._discover(state, action)
        is_new = action in self._untried.get(origin, ())
        as_expected = not is_new and self.table.successors[origin, action] == self._here
        if self._route and self._route[0] == action and as_expected:
            self._route.popleft()
        else:
            self._route.clear()
        self.table.observe(origin, action, self._here, cost)
        self._cheapest_cost = min(self._cheapest_cost, cost)
        self._intrinsic.pop(self._here, None)
        if is_new:
            self._untried[origin].remove(action)
            if not self._untried[origin]:
                del self._untried[origin]
            if self._reversible and origin != self._here:
                self._learn_what_it_undoes(origin, action)

    def run(self, step: Callable[[State, int], tuple[State, float]], max_steps: int | None = None) -> int:
        """Explore with step(state, action) -> (next state, cost). Returns the number of steps taken."""
        steps = 0
        while (max_steps is None or steps < max_steps) and (action := self.choose()) is not None:
            self.observe(action, *step(self.state, action))
            steps += 1
        return steps

    def set_intrinsic_benefit(self, state: State, benefit: float) -> None:
        """Make a known state worth a visit (section 4.2), in units of one untried action.

        The benefit is collected when the agent next arrives there. Set it again for one that recurs.
        """
        if not 0 <= benefit < np.inf:
            raise ValueError(f"a benefit must be finite and not negative, not {benefit}")
        number = self._number(state)
        if benefit != self._intrinsic.pop(number, 0):
            self._route.clear()
        if benefit:
            self._intrinsic[number] = benefit

    def distance(self, source: State, target: State) -> float:
        """The cost of the cheapest known way between two known states; infinite if there is none."""
        return self.table.distance(self._number(source), self._number(target))

    def route(self, source: State, target: State) -> list[int] | None:
        """The actions on that way, or None if there is none."""
        if self.distance(source, target) == np.inf:
            return None
        return self.table.route(self._number(source), self._number(target))

    def _number(self, state: State) -> int:
        if state not in self._numbers:
            raise ValueError(f"state {state!r} has not been visited")
        return self._numbers[state]

    def _discover(self, state: State, entered_by: int) -> int:
        count = self._action_count(state) if callable(self._action_count) else self._action_count
        if not 0 <= count <= MAX_ACTION_SLOTS:
            raise ValueError(f"a state must have from 0 to {MAX_ACTION_SLOTS} actions, not {count}")
        number = self._numbers[state] = self.table.add_states(1)[0]
        self.states.append(state)
        self._action_counts.append(count)
        self._first_entered_by.append(entered_by)
        if count:
            order = np.arange(count) if self._rng is None else self._rng.permutation(count)
            self._untried[number] = order.tolist()
        return number

    def _untried_action(self) -> int:
        """With the way back kept for last this is Tarry's traversal, which never repeats an action."""
        untried = self._untried[self._here]
        evidence = self._undone_by[self._first_entered_by[self._here]]
        return min(untried, key=lambda action: evidence[action])

    def _learn_what_it_undoes(self, origin: int, action: int) -> None:
        for way_back in np.flatnonzero(self.table.successors[self._here] == origin).tolist():
            self._undone_by[action][way_back] += 1
            self._undone_by[way_back][action] += 1

    def _exploiting_pays(self) -> bool:
        """Whether intrinsic benefit elsewhere outweighs the untried actions here.

        f is undefined at distance 0, so those count as one cheapest step away.
        """
        if not self._intrinsic:
            return False
        _, actions, distances, benefit = self._in_reach(self._intrinsic)
        staying = self._f(np.array([self._cheapest_cost]), np.array([float(len(self._untried[self._here]))]))
        return bool(len(actions) and region_weights(actions, distances, benefit, self._f).max() > staying[0])

    def _route_into_heaviest_region(self) -> list[int]:
        benefit_of = {state: float(len(actions)) for state, actions in self._untried.items()}
        for state, intrinsic in self._intrinsic.items():
            benefit_of[state] = benefit_of.get(state, 0) + intrinsic
        states, actions, distances, benefit = self._in_reach(benefit_of)
        if not len(states):
            return []
        weights = region_weights(actions, distances, benefit, self._f)[actions]
        # The best state of the heaviest region. Ranking states, not actions, cannot pick an empty region.
        goal = states[np.lexsort((self._f(distances, benefit), weights))[-1]]
        return self.table.route(self._here, goal)

    def _in_reach(
        self, benefit_of: dict[int, float]
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The numbers, A, D and E of those of these states that the agent knows a way to."""
        states = np.fromiter(benefit_of, np.intp)
        benefit = np.fromiter(benefit_of.values(), np.float64)
        actions = self.table.first_actions(self._here)[states]
        known = actions != NO_ACTION
        return states[known], actions[known], self.table.distances(self._here)[states[known]], benefit[known]
