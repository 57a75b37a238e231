"""Explore in the built-in simulator: a generated building, or `world:=map.yaml`."""

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction

from explore_nav.parameters import DRIVER, EXPLORER, SIMULATOR
from explore_nav.ros import launching


def generate_launch_description() -> LaunchDescription:
    arguments = launching.common_arguments(EXPLORER, DRIVER, SIMULATOR, use_rviz="true")
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Action]:
    given = launching.given_values(context, SIMULATOR)
    has_clock = given.get("use_sim_time") or given.get("publish_clock", "time_scale" in given)
    context.launch_configurations["use_sim_time"] = str(has_clock)
    return [
        launching.our_node(context, SIMULATOR, publish_clock=has_clock, use_sim_time=False),
        launching.our_node(context, EXPLORER),
        launching.our_node(context, DRIVER),
        *launching.rviz(context),
    ]
