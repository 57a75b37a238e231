"""Whole missions, with the simulator, the explorer and the driver as three processes."""

import pytest

pytest.importorskip("rclpy")

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, PointStamped, PoseStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from ros_rig import LATCHED
from ros_robot import LIDAR_RANGE_M, START, assert_all_seen, assert_at_start, flat
from sensor_msgs.msg import BatteryState
from visualization_msgs.msg import MarkerArray

from explore_nav.maps.files import save_map
from explore_nav.maps.grid import OCCUPIED, Grid
from explore_nav.maps.pose import Pose
from explore_nav.ros.messages import grid_message, grid_of, header, pose_of, stamped_pose


class Flat:
    def __init__(self, rig, *simulator_arguments):
        self.rig = rig
        save_map(flat(), rig.folder / "flat.yaml")
        rig.shared_parameters |= {
            "world": str(rig.folder / "flat.yaml"),
            "start": list(START),
            "lidar_range": LIDAR_RANGE_M,
            "publish_clock": True,
            "time_scale": 4,
            "use_sim_time": True,
        }
        self.odometry = rig.record(Odometry, f"{rig.namespace}/odom")
        self.maps = rig.record(OccupancyGrid, f"{rig.namespace}/map", LATCHED)
        self.simulator = rig.start("simulator", *simulator_arguments)
        rig.start("driver")

    @property
    def pose(self):
        return pose_of(self.odometry[-1].pose.pose) if self.odometry else START

    @property
    def farthest_x(self):
        return max(message.pose.pose.position.x for message in self.odometry)

    def wait_until_away(self, metres):
        self.rig.wait_for(lambda: self.pose.distance_to(START) > metres, "the robot to leave")

    def wait_until_still(self):
        def speeds():
            return [(m.twist.twist.linear.x, m.twist.twist.angular.z) for m in self.odometry[-20:]]

        self.rig.wait_for(lambda: not np.any(speeds()), "a standstill")

    def assert_explored(self):
        self.rig.wait_for_end()
        self.wait_until_still()
        assert_at_start(self.pose)
        assert_all_seen(grid_of(self.maps[-1]), flat())
        assert "collision" not in self.rig.log(self.simulator)


def test_it_explores_pauses_resumes_obeys_reset_and_completes(rig):
    world = Flat(rig)
    markers = rig.record(MarkerArray, "explorer/markers")
    diagnostics = rig.record(DiagnosticArray, "/diagnostics")
    rig.start("explorer")
    world.wait_until_away(0.6)

    assert rig.trigger("pause").success
    rig.wait_for_state("paused")
    world.wait_until_still()
    paused_at = world.pose
    rig.watch(1.0)
    assert world.pose == paused_at

    assert rig.trigger("start").success
    world.wait_until_away(2.2)
    area = float(rig.status["area_m2"])
    assert rig.trigger("reset").success
    rig.wait_for_state("home")
    world.wait_until_still()
    assert_at_start(world.pose)
    assert float(rig.status["area_m2"]) > area - 0.3

    assert rig.trigger("start").success
    world.assert_explored()
    drawn = {marker.ns for array in markers for marker in array.markers}
    assert drawn >= {"states", "regions", "weights", "goal", "path", "trail", "home", "tour"}
    assert {array.status[0].name for array in diagnostics} == {"/explorer", "/driver"}
    assert rig.trigger("save").success and list(rig.saves.rglob("map.yaml"))


def test_a_killed_explorer_resumes_and_keeps_its_first_home(rig):
    rig.watch_namespace("/robot1")
    world = Flat(rig, "-r", "map:=unused")
    rig.start("mapper")
    first = rig.start("explorer", checkpoint_period=2)
    world.wait_until_away(2.0)
    first.kill()
    world.wait_until_still()

    rig.start("explorer", resume_from="latest")
    world.assert_explored()
    goals = rig.publisher(PoseStamped, "/robot1/goal_pose")
    goals.publish(stamped_pose(Pose(1.8, 1.8), header(0, "map")))
    rig.wait_for_state("paused")
    assert rig.trigger("reset").success
    rig.wait_for_state("home")
    world.wait_until_still()
    assert_at_start(world.pose)


def test_goals_clicks_a_keep_out_mask_and_the_battery(rig):
    world = Flat(rig)
    mask = Grid(np.full((30, 40), OCCUPIED, np.int8), 0.1, Pose(4.0, 0.0))
    rig.node.create_publisher(OccupancyGrid, "keepout_filter_mask", LATCHED).publish(
        grid_message(mask, header(0, "map"))
    )
    explorer = rig.start("explorer", autostart=False, battery_reserve=0.2)
    goals, clicks = rig.publisher(PoseStamped, "goal_pose"), rig.publisher(PointStamped, "clicked_point")
    rig.wait_for(lambda: rig.status.get("cost_home_m") == "0.0", "the robot to know its place")
    assert rig.status["state"] == "paused"

    goals.publish(stamped_pose(Pose(1.0, 0.1), header(0, "map")))
    rig.wait_for_words("goal_pose refused", "obstacle", key="last_answer")
    assert "goal_pose refused" in rig.log(explorer)
    goals.publish(stamped_pose(Pose(1.0, 1.0), header(0, "nowhere")))
    rig.wait_for_words("goal_pose refused", "nowhere", key="last_answer")
    goal = Pose(1.8, 0.7, -2.0)
    goals.publish(stamped_pose(goal, header(0, "/map")))
    rig.wait_for_words("arrived at the goal")
    assert world.pose.distance_to(goal) < 0.1 and world.pose.yaw == pytest.approx(goal.yaw, abs=0.15)

    clicks.publish(PointStamped(header=header(0, "map"), point=Point(x=3.2, y=1.5)))
    rig.wait_for_words("(3.2, 1.5) is now a place of interest", key="last_answer")
    rig.trigger("start")
    rig.wait_for_words("battery")
    battery = rig.publisher(BatteryState, "battery_state")
    rig.node.create_timer(0.2, lambda: battery.publish(BatteryState(percentage=0.9)))
    rig.wait_for_state("complete", "incomplete")
    assert 2.7 < world.farthest_x < 4.0
