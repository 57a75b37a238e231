import itertools

import numpy as np
import pytest
from allgoals_oracle import assert_answers, true_distances

from explore_nav.allgoals import AllGoals
from explore_nav.allgoals.compression import MAX_COMPRESSED_STATES, compress_greedy, compress_heuristic
from explore_nav.allgoals.gridworld import GridWorld
from explore_nav.allgoals.incremental_labels import IncrementalLabels

SCHEMES = [compress_greedy, compress_heuristic, IncrementalLabels]


def table_of(count, edges):
    table = AllGoals()
    table.add_states(count)
    for edge, outcome in edges.items():
        table.observe(*edge, *outcome)
    return table


def random_edges(rng, count):
    """Costs in tenths make ties, and rounding blurs them."""
    slots = [slot for slot in itertools.product(range(count), range(3)) if rng.random() < 0.7]
    return {slot: (int(rng.integers(count)), 0.1 * int(rng.integers(1, 5))) for slot in slots}


def assert_every_pair(labels, edges):
    truth = true_distances(labels.state_count, edges)
    for source, target in np.ndindex(truth.shape):
        assert_answers(labels, edges, truth, source, target)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_labels_are_exact_on_directed_graphs(scheme):
    for count in range(0, 40, 3):
        edges = random_edges(np.random.default_rng(count), count)
        assert_every_pair(scheme(table_of(count, edges)), edges)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_labels_are_exact_and_small_on_a_grid_world(scheme):
    world = GridWorld.generate(12, np.random.default_rng(0))
    labels = scheme(world.fully_known())
    assert_every_pair(labels, {edge: (state, 1.0) for edge, state in np.ndenumerate(world.successors)})
    assert labels.entry_count < labels.state_count**2 / 5


def test_greedy_takes_the_hubs_that_the_papers_recount_takes():
    edges = random_edges(np.random.default_rng(1), 15)
    truth = true_distances(15, edges)
    remaining = {(x, y) for x, y in np.ndindex(15, 15) if 0 < truth[x, y] < np.inf}
    hubs_of, number = [[] for _ in range(15)], 0
    while remaining:
        through = (
            {(x, y) for x, y in remaining if truth[x, v] + truth[v, y] < truth[x, y] + 1e-9}
            for v in range(15)
        )
        covered = max(through, key=len)
        for source in {x for x, _ in covered}:
            hubs_of[source].append(number)
        remaining, number = remaining - covered, number + 1
    assert [list(label.hubs) for label in compress_greedy(table_of(15, edges)).to_hubs] == hubs_of


@pytest.mark.parametrize("seed", range(6))
def test_incremental_labels_are_exact_after_every_edge(seed):
    rng = np.random.default_rng(seed)
    edges = random_edges(rng, 2 * seed)
    labels = IncrementalLabels(table_of(2 * seed, edges))
    for step in range(70):
        if step % 12 == 0:
            labels.add_states(1)
        edge = int(rng.integers(labels.state_count)), int(rng.integers(5))
        successor = (
            edges[edge][0] if edge in edges and rng.random() < 0.8 else int(rng.integers(labels.state_count))
        )
        edges[edge] = successor, 0.1 * int(rng.integers(1, 5))
        labels.observe(*edge, *edges[edge])
        assert_every_pair(labels, edges)


def test_labels_grown_edge_by_edge_stay_small_and_are_seldom_rebuilt(monkeypatch):
    world = GridWorld.generate(14, np.random.default_rng(0))
    built_at_once = IncrementalLabels(world.fully_known())
    labels, rebuilds = IncrementalLabels(), []
    monkeypatch.setattr(labels, "rebuild", lambda: rebuilds.append(IncrementalLabels.rebuild(labels)))
    edges = {edge: (int(state), 1.0) for edge, state in np.ndenumerate(world.successors)}
    for (state, action), (successor, cost) in edges.items():
        labels.add_states(max(0, max(state, successor) + 1 - labels.state_count))
        labels.observe(state, action, successor, cost)
    assert_every_pair(labels, edges)
    assert labels.entry_count < 2.1 * built_at_once.entry_count
    assert len(rebuilds) < len(edges) / 20


@pytest.mark.parametrize("scheme", [compress_greedy, compress_heuristic])
def test_rings_schemes_refuse_a_graph_that_would_take_too_long(scheme):
    with pytest.raises(ValueError, match="at most"):
        scheme(table_of(MAX_COMPRESSED_STATES + 1, {}))
