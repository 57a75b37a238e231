import itertools

import numpy as np
import pytest
from allgoals_oracle import assert_answers, true_distances

from explore_nav.allgoals import NO_ACTION, AllGoals, region_weights
from explore_nav.allgoals.graph import ActionGraph

COSTS = {
    "whole": lambda rng: float(rng.integers(1, 3)),
    "tenths": lambda rng: 0.1 * rng.integers(1, 4),  # ties that rounding blurs
    "any": lambda rng: rng.uniform(0.1, 5),
}


def change_something(table, edges, rng, draw_cost):
    count = table.state_count
    state, successor, action = int(rng.integers(count)), int(rng.integers(count)), int(rng.integers(4))
    kind = rng.choice(["edge", "price", "remove", "batch", "grow"], p=[0.45, 0.15, 0.1, 0.2, 0.1])
    if kind == "price" and (state, action) in edges:
        successor = edges[state, action][0]
    if kind in ("edge", "price"):
        edges[state, action] = successor, draw_cost(rng)
        table.observe(state, action, *edges[state, action])
    elif kind == "remove":
        edges.pop((state, action), None)
        table.remove(state, action)
    elif kind == "grow":
        assert table.add_states(2) == range(count, count + 2)
    else:
        states = rng.permutation(count)[: rng.integers(4)]
        width = rng.integers(3, 6)
        successors, costs = np.full((len(states), width), -1), np.zeros((len(states), width))
        for (row, state), action in itertools.product(enumerate(states), range(5)):
            if action >= width or rng.random() < 0.05:
                edges.pop((state, action), None)
            elif rng.random() < 0.2:
                edges[state, action] = int(rng.integers(count)), draw_cost(rng)
            if (state, action) in edges:
                successors[row, action], costs[row, action] = edges[state, action]
        table.set_actions(states, successors, costs)


@pytest.mark.parametrize("budget", [0, 5_000, 10**6])
@pytest.mark.parametrize("costs", COSTS)
@pytest.mark.parametrize("seed", range(2))
def test_any_sequence_of_changes_leaves_d_and_a_exact(seed, costs, budget):
    rng = np.random.default_rng(seed)
    table, edges = AllGoals(budget), {}
    table.add_states(3)
    for _ in range(130):
        change_something(table, edges, rng, COSTS[costs])
        count = table.state_count
        truth = true_distances(count, edges)
        states = np.concatenate([table.held_states, rng.integers(count, size=2)])
        np.testing.assert_allclose(table.distance_rows(states), truth[states], rtol=1e-9)
        for source, target in rng.integers(count, size=(4, 2)):
            assert_answers(table, edges, truth, source, target)
            path = table.path(source, target)
            hops = [table.costs[x][table.successors[x] == y].min() for x, y in itertools.pairwise(path)]
            assert (sum(hops) if path else np.inf) == pytest.approx(truth[source, target])
            assert table.costs[path[:-1], table.route(source, target)].tolist() == hops
            if len(path) > 1:
                assert (path[0], path[-1]) == (source, target)
                assert path[1] == table.successors[source, table.first_action(source, target)]
    for source, target in itertools.product(range(count), repeat=2):
        assert_answers(table, edges, truth, source, target)
    assert {tuple(edge) for edge in np.argwhere(table.successors >= 0)} == set(edges)
    assert np.array_equal(table.successors < 0, np.isinf(table.costs))


def one_way_chain(count, **options):
    table = AllGoals(**options)
    table.add_states(count)
    states = np.arange(count - 1)
    table.set_actions(states, states[:, None] + 1, np.ones((count - 1, 1)))
    return table


@pytest.fixture
def searches(monkeypatch):
    made, search = [], ActionGraph.search

    def recording(graph, sources):
        made.append(sources.tolist())
        return search(graph, sources)

    monkeypatch.setattr(ActionGraph, "search", recording)
    return made


def test_new_and_cheaper_edges_need_no_search_once_rows_are_held(searches):
    table = one_way_chain(10)
    table.distance_rows(range(10))
    table.observe(9, 0, 0, 1.0)
    table.observe(2, 0, 3, 0.5)
    table.set_actions([4], [[5, 8]], [[1.0, 1.0]])
    assert table.distance(9, 8) == 5.5
    assert searches == [list(range(10))]


def test_a_dearer_edge_drops_only_the_rows_that_used_it():
    table = one_way_chain(10)
    table.distance_rows(range(10))
    table.observe(3, 0, 4, 2.0)
    assert table.held_states.tolist() == [4, 5, 6, 7, 8, 9]


def test_an_unchanged_batch_drops_nothing():
    table = one_way_chain(300)
    table.distance_rows(range(300))
    table.set_actions(np.arange(300), table.successors, table.costs)
    assert len(table.held_states) == 300


def test_a_large_batch_checks_only_the_recent_rows_and_stays_exact():
    table = one_way_chain(400)
    table.distance_rows(range(400))
    states = np.arange(200)
    table.set_actions(states, states[:, None] + 1, np.full((200, 1), 2.0))
    assert 399 in table.held_states and 250 not in table.held_states
    assert table.distance_rows(range(400))[:, 399].tolist() == [399 - x + max(0, 200 - x) for x in range(400)]


def test_a_path_reads_one_row(searches):
    assert one_way_chain(50).path(3, 40) == list(range(3, 41))
    assert searches == [[3]]


def test_memory_stays_within_the_budget_and_recent_rows_stay():
    table = AllGoals(200_000)
    for state in range(400):
        table.add_states(1)
        table.observe(state, 0, max(state - 1, 0), 1.0)
        assert table.distance(state, 0) == state
        assert table.nbytes <= 200_000
        if state < 110:  # 110² pairs of 14 bytes fit
            assert len(table.held_states) == state + 1
    assert table.held_states.min() > 300


def test_rows_handed_out_do_not_change():
    table = one_way_chain(3)
    distances, actions = table.distances(0), table.first_actions(0)
    table.observe(0, 1, 2, 0.5)
    assert (distances.tolist(), actions.tolist()) == ([0, 1, 2], [NO_ACTION, 0, 0])
    assert table.first_actions(0).tolist() == [NO_ACTION, 0, 1]


def test_states_without_any_edge():
    table = AllGoals()
    assert table.distance_rows([]).shape == (0, 0)
    table.add_states(2)
    assert table.distances(1).tolist() == [np.inf, 0]
    assert table.first_actions(1).tolist() == [NO_ACTION, NO_ACTION]
    assert (table.path(0, 1), table.path(1, 1)) == ([], [1])


@pytest.mark.parametrize(
    "call",
    [
        lambda table: table.observe(0, 0, 3, 1.0),
        lambda table: table.observe(-1, 0, 1, 1.0),
        lambda table: table.observe(0, -1, 1, 1.0),
        lambda table: table.observe(0, 10**9, 1, 1.0),
        lambda table: table.observe(0, 0, 1, 0.0),
        lambda table: table.observe(0, 0, 1, np.nan),
        lambda table: table.set_actions([0, 0], [[1], [2]], [[1.0], [1.0]]),
        lambda table: table.set_actions([0], [[3]], [[1.0]]),
        lambda table: table.set_actions([0], [[1]], [[np.nan]]),
        lambda table: table.set_actions([0], [[1, 2]], [[1.0]]),
        lambda table: table.distances(-1),
        lambda table: table.distance_rows([0.5]),
        lambda table: table.path(0, 3),
        lambda table: table.add_states(-1),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call):
    table = one_way_chain(3)
    with pytest.raises(ValueError):
        call(table)
    assert table.successors.tolist() == [[1], [2], [-1]]


def test_region_weights_sum_f_by_first_action():
    actions, distances, benefit = [NO_ACTION, 0, 2, 2, NO_ACTION], [0, 1, 2, 1, np.inf], [9, 3, 16, 1, 9]
    assert region_weights(actions, distances, benefit).tolist() == [3, 0, 2]
    assert region_weights(actions, distances, benefit, lambda d, e: e / d).tolist() == [3, 0, 9]
    assert len(region_weights([NO_ACTION], [0.0], [1.0])) == 0
