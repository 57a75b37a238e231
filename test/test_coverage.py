import runpy

import numpy as np
import pytest
from scipy import ndimage

from explore_nav.errors import InputError
from explore_nav.maps.files import save_map
from explore_nav.maps.grid import Grid
from explore_nav.sim.buildings import generate_building
from explore_nav.sim.coverage import find_floor, score_coverage


def two_rooms(door_cells):
    """4 x 3 m each, side by side, with a door in the middle of the wall between them."""
    solid = np.ones((64, 166), bool)
    solid[2:62, 2:82] = solid[2:62, 84:164] = False
    solid[24 : 24 + door_cells, 82:84] = False
    return solid


def test_a_room_is_seen_from_one_place_and_a_narrow_gap_leads_to_no_more_floor():
    coverage = score_coverage(two_rooms(10), 0.05, np.array([[2.1, 1.6]]), 8)
    assert coverage.floor_m2 == pytest.approx(12, abs=0.15)  # less the corners
    assert coverage.fraction == 1 and coverage.first_index(1) == 0


def test_range_limits_what_is_seen():
    coverage = score_coverage(two_rooms(0), 0.05, np.array([[2.1, 1.6]]), 1)
    assert coverage.fraction * coverage.floor_m2 == pytest.approx(np.pi, rel=0.06)
    assert coverage.first_index(0.5) is None


def test_the_next_room_is_seen_from_its_door():
    points = np.linspace((1, 1.6), (6, 1.6), 501)
    coverage = score_coverage(two_rooms(16), 0.05, points, 8)
    assert 0.5 < coverage.curve[0] < 0.7 and (np.diff(coverage.curve) >= 0).all()
    assert np.diff(coverage.indices).mean() == pytest.approx(15, abs=0.1)
    assert points[coverage.first_index(0.99), 0] == pytest.approx(4.2, abs=0.2)


def test_a_start_beside_a_wall_takes_the_floor_on_its_own_side():
    solid = two_rooms(0)
    assert np.array_equal(find_floor(solid, 0.05, (4.05, 1.6)), find_floor(solid, 0.05, (2, 1.6)))
    solid[:, :78] = True  # now a slot too narrow for the disc, next to a room that is not
    assert find_floor(solid, 0.05, (4.05, 1.6)).sum() == 60 * 4


@pytest.mark.parametrize("start", [(0.01, 0.01), (-1, 1), (1, 99)])
def test_a_start_outside_free_space_is_refused(start):
    with pytest.raises(InputError, match="free space"):
        score_coverage(two_rooms(0), 0.05, np.array([start]), 8)


@pytest.mark.parametrize(
    ("resolution", "lidar_range", "crop"), [(0.05, 8, 0), (0.0504, 3.5, 0), (0.04, 2, 21)]
)
def test_agrees_with_the_referee(shared, tmp_path, resolution, lidar_range, crop):
    cells = generate_building(3)[0].cells[crop:, crop:]  # cropping lets rays leave the grid
    solid = cells != 0
    rng = np.random.default_rng(0)
    places = (np.argwhere(ndimage.distance_transform_edt(~solid) > 13)[:, ::-1] + 0.5) * resolution
    points = rng.choice(places, 7).repeat(10, axis=0) + rng.uniform(-0.15, 0.15, (70, 2))
    save_map(Grid(cells, resolution), tmp_path / "world.yaml")
    np.savetxt(tmp_path / "run.csv", np.c_[range(70), points], delimiter=",", header="t,x,y", comments="")

    score = runpy.run_path(str(shared / "referee.py"))["score"]
    expected = score(tmp_path / "world.yaml", tmp_path / "run.csv", lidar_range)
    coverage = score_coverage(solid, resolution, points, lidar_range)
    assert 0.3 < expected["coverage"] < 0.99
    assert coverage.fraction == pytest.approx(expected["coverage"], abs=1e-4)
    assert coverage.floor_m2 == pytest.approx(expected["floor_m2"], abs=0.05)
