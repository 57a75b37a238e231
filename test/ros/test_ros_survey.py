"""A survey over ROS, in a flat whose one door usually sticks."""

import pytest

pytest.importorskip("rclpy")

import numpy as np
from nav_msgs.msg import OccupancyGrid
from ros_rig import LATCHED, PATIENCE_S
from ros_robot import Robot, hall

from explore_nav.maps.grid import FREE, OCCUPIED
from explore_nav.ros.messages import grid_of
from explore_nav.sim.hazards import StickingDoor

BEFORE_THE_DOOR, BEHIND_THE_DOOR = (1.5, 1.2), (3.2, 1.8)


def test_the_room_behind_a_sticking_door_is_reliable_only_at_a_large_radius(rig):
    world = hall(5.0)
    world.cells[:26, 49:51] = OCCUPIED
    # A survey is long. At this pace, a loaded machine's pauses would pass for dead sensors.
    robot = Robot(rig, world, time_scale=8)
    rig.shared_parameters |= {"input_timeout": 3, "patience": 300}
    areas = rig.record(OccupancyGrid, "explorer/reliable_area", LATCHED)
    rig.start("driver")
    rig.start("explorer")
    rig.wait_for_end()
    robot.body.hazards.doors.append(StickingDoor(np.array([[2.5, 1.3], [2.5, 2.3]])))
    rig.wait_for(lambda: len(robot.body.hazards.visible), "the door to stick")

    def value_at(point):
        area = grid_of(areas[-1])
        return area.cells[tuple(area.cell_of(np.array(point)))]

    for radius, behind in ((3, OCCUPIED), (30, FREE)):  # with a sound door, 3 moves would do
        assert rig.set_parameter("survey_radius", radius).successful
        assert rig.trigger("survey").success
        rig.wait_for(
            lambda radius=radius: f"within {radius} moves" in rig.status["reason"], seconds=4 * PATIENCE_S
        )
        rig.wait_for(lambda behind=behind: areas and value_at(BEHIND_THE_DOOR) == behind, "the area")
        assert rig.status["state"] == "complete" and value_at(BEFORE_THE_DOOR) == FREE
    assert robot.body.collisions == 0
