"""The one-step model: where each action leads from each state, and what it costs."""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

NO_ACTION = -1
NO_STATE = -1
MAX_ACTION_SLOTS = 32_767  # first actions are stored in 16 bits
# The same costs summed in another order differ by rounding. Closer than this ratio is a tie.
TIE_RATIO = 1 + 1e-12


class ActionGraph:
    """A directed graph with the same number of action slots in every state.

    The slots double as a CSR matrix, so a search starts without building anything.
    """

    def __init__(self) -> None:
        self.state_count = 0
        self._successors = np.empty((0, 0), np.int32)
        self._costs = np.empty((0, 0), np.float64)
        # SciPy needs a valid column in every slot, so here an absent edge is a self loop of infinite cost.
        self._columns = np.empty((0, 0), np.int32)

    @property
    def capacity(self) -> int:
        return self._successors.shape[0]

    @property
    def action_slots(self) -> int:
        return self._successors.shape[1]

    @property
    def successors(self) -> np.ndarray:
        return _read_only(self._successors[: self.state_count])

    @property
    def costs(self) -> np.ndarray:
        return _read_only(self._costs[: self.state_count])

    @property
    def nbytes(self) -> int:
        return self._successors.nbytes + self._costs.nbytes + self._columns.nbytes

    def resize(self, capacity: int, action_slots: int) -> None:
        """Make room for more states or more actions."""
        if action_slots > MAX_ACTION_SLOTS:
            raise ValueError(f"a state can have at most {MAX_ACTION_SLOTS} actions, not {action_slots}")
        successors = np.full((capacity, action_slots), NO_STATE, np.int32)
        costs = np.full((capacity, action_slots), np.inf)
        columns = np.repeat(np.arange(capacity, dtype=np.int32)[:, None], action_slots, axis=1)
        old = np.s_[: self.capacity, : self.action_slots]
        successors[old], costs[old], columns[old] = self._successors, self._costs, self._columns
        self._successors, self._costs, self._columns = successors, costs, columns

    def edge(self, state: int, action: int) -> tuple[int, float]:
        """The successor and the cost; NO_STATE and infinity if there is no such edge."""
        if action >= self.action_slots:
            return NO_STATE, np.inf
        return int(self._successors[state, action]), float(self._costs[state, action])

    def set_edges(
        self,
        states: np.ndarray | int,
        actions: np.ndarray | int,
        successors: np.ndarray | int,
        costs: np.ndarray | float,
    ) -> None:
        self._successors[states, actions] = successors
        self._costs[states, actions] = costs
        self._columns[states, actions] = np.where(successors == NO_STATE, states, successors)

    def search(self, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Distances and predecessors (negative where there is none), each (len(sources), state_count)."""
        count = self.state_count
        if (self._successors[sources] == NO_STATE).all():  # true of every newly found state
            distances = np.full((len(sources), count), np.inf)
            distances[np.arange(len(sources)), sources] = 0
            return distances, np.full(distances.shape, NO_STATE, np.int32)
        row_starts = np.arange(count + 1, dtype=np.int32) * np.int32(self.action_slots)
        # Built from raw arrays, the matrix keeps parallel edges apart; other routes into CSR add them up.
        matrix = csr_matrix(
            (self._costs[:count].ravel(), self._columns[:count].ravel(), row_starts), shape=(count, count)
        )
        return dijkstra(matrix, indices=sources, return_predecessors=True)

    def first_actions(self, source: int, predecessors: np.ndarray) -> np.ndarray:
        """The action that starts the way to each state, in a tree of shortest paths from the source."""
        states = np.arange(self.state_count)
        ancestors = np.where((predecessors < 0) | (predecessors == source), states, predecessors)
        while True:  # each round doubles the jump, and the source's children point at themselves
            further = ancestors[ancestors]
            if np.array_equal(further, ancestors):
                break
            ancestors = further
        action_into = np.full(self.state_count, NO_ACTION, np.int16)
        for action in np.argsort(self._costs[source], kind="stable")[::-1]:  # the cheapest is written last
            successor = self._columns[source, action]
            if predecessors[successor] == source:
                action_into[successor] = action
        return action_into[ancestors]


def check_state(state: int, state_count: int) -> None:
    if not 0 <= state < state_count:
        raise ValueError(f"there is no state {state}: the graph has {state_count} states")


def check_edge(state: int, action: int, successor: int, cost: float, state_count: int) -> None:
    check_state(state, state_count)
    check_state(successor, state_count)
    check_action(action)
    check_cost(cost)


def check_action(action: int) -> None:
    if not 0 <= action < MAX_ACTION_SLOTS:
        raise ValueError(f"an action must be from 0 to {MAX_ACTION_SLOTS - 1}, not {action}")


def check_cost(cost: float) -> None:
    if not 0 < cost < np.inf:
        raise ValueError(f"a cost must be positive and finite, not {cost}")


def _read_only(view: np.ndarray) -> np.ndarray:
    view.flags.writeable = False
    return view
