"""Home in time. `BUDGET_MISSIONS=50 pytest -s test/test_operating_budgets.py -k never_late` runs more."""

import math
import os

import numpy as np
import pytest
from scenes import START, Scene, building, three_rooms, two_rooms

from explore_nav.maps.pose import Pose
from explore_nav.parameters import Parameters
from explore_nav.planning.budget import Budget
from explore_nav.planning.tasks import State
from explore_nav.sim.buildings import generate_building

RESERVE = 0.2
FAULTS = ((), ("latency", "drift"), ("slip", "dropouts"), ("people",))


def battery(lasting_s):
    """For a scene's `spoil`: a level in whole percent, once a second, that is at the reserve by then."""

    def spoil(scene, readings):
        if round(scene.now * 10) % 10 == 1:
            scene.explorer.set_battery(round(0.5 - (0.5 - RESERVE) * scene.now / lasting_s, 2))
        return readings

    return spoil


@pytest.mark.parametrize("seed", range(int(os.environ.get("BUDGET_MISSIONS", 3))))
def test_the_robot_is_never_late(seed):
    seconds = float(np.random.default_rng(seed).uniform(45, 75))
    name = ("time_budget", "distance_budget", "battery_reserve")[seed % 3]
    limit = {"time_budget": seconds, "distance_budget": 0.4 * seconds, "battery_reserve": RESERVE}[name]
    grid, start = generate_building(seed, 16)
    scene = Scene(grid, start, spoil=battery(seconds), seed=seed, faults=FAULTS[seed % 4], **{name: limit})
    scene.finish(State.INCOMPLETE)

    spent = scene.distance / limit if name == "distance_budget" else scene.now / seconds
    print(f"{name}: home after {spent:.0%} of it, having seen {scene.coverage:.0%}")
    assert "budget" in scene.reason or name in scene.reason
    scene.assert_at(start)
    assert 0.3 < spent <= 1


def test_start_renews_the_budget_until_the_building_is_done():
    scene = Scene(three_rooms(), distance_budget=7.0)
    scene.finish(State.INCOMPLETE)
    assert scene.distance <= 7
    scene.explorer.set_parameters(scene.explorer.parameters.updated({"distance_budget": 25.0}))
    scene.explorer.start()
    assert scene.explorer.status.distance_m == 0
    scene.assert_completes()


def test_a_frontier_beyond_the_budget_is_looked_into_from_afar():
    scene = Scene(building(14, 1.6), Pose(0.8, 0.8), distance_budget=9.0, lidar_range=6.0)
    scene.finish(State.INCOMPLETE)
    assert scene.explorer.status.area_m2 > 1.6 * 8  # standing still shows under 7 m of the corridor
    assert scene.distance <= 9


def test_a_budget_set_during_the_run_turns_the_robot_back_and_a_later_goal_is_still_obeyed():
    scene = Scene(three_rooms())
    scene.run_until(lambda: scene.distance > 2)
    scene.explorer.set_parameters(scene.explorer.parameters.updated({"time_budget": 24.0}))
    scene.finish(State.INCOMPLETE)
    assert scene.now <= 24
    scene.assert_at(START)
    assert scene.explorer.go_to(Pose(2.0, 1.5)).accepted
    scene.run_until(lambda: scene.state is not State.NAVIGATING)
    scene.assert_at(Pose(2.0, 1.5))


def test_a_reserve_waits_for_a_battery_that_knows_its_level():
    scene = Scene(two_rooms(), battery_reserve=RESERVE)
    for unknown in (math.nan, -1.0, 87.0):
        scene.explorer.set_battery(unknown)
    scene.wait(2)
    assert (scene.state, scene.distance) == (State.WAITING, 0)
    assert "battery" in scene.reason
    scene.explorer.set_battery(0.15)
    scene.finish(State.INCOMPLETE)
    assert "battery_reserve" in scene.reason
    assert scene.distance < 0.1


def test_an_idle_hour_does_not_flatter_the_drain():
    def range_after(idle_s):
        budget = Budget()
        budget.set_battery(0, 0.5, is_working=False)
        budget.set_battery(idle_s, 0.5, is_working=False)
        budget.set_battery(idle_s + 100, 0.4, is_working=True)
        return budget.range_left(idle_s + 100, Parameters(battery_reserve=RESERVE))

    assert range_after(3600) == range_after(1)
