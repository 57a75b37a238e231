import itertools

import numpy as np
import pytest
from allgoals_oracle import true_distances

from explore_nav.allgoals.explorer import Explorer
from explore_nav.allgoals.gridworld import GridWorld, first_try_steps
from explore_nav.allgoals.regions import benefit_over_distance


def random_graph(rng, strongly_connected):
    """One-way edges, loops and parallel edges; unless strongly connected, traps and dead ends too."""
    count = int(rng.integers(2, 30))
    edges, action_counts = {}, rng.integers(strongly_connected, 4, count).tolist()
    for state, action_count in enumerate(action_counts):
        for action in range(action_count):
            edges[state, action] = int(rng.integers(count)), float(rng.integers(1, 5))
        if strongly_connected:
            edges[state, int(rng.integers(action_count))] = (state + 1) % count, 1.0
    return action_counts, edges


def explore(explorer, edges):
    taken = []

    def step(state, action):
        taken.append((state, action))
        return edges[state, action]

    explorer.run(step, max_steps=20_000)
    assert explorer.choose() is None
    return taken


@pytest.mark.parametrize("reversible", [False, True])
def test_every_action_still_in_reach_gets_tried(reversible):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        action_counts, edges = random_graph(rng, strongly_connected=seed % 2)
        explorer = Explorer(0, action_counts.__getitem__, reversible=reversible, rng=rng)
        taken = set(explore(explorer, edges))
        in_reach = np.isfinite(true_distances(len(action_counts), edges)[explorer.state])
        assert {(state, action) for state, action in edges if in_reach[state]} <= taken


def test_after_exploring_every_route_is_a_cheapest_one():
    action_counts, edges = random_graph(np.random.default_rng(5), strongly_connected=True)
    explorer = Explorer(0, action_counts.__getitem__)
    explore(explorer, edges)
    truth = true_distances(len(action_counts), edges)
    for source, target in itertools.product(range(len(truth)), repeat=2):
        state, total = source, 0
        for action in explorer.route(source, target):
            state, cost = edges[state, action]
            total += cost
        assert (state, total) == (target, truth[source, target])


def grid_edges(size, seed):
    world = GridWorld.generate(size, np.random.default_rng(seed))
    return world, {edge: (int(successor), 1.0) for edge, successor in np.ndenumerate(world.successors)}


@pytest.mark.parametrize("f", [benefit_over_distance(0), benefit_over_distance(2), lambda d, e: -d])
def test_it_ends_under_any_tradeoff(f):
    for seed in range(3):
        world, edges = grid_edges(12, seed)
        assert set(explore(Explorer(world.start, 4, f=f), edges)) == set(edges)


def walk_a_corridor(action_counts):
    """An explorer at cell 2 of five, that has walked to both ends. Actions 0 and 1 go left and right."""
    explorer = Explorer(2, action_counts.__getitem__)
    for action, cell in [(0, 1), (0, 0), (0, 0), (1, 1), (1, 2), (1, 3), (1, 4), (1, 4), (0, 3), (0, 2)]:
        explorer.observe(action, cell)
    return explorer


def test_a_rich_far_region_outweighs_a_poor_near_one():
    assert walk_a_corridor([2, 3, 2, 2, 2 + 15]).choose() == 0  # 1/1⁴ against 15/2⁴
    assert walk_a_corridor([2, 3, 2, 2, 2 + 17]).choose() == 1


@pytest.mark.parametrize(("action_counts", "otherwise"), [([2, 3, 2, 2, 2], 0), ([2, 2, 3, 2, 2], 2)])
def test_intrinsic_benefit_is_weighed_against_exploring(action_counts, otherwise):
    explorer = walk_a_corridor(action_counts)
    explorer.set_intrinsic_benefit(4, 15)
    assert explorer.choose() == otherwise
    explorer.set_intrinsic_benefit(4, 17)
    assert explorer.choose() == 1


def test_a_large_intrinsic_benefit_is_fetched_directly_and_exploring_still_ends():
    world, edges = grid_edges(10, 1)
    explorer = Explorer(world.start, 4)
    explorer.run(lambda *edge: edges[edge], max_steps=250)
    while explorer.distance(explorer.state, world.start) == np.inf:  # no way back is known yet
        explorer.run(lambda *edge: edges[edge], max_steps=1)
    distance, farthest = max((explorer.distance(explorer.state, state), state) for state in explorer.states)
    assert 3 < distance < np.inf
    explorer.set_intrinsic_benefit(farthest, 1e9)
    assert [state for state, _ in explore(explorer, edges)].index(farthest) == distance
    assert np.count_nonzero(explorer.table.successors >= 0) == len(edges)


def test_a_move_that_ends_elsewhere_changes_the_route():
    explorer = walk_a_corridor([2, 2, 2, 2, 2])
    explorer.set_intrinsic_benefit(4, 1)
    explorer.observe(explorer.choose(), 2)  # the way right is now blocked
    assert explorer.route(2, 4) is None
    assert explorer.choose() is None


@pytest.mark.parametrize(
    "call",
    [
        lambda explorer: explorer.observe(2, "b"),
        lambda explorer: explorer.observe(0, "b", cost=0),
        lambda explorer: explorer.set_intrinsic_benefit("b", 1),
        lambda explorer: explorer.set_intrinsic_benefit("a", -1),
        lambda explorer: explorer.route("a", "b"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call):
    explorer = Explorer("a", 2)
    with pytest.raises(ValueError):
        call(explorer)
    assert explorer.states == ["a"]


def test_a_grid_world_is_connected_and_its_moves_undo_each_other():
    world, edges = grid_edges(20, 0)
    assert 330 <= len(world.successors) <= 340
    assert np.isfinite(true_distances(len(world.successors), edges)).all()
    for (state, action), (successor, _) in edges.items():
        assert successor == state or edges[successor, (action + 2) % 4][0] == state


def test_reversible_learns_the_inverses_however_the_actions_are_numbered():
    world, _ = grid_edges(20, 2)
    for order in [0, 2, 1, 3], [3, 0, 2, 1]:
        renumbered = GridWorld(world.successors[:, order], world.start)
        steps = first_try_steps(renumbered, "reversible", np.random.default_rng(0))[-1]
        assert world.lower_bound <= steps <= 1.02 * world.lower_bound
