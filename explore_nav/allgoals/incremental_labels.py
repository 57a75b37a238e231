"""The open problem of Ring's section 6: labels built without the full matrix, which take new edges.

The method is pruned landmark labelling. Each state in turn becomes a hub and searches outward and
inward, stopping wherever earlier hubs already give the answer. A new edge resumes the searches that
reach it.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from explore_nav.allgoals.graph import NO_ACTION, NO_STATE, TIE_RATIO, check_edge
from explore_nav.allgoals.hub_order import SampledTrees
from explore_nav.allgoals.labels import Labels
from explore_nav.allgoals.table import AllGoals

SAMPLED_NODES_PER_STATE = 16  # a larger sample gives smaller labels, and takes longer
REBUILD_GROWTH = 2  # hubs chosen for an earlier graph fit badly: choose again once entries have doubled

Way = tuple[float, int, int, int]  # distance, state reached, first action, state it was reached from


class IncrementalLabels(Labels):
    """Labels that stay exact as states and edges are added, beginning with a table's graph or with none."""

    def __init__(self, table: AllGoals | None = None) -> None:
        table = table or AllGoals()
        super().__init__(table.state_count)
        self._outgoing: defaultdict[int, dict[tuple[int, int], float]] = defaultdict(dict)
        self._incoming: defaultdict[int, dict[tuple[int, int], float]] = defaultdict(dict)
        self._successor_of: dict[tuple[int, int], int] = {}
        for state, action in np.argwhere(table.successors != NO_STATE).tolist():
            self._set_edge(
                state, action, int(table.successors[state, action]), float(table.costs[state, action])
            )
        self.rebuild()

    def add_states(self, count: int) -> range:
        """Add states that have no edges yet, and return their numbers."""
        added = range(self.state_count, self.state_count + count)
        self._add_empty_labels(count)
        self._distance_by_hub += [np.inf] * count
        for state in added:
            self._make_hub(state)
        return added

    def observe(self, state: int, action: int, successor: int, cost: float) -> None:
        """Set one edge. New or cheaper, it updates the labels; dearer or redirected, it rebuilds them."""
        check_edge(state, action, successor, cost, self.state_count)
        old_successor = self._successor_of.get((state, action), successor)
        old_cost = self._outgoing[state].pop((old_successor, action), np.inf)
        self._incoming[old_successor].pop((state, action), None)
        self._set_edge(state, action, successor, cost)
        if old_successor != successor or cost > old_cost or self._entries > self._entries_before_rebuild:
            self.rebuild()
        elif cost < old_cost:
            self._resume_searches(state, action, successor, cost)

    def rebuild(self) -> None:
        """Choose the hubs afresh for the present graph, and shed the entries no longer needed."""
        count = self.state_count
        self.to_hubs, self.from_hubs = [], []
        self._add_empty_labels(count)
        self._hub_states: list[int] = []
        self._distance_by_hub = [np.inf] * count  # scratch space, all infinite between searches
        self._entries = 0
        rng = np.random.default_rng(0)  # the same graph always gives the same labels
        while len(self._hub_states) < count:
            trees = SampledTrees()
            for root in rng.permutation(np.setdiff1d(np.arange(count), self._hub_states)).tolist():
                ways = self._uncovered_ways(root, count, (0.0, root, NO_ACTION, NO_STATE), outward=True)
                trees.add_tree((state, parent) for _, state, _, parent in ways)
                if len(trees) >= SAMPLED_NODES_PER_STATE * count:
                    break
            for state in trees.best_hubs():
                self._make_hub(state)
        self._entries_before_rebuild = REBUILD_GROWTH * self._entries

    def _set_edge(self, state: int, action: int, successor: int, cost: float) -> None:
        self._successor_of[state, action] = successor
        self._outgoing[state][successor, action] = self._incoming[successor][state, action] = cost

    def _make_hub(self, state: int) -> None:
        self._hub_states.append(state)
        for outward in (True, False):
            self._spread(len(self._hub_states) - 1, (0.0, state, NO_ACTION, NO_STATE), outward)

    def _resume_searches(self, state: int, action: int, successor: int, cost: float) -> None:
        before_edge, after_edge = self.from_hubs[state], self.to_hubs[successor]
        for hub in sorted({*before_edge.hubs, *after_edge.hubs}):
            if way := before_edge.find(hub):
                first_action = action if way[1] == NO_ACTION else way[1]
                self._spread(hub, (way[0] + cost, successor, first_action, state), outward=True)
            if way := after_edge.find(hub):
                self._spread(hub, (cost + way[0], state, action, successor), outward=False)

    def _spread(self, hub: int, start: Way, outward: bool) -> None:
        labels = self.from_hubs if outward else self.to_hubs
        for distance, state, action, _ in self._uncovered_ways(self._hub_states[hub], hub, start, outward):
            self._entries += labels[state].put(hub, distance, action)

    def _uncovered_ways(self, root: int, last_hub: int, start: Way, outward: bool) -> Iterator[Way]:
        """Dijkstra's search from or to the root, leaving out what the hubs up to last_hub already answer."""
        root_label = (self.to_hubs if outward else self.from_hubs)[root]
        labels, edges = (self.from_hubs, self._outgoing) if outward else (self.to_hubs, self._incoming)
        distance_by_hub = self._distance_by_hub
        for hub, distance in zip(root_label.hubs, root_label.distances, strict=True):
            if hub <= last_hub:
                distance_by_hub[hub] = distance
        queue, shortest = [start], {start[1]: start[0]}
        while queue:
            way = distance, state, first_action, _ = heapq.heappop(queue)
            if distance > shortest[state]:
                continue
            label, limit = labels[state], distance * TIE_RATIO
            for hub, rest in zip(label.hubs, label.distances, strict=True):
                if distance_by_hub[hub] + rest <= limit:
                    break
            else:
                yield way
                # Inward, every step back gives the way a new first action; outward, only the first step.
                keeps_action = outward and first_action != NO_ACTION
                for (neighbour, action), cost in edges[state].items():
                    if distance + cost < shortest.get(neighbour, np.inf):
                        shortest[neighbour] = distance + cost
                        onward_action = first_action if keeps_action else action
                        heapq.heappush(queue, (distance + cost, neighbour, onward_action, state))
        for hub in root_label.hubs:
            distance_by_hub[hub] = np.inf
