"""Explore with a robot whose base and lidar are running: `robot:=turtlebot3_burger slam:=true`."""

import os

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, EmitEvent, OpaqueFunction, RegisterEventHandler
from launch.events import matches_action
from launch_ros.actions import LifecycleNode, Node
from launch_ros.event_handlers import OnStateTransition
from launch_ros.events.lifecycle import ChangeState
from lifecycle_msgs.msg import Transition

from explore_nav.parameters import DRIVER, EXPLORER
from explore_nav.ros import launching


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *launching.common_arguments(EXPLORER, DRIVER, use_rviz="false"),
            DeclareLaunchArgument("slam", default_value="false", description="Start slam_toolbox too."),
            DeclareLaunchArgument(
                "slam_params_file",
                default_value="",
                description="slam_toolbox's parameters, in place of ours.",
            ),
            OpaqueFunction(function=_nodes),
        ]
    )


def _nodes(context: LaunchContext) -> list[Action]:
    drives = launching.given_values(context, EXPLORER).get("output", "cmd_vel") == "cmd_vel"
    return [
        launching.our_node(context, EXPLORER),
        *([launching.our_node(context, DRIVER)] if drives else []),
        *(_slam_toolbox(context) if launching.is_set(context, "slam") else []),
        *launching.rviz(context),
    ]


def _slam_toolbox(context: LaunchContext) -> list[Action]:
    own_file = launching.given_file(context, "slam_params_file")
    ours = launching.given_values(context, EXPLORER)
    frames = {name: ours[name] for name in ("map_frame", "base_frame") if ours.get(name)}
    settings = [own_file] if own_file else [launching.shared_file("config", "slam_toolbox.yaml"), frames]
    description = {
        "package": "slam_toolbox",
        "executable": "async_slam_toolbox_node",
        "name": "slam_toolbox",
        "parameters": [*filter(None, settings), launching.clock_choice(context)],
        **launching.placement(context),
    }
    if os.environ.get("ROS_DISTRO") == "humble":  # it has had a life cycle only since then
        return [Node(**description)]
    slam = LifecycleNode(**description)

    def change(transition: int) -> Action:
        return EmitEvent(
            event=ChangeState(lifecycle_node_matcher=matches_action(slam), transition_id=transition)
        )

    activate = OnStateTransition(
        target_lifecycle_node=slam,
        start_state="configuring",
        goal_state="inactive",
        entities=[change(Transition.TRANSITION_ACTIVATE)],
    )
    return [RegisterEventHandler(activate), slam, change(Transition.TRANSITION_CONFIGURE)]
