"""The survey. `SURVEY_SEEDS=10 pytest -s test/test_survey.py -k usually_sticks` prints what it costs."""

import os

import numpy as np
import pytest
from scenes import FIRST_DOORWAY, ROBOT, START, Scene, building, graph_of, partition, shut_door

from explore_nav.maps.grid import FREE
from explore_nav.maps.pose import Pose
from explore_nav.planning.archive import Archive
from explore_nav.planning.doorways import find_doorways
from explore_nav.planning.experience import Experience
from explore_nav.planning.explorer import Explorer
from explore_nav.planning.places import Places
from explore_nav.planning.tasks import State

NEAR_ROOM, FAR_ROOM = (1.0, 2.0), (3.7, 1.0)
SMALL, LARGE = 3.0, 30.0  # the far room is within three moves if the door works


def flat():
    return building(5, 3, *partition(3, 3, (0.4, 1.3)))


def explored_flat(**parameters):
    scene = Scene(flat(), lidar_beams=180, patience=300.0, **parameters)
    scene.finish(State.COMPLETE, 600)
    return scene


def ask(scene, radius):
    scene.explorer.set_parameters(scene.explorer.parameters.updated({"survey_radius": radius}))
    assert scene.explorer.survey().accepted


def survey(scene, radius):
    began, driven = scene.now, scene.distance
    ask(scene, radius)
    scene.finish(State.COMPLETE, 3000)
    scene.assert_at(START)
    print(f"{scene.reason}; {scene.now - began:.0f} s, {scene.distance - driven:.0f} m")


def is_reliable(scene, position):
    area = scene.explorer.reliable_area()
    return area.cells[tuple(area.cell_of(np.array(position)))] == FREE


@pytest.mark.parametrize("seed", range(int(os.environ.get("SURVEY_SEEDS", 1))))
def test_the_room_behind_a_door_that_usually_sticks_needs_a_large_radius(seed):
    scene = explored_flat(sticking_door=np.ravel(FIRST_DOORWAY).tolist(), seed=seed)
    survey(scene, SMALL)
    assert is_reliable(scene, NEAR_ROOM)
    assert not is_reliable(scene, FAR_ROOM)
    survey(scene, LARGE)
    assert is_reliable(scene, NEAR_ROOM)
    assert is_reliable(scene, FAR_ROOM)


def test_a_door_that_works_is_tried_a_few_times_and_what_is_known_is_not_tried_again():
    scene = explored_flat()
    assert scene.explorer.reliable_area() is None
    survey(scene, LARGE)
    tries, area = scene.explorer.experience.tries, scene.explorer.reliable_area()
    assert is_reliable(scene, FAR_ROOM)
    assert 0 < len(tries) <= 8
    assert tries[:, 3].all()
    scene.wait(1)
    assert scene.explorer.reliable_area() is area
    survey(scene, LARGE)
    assert "in 0 moves" in scene.reason
    assert is_reliable(scene, FAR_ROOM)


def test_a_door_that_works_lets_the_room_in_at_the_small_radius_too():
    scene = explored_flat(survey_epsilon=1.0)
    survey(scene, SMALL)
    assert is_reliable(scene, FAR_ROOM)


def test_a_door_that_has_shut_for_good_is_found_out():
    scene = explored_flat()
    scene.robot.hazards.doors.append(shut_door(FIRST_DOORWAY, scene.now))
    survey(scene, SMALL)
    assert not is_reliable(scene, FAR_ROOM)


def test_open_floor_takes_no_move_and_ends_at_the_radius():
    scene = Scene(building(7, 2), autostart=False)
    assert not scene.explorer.survey().accepted
    scene.wait(2)
    survey(scene, 3.0)
    assert scene.distance == 0
    assert is_reliable(scene, (3.2, 1.0))
    assert not is_reliable(scene, (5.0, 1.0))


def test_a_survey_is_paused_saved_and_resumed_in_a_new_explorer(tmp_path):
    scene = explored_flat(save_folder=str(tmp_path))
    ask(scene, LARGE)
    scene.run_until(lambda: len(scene.explorer.experience.tries) == 1)
    scene.explorer.pause()
    scene.wait(1)
    driven, tries = scene.distance, scene.explorer.experience.tries
    scene.wait(3)
    assert (scene.state, scene.distance) == (State.PAUSED, driven)
    assert Archive(scene.explorer).save().accepted

    scene.explorer = Explorer(
        scene.explorer.parameters.updated({"resume_from": "latest", "autostart": False})
    )
    Archive(scene.explorer)
    scene.wait(1)
    assert scene.state is State.PAUSED
    assert is_reliable(scene, NEAR_ROOM)
    assert np.array_equal(scene.explorer.experience.tries, tries)
    scene.explorer.start()
    scene.finish(State.COMPLETE)
    assert "surveyed" in scene.reason
    assert is_reliable(scene, FAR_ROOM)
    scene.assert_at(START)


def test_a_survey_keeps_to_a_budget_and_to_the_limits():
    scene = explored_flat()
    scene.explorer.set_parameters(scene.explorer.parameters.updated({"distance_budget": 5.0}))
    driven = scene.distance
    ask(scene, LARGE)
    scene.finish(State.INCOMPLETE)
    assert "call survey" in scene.reason
    assert scene.distance - driven <= 5
    scene.explorer.set_parameters(scene.explorer.parameters.updated({"boundary": [0, 0, 3, 0, 3, 3, 0, 3]}))
    survey(scene, LARGE)
    assert not is_reliable(scene, FAR_ROOM)


def test_doorways_are_gaps_in_walls_and_not_corridors_or_gaps_beside_furniture():
    assert np.abs(find_doorways(flat(), ROBOT.robot_radius) - (3.05, 0.85)).max() < 0.5
    for grid in (building(6, 1.1), building(4, 3, (1.5, 0.9, 2.5, 2.1))):
        assert not len(find_doorways(grid, ROBOT.robot_radius))


def test_exploring_s_crossings_and_waits_are_the_prior_of_a_doorway():
    places, experience = Places(graph_of(flat()), START, np.empty((0, 2)), ROBOT), Experience()
    near, far = min(places.passages, key=lambda pair: places.positions[pair[0], 0])
    action = places.moves[near].index(far)

    def passed_and_failed():
        counts = places.counts(experience)
        return counts[near, action, far], counts[near, action, near]

    assert passed_and_failed() == pytest.approx((0, 0), abs=0.1)
    outwards = np.linspace((1, 0.85), (4, 0.85), 13)
    experience.restore(outwards, np.array([(3.05, 0.8, 2)]), experience.tries)
    assert passed_and_failed() == pytest.approx((1, 2), abs=0.1)
    experience.note_try(Pose(3.05, 0.85, 0), passed=False)
    experience.note_try(Pose(3.05, 0.85, np.pi), passed=True)
    assert passed_and_failed() == pytest.approx((1, 3), abs=0.1)
