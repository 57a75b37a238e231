"""All-goals D and A for a directed graph that keeps changing."""

import math
from collections.abc import Sequence

import numpy as np

from explore_nav.allgoals.graph import NO_STATE, ActionGraph, check_action, check_edge, check_state
from explore_nav.allgoals.rows import BYTES_PER_PAIR, NOT_HELD, HeldRows

GROWTH = 1.25  # small, because spare columns come out of the memory budget
# Limits on the work of one set_actions call, each worth a few tenths of a millisecond.
MAX_ROW_EDGE_CHECKS = 4_000
MAX_UPDATED_PAIRS = 10_000
MAX_UPDATED_EDGES = 4


class AllGoals:
    """The cost D[x, y] and first action A[x, y] of the cheapest known way between any two states.

    A row is computed when first read, then kept exact by Ring's incremental update. Every row is held
    while they all fit the memory budget; beyond it, the most recently used. Bad input raises ValueError.
    """

    def __init__(self, memory_budget_bytes: int = 64_000_000) -> None:
        if memory_budget_bytes < 0:
            raise ValueError(f"the memory budget cannot be negative: {memory_budget_bytes}")
        self._budget_bytes = int(memory_budget_bytes)
        self._graph = ActionGraph()
        self._rows = HeldRows(0, 0)

    @property
    def state_count(self) -> int:
        return self._graph.state_count

    @property
    def successors(self) -> np.ndarray:
        """(state_count, action_slots), -1 where absent. A read-only view: ask again after a change."""
        return self._graph.successors

    @property
    def costs(self) -> np.ndarray:
        """(state_count, action_slots), infinite where absent. A read-only view: ask again after a change."""
        return self._graph.costs

    @property
    def nbytes(self) -> int:
        """Memory for the graph and the rows: within the budget, if that has room for two rows."""
        return self._graph.nbytes + self._rows.nbytes

    @property
    def held_states(self) -> np.ndarray:
        """The states whose rows can be read without a search."""
        return np.flatnonzero(self._rows.place_of != NOT_HELD)

    def add_states(self, count: int) -> range:
        """Add states that have no edges yet, and return their numbers."""
        if count < 0:
            raise ValueError(f"cannot add {count} states")
        added = range(self.state_count, self.state_count + count)
        if added.stop > self._graph.capacity:
            capacity = max(added.stop, int(GROWTH * self._graph.capacity) + 16)
            # Spare columns must not push out rows that would fit without them.
            largest_full_table = math.isqrt(int(0.95 * self._budget_bytes) // BYTES_PER_PAIR)
            if added.stop <= largest_full_table:
                capacity = min(capacity, largest_full_table)
            self._resize(capacity, self._graph.action_slots)
        self._graph.state_count = added.stop
        return added

    def observe(self, state: int, action: int, successor: int, cost: float) -> None:
        """Record that the action leads from the state to the successor, at this cost."""
        check_edge(state, action, successor, cost, self.state_count)
        self._ensure_action_slots(action + 1)
        old_successor, old_cost = self._graph.edge(state, action)
        if old_successor == NO_STATE or (old_successor == successor and cost <= old_cost):
            self._lower(state, action, successor, cost)
        else:
            self._replace(np.array([state]), np.array([action]), np.array([successor]), np.array([cost]))

    def remove(self, state: int, action: int) -> None:
        """Forget one edge, if it is there."""
        check_state(state, self.state_count)
        check_action(action)
        if self._graph.edge(state, action)[0] != NO_STATE:
            self._replace(np.array([state]), np.array([action]), np.array([NO_STATE]), np.array([np.inf]))

    def set_actions(self, states: np.ndarray, successors: np.ndarray, costs: np.ndarray) -> None:
        """Replace all the outgoing edges of some distinct states, in a time that held rows cannot stretch.

        Shapes are (n,), (n, k) and (n, k). A successor of -1 or an infinite cost means no edge.
        """
        states = self._checked_states(states)
        successors, costs = self._checked_actions(states, successors, costs)
        old_successors, old_costs = self.successors[states], self.costs[states]
        changed = np.nonzero((successors != old_successors) | (costs != old_costs))
        edges = states[changed[0]], changed[1], successors[changed], costs[changed]
        if self._is_cheap_to_lower(
            successors[changed], costs[changed], old_successors[changed], old_costs[changed]
        ):
            for edge in zip(*(values.tolist() for values in edges), strict=True):
                self._lower(*edge)
        else:
            self._rows.drop(self._rows.most_recent_first()[MAX_ROW_EDGE_CHECKS // (2 * len(changed[0])) :])
            self._replace(*edges)

    def distances(self, state: int) -> np.ndarray:
        """A copy of the state's row of D: infinite where no way is known."""
        return self._rows.distances[self._hold(state), : self.state_count].copy()

    def first_actions(self, state: int) -> np.ndarray:
        """A copy of the state's row of A: NO_ACTION for itself, and where no way is known."""
        return self._rows.first_actions[self._hold_with_actions(state), : self.state_count].astype(np.intp)

    def distance(self, source: int, target: int) -> float:
        check_state(target, self.state_count)
        return float(self._rows.distances[self._hold(source), target])

    def first_action(self, source: int, target: int) -> int:
        check_state(target, self.state_count)
        return int(self._rows.first_actions[self._hold_with_actions(source), target])

    def distance_rows(self, states: Sequence[int] | np.ndarray) -> np.ndarray:
        """A copy of these rows of D, (len(states), state_count), with one search for all that are missing."""
        states = self._checked_states(states)
        places = self._rows.place_of[states]
        held = places != NOT_HELD
        result = np.empty((len(states), self.state_count))
        result[held] = self._rows.distances[places[held], : self.state_count]
        for place in places[held]:
            self._rows.touch(place)
        if not held.all():
            missing, order = np.unique(states[~held], return_inverse=True)
            distances, predecessors = self._graph.search(missing)
            result[~held] = distances[order]
            for row in zip(missing, distances, predecessors, strict=True):
                self._rows.store(*row)
        return result

    def path(self, source: int, target: int) -> list[int]:
        """The states on a cheapest way, both ends included; empty if none is known. Reads one row."""
        if self.distance(source, target) == np.inf:
            return []
        predecessors = self._rows.predecessors[self._hold(source)]
        path = [int(target)]
        while path[-1] != source:
            path.append(int(predecessors[path[-1]]))
        return path[::-1]

    def route(self, source: int, target: int) -> list[int]:
        """The actions along path(source, target), one fewer than its states."""
        path = np.array(self.path(source, target), np.intp)
        if len(path) < 2:
            return []
        leads_onward = self.successors[path[:-1]] == path[1:, None]
        return np.where(leads_onward, self.costs[path[:-1]], np.inf).argmin(axis=1).tolist()

    def _hold(self, state: int) -> int:
        """The place of the state's row, after computing it if need be."""
        check_state(state, self.state_count)
        place = int(self._rows.place_of[state])
        if place == NOT_HELD:
            distances, predecessors = self._graph.search(np.array([state]))
            return self._rows.store(state, distances[0], predecessors[0])
        self._rows.touch(place)
        return place

    def _hold_with_actions(self, state: int) -> int:
        place = self._hold(state)
        if not self._rows.has_first_actions[place]:
            predecessors = self._rows.predecessors[place, : self.state_count]
            self._rows.store_first_actions(place, self._graph.first_actions(state, predecessors))
        return place

    def _lower(self, state: int, action: int, successor: int, cost: float) -> None:
        """Set an edge that is new or cheaper, and keep every held row."""
        self._graph.set_edges(state, action, successor, cost)
        improved = self._rows.improved_by(state, successor, cost)
        if len(improved):
            # No shortest way out of the successor comes back into it, so this edge cannot change its row.
            onward_place = self._hold(successor)
            improved = improved[improved != onward_place]  # its row may have evicted one of these
            self._rows.shorten(improved, state, action, successor, cost)

    def _replace(
        self, states: np.ndarray, actions: np.ndarray, successors: np.ndarray, costs: np.ndarray
    ) -> None:
        """Change edges in any way, and drop the rows that used the old ones or could use the new."""
        both_successors = np.concatenate([self.successors[states, actions], successors])
        both_costs = np.concatenate([self.costs[states, actions], costs])
        self._rows.drop_touched(self._rows.places_in_use(), np.tile(states, 2), both_successors, both_costs)
        self._graph.set_edges(states, actions, successors, costs)

    def _is_cheap_to_lower(
        self, successors: np.ndarray, costs: np.ndarray, old_successors: np.ndarray, old_costs: np.ndarray
    ) -> bool:
        """Whether Ring's update can take these changes: a few cheaper edges, and no search needed."""
        pairs = len(successors) * len(self._rows.places_in_use()) * self.state_count
        if len(successors) > MAX_UPDATED_EDGES or pairs > MAX_UPDATED_PAIRS:
            return False
        lowered = (costs < old_costs) & ((old_successors == successors) | (old_successors == NO_STATE))
        return bool(lowered.all() and (self._rows.place_of[successors] != NOT_HELD).all())

    def _ensure_action_slots(self, action_slots: int) -> None:
        if action_slots > self._graph.action_slots:
            self._resize(self._graph.capacity, action_slots)

    def _resize(self, capacity: int, action_slots: int) -> None:
        self._graph.resize(capacity, action_slots)
        places = HeldRows.places_within(self._budget_bytes - self._graph.nbytes, capacity)
        if (places, capacity) != self._rows.distances.shape:
            self._rows = self._rows.resized(places, capacity)

    def _checked_states(self, states: Sequence[int] | np.ndarray) -> np.ndarray:
        states = np.asarray(states)
        if states.ndim != 1 or (states.size and states.dtype.kind not in "iu"):
            raise ValueError("states must be a flat list of integers")
        if states.size:
            check_state(states.min(), self.state_count)
            check_state(states.max(), self.state_count)
        return states.astype(np.intp, copy=False)

    def _checked_actions(
        self, states: np.ndarray, successors: np.ndarray, costs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The arrays widened to every action slot, with absent edges as NO_STATE and infinity."""
        successors, costs = np.asarray(successors), np.asarray(costs, np.float64)
        if successors.ndim != 2 or len(successors) != len(states) or costs.shape != successors.shape:
            raise ValueError(
                f"successors and costs must both have shape ({len(states)}, actions),"
                f" not {successors.shape} and {costs.shape}"
            )
        if len(set(states.tolist())) != len(states):
            raise ValueError("a state is listed twice")
        if successors.size and (
            successors.dtype.kind not in "iu"
            or successors.min() < NO_STATE
            or successors.max() >= self.state_count
        ):
            raise ValueError(f"successors must be integers from -1 to {self.state_count - 1}")
        present = (successors != NO_STATE) & (costs != np.inf)
        if (present & ~(costs > 0)).any():
            raise ValueError("costs must be positive")
        given = np.s_[:, : successors.shape[1]]
        self._ensure_action_slots(successors.shape[1])
        all_successors = np.full((len(states), self._graph.action_slots), NO_STATE, np.int32)
        all_costs = np.full(all_successors.shape, np.inf)
        np.copyto(all_successors[given], successors, where=present, casting="unsafe")
        np.copyto(all_costs[given], costs, where=present)
        return all_successors, all_costs
