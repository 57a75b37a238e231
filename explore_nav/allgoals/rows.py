"""The rows of D and A that are in memory. All of them are exact: a stale row is dropped."""

import numpy as np

from explore_nav.allgoals.graph import NO_ACTION, NO_STATE, TIE_RATIO

BYTES_PER_PAIR = 8 + 4 + 2  # distance, predecessor, first action
NOT_HELD = -1


class HeldRows:
    """A fixed number of places, each for one source state's row. The least recently used gives way.

    Beside D and A a row has each state's predecessor, so that a whole path can be read from it.
    """

    def __init__(self, places: int, state_capacity: int) -> None:
        # Not filled, so the system lends no memory for places that are never used.
        self.distances = np.empty((places, state_capacity), np.float64)
        self.predecessors = np.empty((places, state_capacity), np.int32)
        self.first_actions = np.empty((places, state_capacity), np.int16)
        self.has_first_actions = np.zeros(places, bool)
        self.place_of = np.full(state_capacity, NOT_HELD, np.int32)
        self._source_at = np.full(places, NO_STATE, np.int32)
        self._last_use = np.zeros(places, np.int64)  # 0 for a free place
        self._clock = 0

    @staticmethod
    def places_within(budget_bytes: int, state_capacity: int) -> int:
        """How many rows fit. Never under two, which is what an update needs."""
        bytes_per_place = BYTES_PER_PAIR * state_capacity + 1 + 4 + 8
        return max(2, min(state_capacity, (budget_bytes - 4 * state_capacity) // bytes_per_place))

    @property
    def nbytes(self) -> int:
        return sum(value.nbytes for value in vars(self).values() if isinstance(value, np.ndarray))

    def places_in_use(self) -> np.ndarray:
        return np.flatnonzero(self._last_use)

    def most_recent_first(self) -> np.ndarray:
        places = self.places_in_use()
        return places[np.argsort(-self._last_use[places])]

    def resized(self, places: int, state_capacity: int) -> "HeldRows":
        """A wider copy, with as many of the most recently used rows as fit."""
        rows = HeldRows(places, state_capacity)
        for old in self.most_recent_first()[:places][::-1]:
            place = rows.store(int(self._source_at[old]), self.distances[old], self.predecessors[old])
            if self.has_first_actions[old]:
                rows.store_first_actions(place, self.first_actions[old])
        return rows

    def touch(self, place: int) -> None:
        self._clock += 1
        self._last_use[place] = self._clock

    def store(self, source: int, distances: np.ndarray, predecessors: np.ndarray) -> int:
        place = int(self._last_use.argmin())
        if self._last_use[place]:
            self.place_of[self._source_at[place]] = NOT_HELD
        # Padded as unreachable, the row stays right when states are added.
        _fill(self.distances[place], distances, np.inf)
        _fill(self.predecessors[place], predecessors, NO_STATE)
        self.has_first_actions[place] = False
        self.place_of[source], self._source_at[place] = place, source
        self.touch(place)
        return place

    def store_first_actions(self, place: int, first_actions: np.ndarray) -> None:
        _fill(self.first_actions[place], first_actions, NO_ACTION)
        self.has_first_actions[place] = True

    def drop(self, places: np.ndarray) -> None:
        self.place_of[self._source_at[places]] = NOT_HELD
        self._last_use[places] = 0

    def improved_by(self, state: int, successor: int, cost: float) -> np.ndarray:
        """Ring's FROM set: the places whose way to the successor this edge shortens."""
        places = self.places_in_use()
        through_edge = self.distances[places, state] + cost
        return places[through_edge * TIE_RATIO < self.distances[places, successor]]

    def drop_touched(
        self, places: np.ndarray, states: np.ndarray, successors: np.ndarray, costs: np.ndarray
    ) -> None:
        """Drop those of these rows for which one of these edges is as good as the best way to its end."""
        through_edge = self.distances[places[:, None], states] + costs
        best = self.distances[places[:, None], successors]
        # Strict, so that an edge out of reach (both infinite) touches nothing.
        self.drop(places[(through_edge < best * TIE_RATIO**2).any(axis=1)])

    def shorten(self, improved: np.ndarray, state: int, action: int, successor: int, cost: float) -> None:
        """Ring's Figure 1 for the FROM places. The successor's row must be held."""
        onward_place = self.place_of[successor]
        onward = cost + self.distances[onward_place]
        own_place = self.place_of[state]
        # Ring's TO set. Without the state's own row, every state past the edge is a candidate.
        before = np.inf if own_place == NOT_HELD else self.distances[own_place]
        targets = np.flatnonzero(onward * TIE_RATIO < before)

        through_edge = self.distances[improved, state][:, None] + onward[targets]
        rows, columns = np.nonzero(through_edge * TIE_RATIO < self.distances[improved[:, None], targets])
        actions = np.where(improved == own_place, action, self.first_actions[improved, state])
        predecessors = np.where(targets == successor, state, self.predecessors[onward_place, targets])
        pairs = improved[rows], targets[columns]
        self.distances[pairs] = through_edge[rows, columns]
        self.first_actions[pairs] = actions[rows]
        self.predecessors[pairs] = predecessors[columns]


def _fill(row: np.ndarray, values: np.ndarray, padding: float) -> None:
    row[: len(values)] = values
    row[len(values) :] = padding
