"""Explore in Gazebo Harmonic: a generated building, or `world:=map.yaml`."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from ament_index_python.packages import get_packages_with_prefixes
from launch import Action, Event, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    OpaqueFunction,
    Shutdown,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

from explore_nav.errors import InputError
from explore_nav.parameters import DECLARATIONS, DRIVER, EXPLORER, MAPPER, SIMULATOR, Parameters
from explore_nav.ros import launching
from explore_nav.sim.gazebo_world import server_command, write_world
from explore_nav.sim.world import open_world

LIDAR_HEIGHT_M = 0.2  # as in config/gazebo/robot.sdf


def generate_launch_description() -> LaunchDescription:
    own = {
        "world": ("", DECLARATIONS["world"].description),
        "start": ("", f"In the world's frame, as a list: {DECLARATIONS['start'].description}"),
        "seed": ("", "Seed of the generated building. If not given: 0."),
        "real_time_factor": ("1.0", "The most simulated seconds per second; 0 for no limit."),
        "slam": ("true", "Map with slam_toolbox; if false, with mapper_node."),
        "robot": ("gazebo", "The preset that fits the simulated robot."),
        "use_sim_time": ("true", "Follow Gazebo's clock."),
    }
    common = launching.common_arguments(EXPLORER, DRIVER, MAPPER, use_rviz="true")
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (default, description) in own.items()
            ),
            *(argument for argument in common if argument.name not in own),
            OpaqueFunction(function=_stack),
        ]
    )


def _stack(context: LaunchContext) -> list[Action]:
    """Whatever can be refused is checked here, before any process starts."""
    has_slam = launching.is_set(context, "slam")
    _check_installed(has_slam)
    for node in (EXPLORER, DRIVER):
        launching.given_values(context, node)
    explore = launching.shared_file("launch", "explore.launch.py")
    return [
        *_gazebo(context),
        Node(
            package="ros_gz_bridge",
            executable="parameter_bridge",
            parameters=[{"config_file": str(launching.shared_file("config", "gazebo", "bridge.yaml"))}],
            on_exit=_end_launch("the bridge"),
            **launching.placement(context),
        ),
        _fixed_transform(context, "base_footprint", "lidar", height=LIDAR_HEIGHT_M),
        # The mapper draws in the odometry frame, and RViz looks for the map frame.
        *(
            []
            if has_slam
            else [launching.our_node(context, MAPPER), _fixed_transform(context, "map", "odom")]
        ),
        IncludeLaunchDescription(PythonLaunchDescriptionSource(str(explore))),
    ]


def _check_installed(has_slam: bool) -> None:
    packages = get_packages_with_prefixes()
    if not shutil.which("gz"):
        raise InputError("the gz command is missing: install Gazebo Harmonic, as ros_gz_sim does on Jazzy")
    for package in ("ros_gz_bridge", "tf2_ros"):
        if package not in packages:
            raise InputError(f"{package} is missing: install it")
    if has_slam and "slam_toolbox" not in packages:
        raise InputError("slam_toolbox is missing: install it, or pass slam:=false")


def _gazebo(context: LaunchContext) -> list[Action]:
    text = context.launch_configurations["real_time_factor"]
    try:
        real_time_factor = float(text)
    except ValueError:
        raise InputError(f"real_time_factor must be a number, not {text!r}") from None
    given = launching.given_values(context, SIMULATOR)
    world, start = open_world(Parameters(**{name: given[name] for name in given if name in DECLARATIONS}))
    folder = Path(tempfile.mkdtemp(prefix="explore_nav_gazebo_"))
    # Launch's own shutdown event comes while Gazebo is still running.
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    robot_sdf = launching.shared_file("config", "gazebo", "robot.sdf").read_text()
    world_file = write_world(folder, world, start, robot_sdf, real_time_factor)

    has_window = not launching.is_set(context, "headless") and bool(os.environ.get("DISPLAY"))
    server = server_command(world_file, has_display=has_window)
    # Started as one, server and window leave their process group, and can outlive the launch.
    return [
        ExecuteProcess(cmd=server, name="gazebo", output="screen", on_exit=_end_launch("Gazebo")),
        *(
            [ExecuteProcess(cmd=["gz", "sim", "-g"], name="gazebo_gui", output="screen")]
            if has_window
            else []
        ),
    ]


def _fixed_transform(context: LaunchContext, parent: str, child: str, height: float = 0.0) -> Node:
    return Node(
        package="tf2_ros",
        executable="static_transform_publisher",
        name=f"{parent}_to_{child}",
        arguments=["--z", str(height), "--frame-id", parent, "--child-frame-id", child],
        **launching.placement(context),
    )


def _end_launch(process: str) -> Callable[[Event, LaunchContext], list[Action]]:
    """A second shutdown during the first is an error in launch_ros."""
    return lambda _, context: [] if context.is_shutdown else [Shutdown(reason=f"{process} has ended")]
