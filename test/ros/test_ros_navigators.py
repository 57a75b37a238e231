"""The outputs `nav2` and `goal`, against navigators that drive straight through an empty hall."""

import math
from itertools import pairwise

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from ros_robot import START, Robot, assert_all_seen, hall

from explore_nav.driving.motion import STOP, Velocity
from explore_nav.maps.pose import Pose
from explore_nav.ros.messages import header, pose_of, stamped_pose

TOLERANCE_M = 0.25


class Navigator:
    def __init__(self, rig, robot):
        self.robot, self.goal = robot, None
        if robot:
            rig.node.create_timer(0.02, self.drive)

    def drive(self):
        body = self.robot.body
        ahead = body.pose.inverse().compose(self.goal or body.pose)
        bearing, is_there = math.atan2(ahead.y, ahead.x), math.hypot(ahead.x, ahead.y) < TOLERANCE_M
        body.command(
            STOP if is_there else Velocity(0.4 * (abs(bearing) < 0.4), min(max(2 * bearing, -1.5), 1.5))
        )
        return is_there


class Nav2(Navigator):
    """Like Nav2, it ends a replaced goal as aborted, with an empty result."""

    def __init__(self, rig, robot, name="navigate_to_pose"):
        super().__init__(rig, robot)
        self.action = pytest.importorskip("nav2_msgs.action").NavigateToPose
        self.is_active = self.answers = True
        self.fails_until, self.reach_m = 0.0, math.inf
        self.accepted_at, self.endings = [], []
        self._running = None
        self._server = ActionServer(
            rig.node,
            self.action,
            name,
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            goal_callback=self._consider,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def drive(self):
        is_there = super().drive()
        if self._running and self._running[0].is_cancel_requested:
            self._end("cancelled")
        elif self._running and self.robot.now < self.fails_until:
            self._end("failed")
        elif self._running and is_there and self.answers:
            self._end("arrived")

    def _consider(self, request):
        is_in_reach = pose_of(request.pose.pose).distance_to(self.robot.body.pose) < self.reach_m
        return GoalResponse.ACCEPT if self.is_active and is_in_reach else GoalResponse.REJECT

    def _end(self, ending):
        (handle, done), self._running, self.goal = self._running, None, None
        {"cancelled": handle.canceled, "arrived": handle.succeed}.get(ending, handle.abort)()
        self.endings.append(ending)
        done.set_result(ending)

    async def _execute(self, handle):
        if self._running:
            self._end("replaced")
        self._running = handle, (done := Future())
        self.goal = pose_of(handle.request.pose.pose)
        self.accepted_at.append(self.robot.now)
        result = self.action.Result()
        if await done == "failed" and hasattr(result, "error_code"):
            result.error_code = 208
        return result


def assert_explored_without_our_velocity(rig, robot):
    rig.wait_for_end()
    assert robot.body.pose.distance_to(START) < 0.5
    assert_all_seen(robot.body.mapper.grid(), robot.world)
    assert rig.node.count_publishers("/cmd_vel") == 0


def test_replaced_goals_are_not_failures_and_pause_reset_and_shutdown_cancel(rig):
    robot = Robot(rig, hall(9.0), time_scale=4)
    nav2 = Nav2(rig, robot)
    rig.start("driver")  # as when only a parameter file names the output
    explorer = rig.start("explorer", output="nav2")
    rig.wait_for(lambda: "replaced" in nav2.endings, "a goal to be replaced")
    rig.trigger("pause")
    rig.wait_for(lambda: nav2.endings[-1] == "cancelled", "the goal to be cancelled")
    rig.trigger("start")
    rig.wait_for(lambda: robot.body.pose.x > 3.0, "progress")
    rig.trigger("reset")
    rig.wait_for_state("home")
    assert robot.body.pose.distance_to(START) < 0.5
    rig.trigger("start")
    assert_explored_without_our_velocity(rig, robot)
    assert "gave the goal up" not in rig.log(explorer)
    lives = [end - start for start, end in pairwise(nav2.accepted_at)]
    assert min(life for life, ending in zip(lives, nav2.endings, strict=False) if ending == "replaced") > 1.2

    rig.publisher(PoseStamped, "goal_pose").publish(stamped_pose(Pose(7.0, 1.2), header(0, "map")))
    rig.wait_for(lambda: nav2.goal and nav2.goal.x > 6, "the goal to be passed on")
    explorer.terminate()
    assert rig.wait_for_exit(explorer) == 0 and nav2.endings[-1] == "cancelled"


def test_a_server_that_is_elsewhere_then_inactive_then_failing_then_mute(rig):
    robot = Robot(rig, time_scale=4)
    elsewhere = Nav2(rig, None, "/robot2/navigate_to_pose")
    rig.start("explorer", output="nav2")
    rig.wait_for_words("no NavigateToPose server at /navigate_to_pose", "/robot2/navigate_to_pose")
    assert rig.status["state"] == "waiting" and not elsewhere.accepted_at

    nav2 = Nav2(rig, robot)
    nav2.is_active = nav2.answers = False
    rig.wait_for_words("Nav2 rejects goals")
    assert rig.status["state"] == "waiting"
    nav2.is_active, nav2.fails_until = True, robot.now + 10
    assert_explored_without_our_velocity(rig, robot)
    assert "failed" in nav2.endings and "arrived" not in nav2.endings


def test_nav2_action_chooses_the_server(rig):
    robot = Robot(rig)
    usual, named = Nav2(rig, None), Nav2(rig, robot, "fleet/go_to")
    rig.start("explorer", output="nav2", nav2_action="fleet/go_to")
    rig.wait_for(lambda: named.accepted_at, "a goal at the named server")
    assert usual.goal is None


def test_a_server_that_rejects_all_but_the_nearest_goals_ends_the_run_with_a_reason(rig):
    robot = Robot(rig, time_scale=4)
    Nav2(rig, robot).reach_m = 0.5
    rig.start("explorer", output="nav2", patience=5)
    rig.wait_for_state("incomplete")


def test_the_goal_topic_alone(rig):
    robot = Robot(rig, time_scale=4)
    rig.start("explorer", "-r", "explorer/goal:=goal_pose", output="goal")
    rig.wait_for_words("no navigator subscribes to /goal_pose")
    navigator = Navigator(rig, robot)
    rig.node.create_subscription(
        PoseStamped, "goal_pose", lambda goal: setattr(navigator, "goal", pose_of(goal.pose)), 10
    )
    rig.wait_for(lambda: robot.body.pose.x > 2.5, "progress")
    rig.trigger("pause")
    rig.wait_for(lambda: not any(robot.body.velocity), "a standstill")
    assert navigator.goal.distance_to(robot.body.pose) < 0.5
    rig.trigger("reset")
    rig.wait_for_state("home")
    rig.trigger("start")
    assert_explored_without_our_velocity(rig, robot)
