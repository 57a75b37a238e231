"""Ring's greedy choice of hubs, estimated from a sample of shortest-path trees in place of all of D."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator


class SampledTrees:
    """Trees of the cheapest ways that no hub covers yet. A node stands for the way from its root to it."""

    def __init__(self) -> None:
        self._parents: list[int | None] = []
        self._children: list[list[int]] = []
        self._ways_through: list[int] = []  # the size of each node's subtree
        self._nodes_of: defaultdict[int, list[int]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self._parents)

    def add_tree(self, states_and_parents: Iterable[tuple[int, int]]) -> None:
        """The root comes first, and each parent before its children."""
        root, node_of = len(self), dict[int, int]()
        for state, parent_state in states_and_parents:
            parent = node_of.get(parent_state)
            node = node_of[state] = len(self._parents)
            self._parents.append(parent)
            self._children.append([])
            self._ways_through.append(1)
            self._nodes_of[state].append(node)
        for node in range(len(self) - 1, root, -1):
            parent = self._parents[node]
            assert parent is not None
            self._children[parent].append(node)
            self._ways_through[parent] += self._ways_through[node]

    def best_hubs(self) -> Iterator[int]:
        """States on the most uncovered ways, until half are covered and the sample has grown too thin."""
        queue = [(self._priority(state), state) for state in self._nodes_of]
        heapq.heapify(queue)
        covered = 0
        while 2 * covered < len(self):
            priority, state = heapq.heappop(queue)
            if priority == self._priority(state):
                covered += sum(self._cover(node) for node in self._nodes_of[state])
                yield state
            else:  # counts only fall, so one needs refreshing only when it comes to the front
                heapq.heappush(queue, (self._priority(state), state))

    def _priority(self, state: int) -> tuple[int, int]:
        counts = [self._ways_through[node] for node in self._nodes_of[state]]
        # Any state looks important in a tree rooted beside it, so its best tree only breaks ties.
        return max(counts) - sum(counts), -max(counts)

    def _cover(self, node: int) -> int:
        """Remove the node's subtree, and return its size."""
        count = self._ways_through[node]
        ancestor = self._parents[node]
        while count and ancestor is not None:
            self._ways_through[ancestor] -= count
            ancestor = self._parents[ancestor]
        pending = [node]
        while pending:
            descendant = pending.pop()
            if self._ways_through[descendant]:
                self._ways_through[descendant] = 0
                pending += self._children[descendant]
        return count
