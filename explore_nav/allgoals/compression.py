"""Ring's two schemes for compressing a complete D and A into labels (section 6)."""

import numpy as np

from explore_nav.allgoals.graph import TIE_RATIO
from explore_nav.allgoals.labels import Labels
from explore_nav.allgoals.table import AllGoals

MAX_COMPRESSED_STATES = 1_500  # both schemes take time in N³
PAIRS_PER_BLOCK = 128  # keeps the working arrays in the processor's cache


def dense_matrices(table: AllGoals) -> tuple[np.ndarray, np.ndarray]:
    """All of D (float64) and A (int16), whatever the table's memory budget."""
    count = table.state_count
    distances, first_actions = np.empty((count, count)), np.empty((count, count), np.int16)
    for state in range(count):
        distances[state], first_actions[state] = table.distances(state), table.first_actions(state)
    return distances, first_actions


def compress_greedy(table: AllGoals) -> Labels:
    """The next hub is the state on a cheapest way between the most remaining pairs.

    The paper counts afresh for each hub, in N⁴ time. Subtracting the pairs just removed takes N³.
    """
    remaining = _RemainingPairs(table)
    pairs_through = remaining.count_through_each_state(remaining.sources, remaining.targets)
    while len(remaining.sources):
        removed = remaining.remove_through(int(pairs_through.argmax()))
        pairs_through -= remaining.count_through_each_state(*removed)
    return remaining.labels


def compress_heuristic(table: AllGoals) -> Labels:
    """The next hub has the highest rating: its remaining entries, over their summed distance squared."""
    remaining = _RemainingPairs(table)
    entries, totals = remaining.tally_at_each_end(remaining.sources, remaining.targets)
    while len(remaining.sources):
        candidates = np.flatnonzero(entries)
        hub = candidates[(entries[candidates] / totals[candidates] ** 2).argmax()]
        removed_entries, removed_totals = remaining.tally_at_each_end(*remaining.remove_through(hub))
        entries, totals = entries - removed_entries, totals - removed_totals
    return remaining.labels


class _RemainingPairs:
    """The entries of D that the labels cannot answer yet."""

    def __init__(self, table: AllGoals) -> None:
        if table.state_count > MAX_COMPRESSED_STATES:
            raise ValueError(
                f"Ring's schemes take at most {MAX_COMPRESSED_STATES} states, not {table.state_count}:"
                " use IncrementalLabels"
            )
        self.labels = Labels(table.state_count)
        self._distances, self._first_actions = dense_matrices(table)
        self._distances_into = np.ascontiguousarray(self._distances.T)
        self.sources, self.targets = np.nonzero(np.isfinite(self._distances) & (self._distances > 0))
        self._limits = self._distances[self.sources, self.targets] * TIE_RATIO
        self._hub_count = 0

    def remove_through(self, hub: int) -> tuple[np.ndarray, np.ndarray]:
        """Steps 2 to 4: label the ends of the pairs with a cheapest way through the hub, and return them."""
        through = self._distances_into[hub][self.sources] + self._distances[hub][self.targets] <= self._limits
        sources, targets = self.sources[through], self.targets[through]
        for source in np.flatnonzero(np.bincount(sources)).tolist():
            self.labels.to_hubs[source].put(self._hub_count, *self._way(source, hub))
        for target in np.flatnonzero(np.bincount(targets)).tolist():
            self.labels.from_hubs[target].put(self._hub_count, *self._way(hub, target))
        self._hub_count += 1
        kept = ~through
        self.sources, self.targets, self._limits = self.sources[kept], self.targets[kept], self._limits[kept]
        return sources, targets

    def count_through_each_state(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        counts = np.zeros(self.labels.state_count, np.int64)
        limits = self._distances[sources, targets, None] * TIE_RATIO
        for start in range(0, len(sources), PAIRS_PER_BLOCK):
            block = slice(start, start + PAIRS_PER_BLOCK)
            detours = self._distances[sources[block]] + self._distances_into[targets[block]]
            counts += (detours <= limits[block]).sum(axis=0, dtype=np.int16)
        return counts

    def tally_at_each_end(self, sources: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each state, how many of these pairs start or end there, and the sum of their distances."""
        ends, count = np.concatenate([sources, targets]), self.labels.state_count
        distances = np.tile(self._distances[sources, targets], 2)
        return np.bincount(ends, minlength=count), np.bincount(ends, distances, minlength=count)

    def _way(self, source: int, target: int) -> tuple[float, int]:
        return float(self._distances[source, target]), int(self._first_actions[source, target])
