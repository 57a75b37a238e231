"""The terrain and the state graph: kept up to date they equal fresh ones, and they lose no gap."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scenes import ROBOT, Scene, building, centres, graph_of, show_map
from scipy import ndimage

from explore_nav.maps.grid import FREE, OCCUPIED, UNKNOWN, Grid
from explore_nav.maps.pose import Pose
from explore_nav.planning.state_graph import NO_STATE
from explore_nav.planning.tasks import State


def changing_maps(rng, count):
    """Views of one floor that grow, shrink and shift by parts of a cell, while it is redrawn in places."""
    floor = np.full((260, 300), FREE, np.int8)
    frame = Pose(*rng.uniform(-3, 3, 3).tolist())
    low, high = np.array((60, 60)), np.array((200, 240))
    for index in range(count):
        for _ in range(rng.integers(1, 6) if index else 90):
            (row, column), (height, width) = rng.integers(0, floor.shape), rng.choice((1, 2, 8, 70), 2)
            floor[row : row + height, column : column + width] = rng.choice(
                (FREE, OCCUPIED, OCCUPIED, UNKNOWN)
            )
        if rng.random() < 0.5:
            low, high = rng.integers(0, 60, 2), floor.shape - rng.integers(0, 60, 2)
        corner = (low + rng.uniform(-0.2, 0.2, 2))[::-1] * 0.05
        yield Grid(
            floor[low[0] : high[0], low[1] : high[1]].copy(), 0.05, frame.compose(Pose(*corner.tolist()))
        )


def layer_under(graph, name, grid):
    return graph.canvas.read(name, graph.canvas.cell_of(centres(grid)))


def fresh_twin(first, grid):
    """A new graph of `grid`, with its tiles placed as those of a graph that began with `first`."""
    graph = graph_of(replace(first, cells=np.full((1, 1), UNKNOWN, np.int8)))
    show_map(graph, grid)
    return graph


@pytest.mark.parametrize("seed", range(5))
def test_a_graph_kept_through_changing_maps_equals_one_built_afresh(seed):
    first, *later = changing_maps(np.random.default_rng(seed), 9)
    kept = graph_of(first)
    for grid in later:
        kept.goals.distance_rows(np.flatnonzero(kept.alive))  # rows that are held must be mended too
        if not show_map(kept, grid):
            continue
        fresh = fresh_twin(first, grid)
        for name in ("view", "effort"):
            assert (layer_under(kept, name, grid) == layer_under(fresh, name, grid)).all()
        assert kept.terrain.floor_cells == fresh.terrain.floor_cells
        assert sorted(kept.terrain.frontier.tolist()) == sorted(fresh.terrain.frontier.tolist())
        states = np.flatnonzero(fresh.alive)
        twins = kept.states_at(fresh.cells[states])
        assert sorted(twins) == np.flatnonzero(kept.alive).tolist()
        assert (kept.cells[twins] == fresh.cells[states]).all()
        rows = kept.goals.distance_rows(twins)
        assert np.allclose(rows[:, twins], fresh.goals.distance_rows(states)[:, states], rtol=1e-4)
        assert np.isinf(rows[:, ~kept.alive]).all()


@pytest.mark.parametrize("seed", range(5))
def test_states_are_joined_exactly_where_the_floor_that_fits_the_robot_is(seed):
    first, *later = changing_maps(np.random.default_rng(seed), 5)
    graph = graph_of(first)
    grid = [first, *(grid for grid in later if show_map(graph, grid))][-1]
    room = ndimage.distance_transform_edt(grid.cells != OCCUPIED) * grid.resolution
    fits = layer_under(graph, "state", grid) > 0
    has_room = room >= ROBOT.robot_radius + ROBOT.safety_margin - 1e-9
    assert not (fits & ~has_room).any()
    assert fits[ndimage.binary_erosion(grid.cells == FREE, np.ones((3, 3))) & has_room].all()

    parts, _ = ndimage.label(graph.canvas["state"], np.ones((3, 3)))
    states = np.flatnonzero(graph.alive)
    part = parts.ravel()[graph.canvas.flat(graph.cells[states])]
    assert (np.isfinite(graph.goals.distance_rows(states)[:, states]) == (part[:, None] == part)).all()


def test_an_open_hall_has_few_states_and_nearly_straight_distances():
    graph = graph_of(building(12, 12))
    assert np.count_nonzero(graph.alive) < 2 * 12 * 12
    states = np.flatnonzero(graph.alive)[::7]
    straight = np.linalg.norm(graph.positions(states)[:, None] - graph.positions(states), axis=2)
    distances = graph.goals.distance_rows(states)[:, states]
    assert (distances >= straight - 1e-4).all()
    assert (distances <= 1.1 * straight + 0.8).all()


def room_with_gap(rng, width, resolution=0.05):
    """A room cut in two by a wall at any angle, with one gap. Returns it and the gap's pose."""
    gap = Pose(*rng.uniform(1.9, 2.7, 2).tolist(), rng.uniform(0, math.tau))
    grid = Grid(np.full((round(4.6 / resolution),) * 2, FREE, np.int8), resolution)
    through, along = np.abs(np.moveaxis(gap.to_local(centres(grid)), -1, 0))
    grid.cells[(through < rng.uniform(0.08, 0.4)) & (along >= width / 2)] = OCCUPIED
    grid.cells[(0, -1), :] = grid.cells[:, (0, -1)] = OCCUPIED
    return grid, gap


def is_passable(grid, gap):
    graph = graph_of(grid)
    one, other = graph.states_at(graph.canvas.cell_of(gap.to_parent(np.array([(-1.0, 0.3), (1.0, -0.3)]))))
    assert NO_STATE not in (one, other)
    return math.isfinite(graph.goals.distance(one, other))


@pytest.mark.parametrize("resolution", [0.03, 0.05])
def test_every_gap_of_60_centimetres_is_a_way_and_none_narrower_than_the_robot(resolution):
    rng = np.random.default_rng(0)
    assert all(is_passable(*room_with_gap(rng, 0.6, resolution)) for _ in range(120))
    assert not any(is_passable(*room_with_gap(rng, 0.34, resolution)) for _ in range(30))


@pytest.mark.parametrize("seed", range(6))
def test_the_robot_drives_through_a_gap_of_60_centimetres_and_back(seed):
    grid, gap = room_with_gap(np.random.default_rng(seed), 0.6)
    start, beyond = gap.compose(Pose(-1.0, 0.6)), gap.compose(Pose(1.0, 0.6))
    scene = Scene(grid, start)
    scene.assert_completes()
    assert scene.explorer.go_to(beyond).accepted
    scene.run_until(lambda: scene.state is State.PAUSED, 30)
    scene.explorer.reset()
    scene.finish(State.HOME, 30)


def test_a_map_of_200_metres_of_open_floor_keeps_d_and_a_within_the_budget():
    # Coarse cells keep this quick; the number of states is the same at any resolution.
    graph = graph_of(Grid(np.full((1000, 1000), FREE, np.int8), 0.2), ROBOT.updated({"memory_budget": 16.0}))
    corners = graph.states_at(graph.canvas.cell_of(np.array([(1.0, 1.0), (199.0, 199.0)])))
    for state in range(0, graph.goals.state_count, 2000):
        graph.goals.first_actions(state)
    assert graph.goals.state_count > 60_000
    assert graph.goals.distance(*corners) == pytest.approx(198 * math.sqrt(2), rel=0.01)
    assert graph.goals.nbytes <= 16e6
