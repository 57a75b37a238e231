import numpy as np
import pytest
from scipy import ndimage

from explore_nav.errors import InputError
from explore_nav.sim.buildings import generate_building
from explore_nav.sim.floor_plans import WALL, draw_floor_plan


def check_building(seed, size_m):
    grid, start = generate_building(seed, size_m)
    assert (grid.resolution, grid.origin) == (0.05, (0, 0, 0))
    free = grid.cells == 0
    rows, columns = np.nonzero(free)
    assert max(np.ptp(rows), np.ptp(columns)) * 0.05 == pytest.approx(size_m, abs=0.11)

    assert not free[[0, -1]].any() and not free[:, [0, -1]].any()
    surface = ndimage.binary_dilation(free, np.ones((3, 3))) & ~free
    assert np.array_equal(grid.cells == 100, surface)

    clearance = (ndimage.distance_transform_edt(free) - 0.5) * grid.resolution
    start_cell = tuple(grid.cell_of(start.position))
    assert clearance[start_cell] >= 0.5
    parts, _ = ndimage.label(clearance >= 0.35)
    reached = parts == parts[start_cell]
    plan = draw_floor_plan(np.random.default_rng(seed), size_m)
    assert all(reached[space.box.window].any() for space in plan.spaces)
    assert all(reached[door.window].any() for door in plan.doors)


@pytest.mark.parametrize(("size_m", "count"), [(5, 20), (8, 10), (14, 10), (40, 1)])
def test_buildings_are_closed_and_every_room_can_be_reached(size_m, count):
    for seed in range(count):
        check_building(seed, size_m)


def test_a_seed_replays_and_seeds_differ():
    (first, start), (again, start_again), (other, _) = (generate_building(seed, 8) for seed in (1, 1, 2))
    assert np.array_equal(first.cells, again.cells) and start == start_again
    assert not np.array_equal(first.cells, other.cells)


def test_plans_have_corridors_loops_wings_and_ordinary_doors():
    plans = [draw_floor_plan(np.random.default_rng(seed), 14) for seed in range(20)]
    assert all(any(space.is_corridor for space in plan.spaces) for plan in plans)
    assert sum(len(plan.doors) >= len(plan.spaces) for plan in plans) >= 10
    filled = [sum(np.prod(space.box.shape) for space in plan.spaces) / np.prod(plan.shape) for plan in plans]
    assert min(filled) < 0.75 and max(filled) > 0.85
    assert {door.shape[1 - door.shape.index(WALL)] for plan in plans for door in plan.doors} == set(
        range(16, 21)
    )


@pytest.mark.parametrize(("seed", "size_m"), [(0, 4.9), (0, 151), (0, float("nan")), (-1, 14)])
def test_bad_arguments_are_refused(seed, size_m):
    with pytest.raises(InputError):
        generate_building(seed, size_m)
