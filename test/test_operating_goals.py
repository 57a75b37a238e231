"""Places of interest, and driving to where the operator says."""

import math

import numpy as np
import pytest
from scenes import Scene, building, partition, three_rooms, two_rooms

from explore_nav.maps.pose import Pose
from explore_nav.planning.interests import REACHED_M
from explore_nav.planning.tasks import State

MIDDLE = Pose(6.0, 1.5, math.pi / 2)
FAR_CORNERS = np.array((0.7, 0.7)), np.array((11.3, 0.7))


def row_of_rooms():
    return building(12, 3, *partition(2.5, 3, (1.9, 2.8)), *partition(4.5, 3, (0.3, 1.2)),
                    *partition(7.5, 3, (0.3, 1.2)), *partition(9.5, 3, (1.9, 2.8)))  # fmt: skip


def first_near(scene, place, metres):
    """The tick, or inf."""
    near = np.flatnonzero(np.hypot(*(scene.track - place).T) <= metres)
    return near[0] if len(near) else math.inf


def test_a_place_of_interest_is_reached_sooner_and_the_building_is_still_finished():
    plain = Scene(row_of_rooms(), MIDDLE)
    plain.assert_completes()
    place = max(FAR_CORNERS, key=lambda corner: first_near(plain, corner, 3))
    listed, clicked = (
        Scene(row_of_rooms(), MIDDLE, interest_points=place.tolist()),
        Scene(row_of_rooms(), MIDDLE),
    )
    clicked.wait(1)
    assert clicked.explorer.add_interest(place).accepted
    listed.assert_completes()
    clicked.run_until(lambda: not clicked.explorer.knowledge.interests.pending)
    for scene in (listed, clicked):
        assert first_near(scene, place, REACHED_M) < 0.8 * first_near(plain, place, 3)


def test_places_of_interest_that_cannot_be_reached_do_not_keep_the_mission_from_ending():
    scene = Scene(two_rooms(), interest_points=[40.0, 40.0, 4.25, 0.5, -3.0, 1.0])
    scene.assert_completes(seconds=90)
    for wild in ((math.nan, 0), (1e12, 0)):
        assert not scene.explorer.add_interest(np.array(wild)).accepted


def test_a_place_of_interest_clicked_after_the_end_is_visited_on_start():
    scene = Scene(building(4, 3))
    scene.assert_completes()
    assert "call start" in scene.explorer.add_interest(np.array((3.3, 2.3))).message
    scene.explorer.start()
    scene.assert_completes()
    assert first_near(scene, (3.3, 2.3), REACHED_M) < math.inf


def test_goals_are_driven_to_during_and_after_exploring():
    scene = Scene(three_rooms())
    scene.wait(3)
    for goal in (Pose(0.8, 2.3, -2.0), Pose(7.0, 0.7, 1.0)):
        driven = scene.distance
        assert scene.explorer.go_to(goal).accepted
        scene.run_until(lambda: scene.state is not State.NAVIGATING)
        assert scene.state is State.PAUSED
        scene.assert_at(goal)
        assert scene.distance - driven < 9  # the taut way to the far one is 7.6 m
        scene.explorer.start()
        scene.assert_completes()


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        (Pose(3.05, 2.0), "obstacle"),
        (Pose(0.1, 2.0), "too near"),
        (Pose(7.0, 2.9), "nothing has been seen"),
        (Pose(1e300, 0), "nothing has been seen"),
        (Pose(4.5, 0.8), "wide enough"),
        (Pose(1, 2, math.nan), "finite"),
    ],
)
def test_an_unreachable_goal_is_refused_with_the_reason_and_changes_nothing(goal, reason):
    scene = Scene(building(8, 3, *partition(3, 3, (0.7, 1.05))), Pose(2.5, 0.87), autostart=False)
    assert "not known yet" in scene.explorer.go_to(Pose(1, 2)).message
    scene.wait(1.5)
    status = scene.explorer.status
    answer = scene.explorer.go_to(goal)
    assert not answer.accepted
    assert reason in answer.message
    assert scene.explorer.status == status
