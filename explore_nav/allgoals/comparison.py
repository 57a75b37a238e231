"""Measure the ways of storing D and A against each other. Times are CPU seconds."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from explore_nav.allgoals.compression import (
    MAX_COMPRESSED_STATES,
    compress_greedy,
    compress_heuristic,
    dense_matrices,
)
from explore_nav.allgoals.graph import NO_ACTION, NO_STATE
from explore_nav.allgoals.incremental_labels import IncrementalLabels
from explore_nav.allgoals.labels import Labels
from explore_nav.allgoals.table import AllGoals

MAX_COMPARED_STATES = 10_000  # the dense matrices then take 1 GB
CHECKED_PAIRS = 20_000
# What a robot does between two decisions.
REPRICED_STATES = 100
ROWS_READ = 10
DECISIONS = 20

Result = TypeVar("Result")


@dataclass(frozen=True)
class StorageFigures:
    scheme: str
    entries: int
    nbytes: int
    build_s: float
    look_up_s: float  # the distance and the first action of one pair
    wrong_answers: int  # among CHECKED_PAIRS random pairs


@dataclass(frozen=True)
class UpkeepFigures:
    """The mean cost of keeping up with a changing graph."""

    rows_batch_s: float  # held rows: re-price a batch of states, some edges dearer
    rows_read_s: float  # and then read ROWS_READ rows
    labels_batch_s: float  # labels: the rebuild that such a batch needs, before anything is read
    labels_cheaper_edge_s: float  # labels: one edge gets cheaper


def check_comparable(table: AllGoals) -> None:
    if not 2 <= table.state_count <= MAX_COMPARED_STATES:
        raise ValueError(
            f"the comparison takes from 2 to {MAX_COMPARED_STATES} states, not {table.state_count}"
        )
    if (table.successors == NO_STATE).all():
        raise ValueError("the comparison needs a graph with at least one edge")


def compare(table: AllGoals, rng: np.random.Generator) -> tuple[list[StorageFigures], UpkeepFigures]:
    """The dense matrices, then each kind of labels. Ring's two are left out of graphs too large for them."""
    check_comparable(table)
    pairs = rng.integers(table.state_count, size=(CHECKED_PAIRS, 2)).tolist()
    (distances, actions), build_s = _timed(dense_matrices, table)

    def measure(
        scheme: str,
        entries: int,
        nbytes: int,
        build_s: float,
        look_up: Callable[[int, int], tuple[float, int]],
    ) -> StorageFigures:
        answers, total_s = _timed(lambda: [look_up(*pair) for pair in pairs])
        right = sum(
            _is_right(table, distances, pair, answer) for pair, answer in zip(pairs, answers, strict=True)
        )
        return StorageFigures(scheme, entries, nbytes, build_s, total_s / len(pairs), len(pairs) - right)

    dense_bytes = distances.nbytes + actions.nbytes
    storage = [
        measure("dense", distances.size, dense_bytes, build_s, lambda x, y: (distances[x, y], actions[x, y]))
    ]
    built: dict[str, tuple[Labels, float]] = {}
    if table.state_count <= MAX_COMPRESSED_STATES:
        built = {"greedy": _timed(compress_greedy, table), "heuristic": _timed(compress_heuristic, table)}
    incremental, rebuild_s = built["incremental"] = _timed(IncrementalLabels, table)
    for scheme, (labels, build_s) in built.items():
        storage.append(measure(scheme, labels.entry_count, labels.nbytes, build_s, labels.look_up))
    batch_s, read_s = _held_rows_upkeep(table, rng)
    return storage, UpkeepFigures(batch_s, read_s, rebuild_s, _cheaper_edge_upkeep(incremental, table, rng))


def _is_right(table: AllGoals, distances: np.ndarray, pair: list[int], answer: tuple[float, int]) -> bool:
    """Whether the distance is the dense one, and the action starts a way of that cost."""
    (source, target), (distance, action) = pair, answer
    truth = float(distances[source, target])
    if truth in (0, math.inf):
        return answer == (truth, NO_ACTION)
    by_action = table.costs[source, action] + distances[table.successors[source, action], target]
    return bool(action != NO_ACTION) and math.isclose(distance, truth) and math.isclose(by_action, truth)


def _held_rows_upkeep(table: AllGoals, rng: np.random.Generator) -> tuple[float, float]:
    count, changing = table.state_count, AllGoals()
    changing.set_actions(np.array(changing.add_states(count)), table.successors, table.costs)
    changing.distance_rows(rng.integers(count, size=300))  # rows left over from earlier decisions
    times = []
    for _ in range(DECISIONS):
        states = (rng.integers(count) + np.arange(min(REPRICED_STATES, count))) % count
        costs = table.costs[states] * rng.uniform(0.8, 1.2, (len(states), 1))
        _, batch_s = _timed(changing.set_actions, states, table.successors[states], costs)
        _, read_s = _timed(changing.distance_rows, rng.integers(count, size=ROWS_READ))
        times.append((batch_s, read_s))
    batch_s, read_s = np.mean(times, axis=0).tolist()
    return batch_s, read_s


def _cheaper_edge_upkeep(labels: IncrementalLabels, table: AllGoals, rng: np.random.Generator) -> float:
    edges = rng.permutation(np.argwhere(table.successors != NO_STATE))[:DECISIONS].tolist()
    changes = [(x, a, int(table.successors[x, a]), 0.8 * float(table.costs[x, a])) for x, a in edges]
    return float(np.mean([_timed(labels.observe, *change)[1] for change in changes]))


def _timed(function: Callable[..., Result], *arguments: Any) -> tuple[Result, float]:
    started = time.process_time()
    result = function(*arguments)
    return result, time.process_time() - started
