"""D and A in compressed form (Ring's section 6), now known as hub labels.

Each state stores its way to a few hubs and its way from a few hubs. The hubs are chosen so that any two
states share one that lies on a cheapest way between them.
"""

import sys
from array import array
from bisect import bisect_left

import numpy as np

from explore_nav.allgoals.graph import NO_ACTION, check_state

MAX_LABELLED_STATES = 65_536  # hubs are stored in 16 bits


class Label:
    """One state's ways to, or from, its hubs. Hubs are numbered, and sorted, in order of choice."""

    __slots__ = ("actions", "distances", "hubs")

    def __init__(self) -> None:
        self.hubs, self.distances, self.actions = array("H"), array("d"), array("h")

    @property
    def nbytes(self) -> int:
        return sum(map(sys.getsizeof, (self, self.hubs, self.distances, self.actions)))

    def find(self, hub: int) -> tuple[float, int] | None:
        """The distance and the first action, if this is one of the state's hubs."""
        index = bisect_left(self.hubs, hub)
        if index < len(self.hubs) and self.hubs[index] == hub:
            return self.distances[index], self.actions[index]
        return None

    def put(self, hub: int, distance: float, action: int) -> bool:
        """Store a way, and say whether the hub is new to this label."""
        index = bisect_left(self.hubs, hub)
        if index < len(self.hubs) and self.hubs[index] == hub:
            self.distances[index], self.actions[index] = distance, action
            return False
        self.hubs.insert(index, hub)
        self.distances.insert(index, distance)
        self.actions.insert(index, action)
        return True


class Labels:
    """Answers as AllGoals does, though of two equally cheap first actions it may name the other."""

    def __init__(self, state_count: int = 0) -> None:
        self.to_hubs: list[Label] = []  # Ring's D'[x][V] and A'[x][V]
        self.from_hubs: list[Label] = []  # D'[V][y] and A'[V][y]
        self._add_empty_labels(state_count)

    @property
    def state_count(self) -> int:
        return len(self.to_hubs)

    @property
    def entry_count(self) -> int:
        return sum(len(label.hubs) for label in self.to_hubs + self.from_hubs)

    @property
    def nbytes(self) -> int:
        """Memory for the labels, Python's overhead included."""
        return sum(
            sys.getsizeof(side) + sum(label.nbytes for label in side)
            for side in (self.to_hubs, self.from_hubs)
        )

    def distance(self, source: int, target: int) -> float:
        return self.look_up(source, target)[0]

    def first_action(self, source: int, target: int) -> int:
        return self.look_up(source, target)[1]

    def look_up(self, source: int, target: int) -> tuple[float, int]:
        """The distance and the first action together."""
        check_state(source, self.state_count)
        check_state(target, self.state_count)
        if source == target:
            return 0.0, NO_ACTION
        leaving, arriving = self.to_hubs[source], self.from_hubs[target]
        index_of = {hub: index for index, hub in enumerate(arriving.hubs)}
        best_distance, best_action = np.inf, NO_ACTION
        for hub, distance, action in zip(leaving.hubs, leaving.distances, leaving.actions, strict=True):
            index = index_of.get(hub)
            if index is not None and distance + arriving.distances[index] < best_distance:
                best_distance = distance + arriving.distances[index]
                # No action leads to the hub when the source is the hub itself.
                best_action = arriving.actions[index] if action == NO_ACTION else action
        return best_distance, best_action

    def _add_empty_labels(self, count: int) -> None:
        if count < 0 or self.state_count + count > MAX_LABELLED_STATES:
            raise ValueError(f"cannot add {count} states: labels hold from 0 to {MAX_LABELLED_STATES}")
        self.to_hubs += [Label() for _ in range(count)]
        self.from_hubs += [Label() for _ in range(count)]
