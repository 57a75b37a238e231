"""What the launch files share. Every parameter of a node is also a launch argument."""

import os
import posixpath
from pathlib import Path
from typing import Any

import yaml
from ament_index_python.packages import PackageNotFoundError, get_package_share_directory
from launch import Action, LaunchContext
from launch.actions import DeclareLaunchArgument, LogInfo, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from explore_nav.errors import InputError
from explore_nav.parameters import DECLARATIONS, DEFAULTS, Parameters, item_type

PACKAGE = "explore_nav"
BAD_INPUT = 2


def shared_file(*parts: str) -> Path:
    return Path(get_package_share_directory(PACKAGE), *parts)


def common_arguments(*nodes: str, use_rviz: str) -> list[Action]:
    """Nav2's usual arguments, and one for each parameter that these nodes read."""
    presets = sorted(file.stem for file in shared_file("config", "robots").glob("*.yaml"))
    arguments = {
        "namespace": ("", "The robot's namespace."),
        "namespaced_tf": ("true", "Read /tf and /tf_static inside the namespace, as Nav2 does."),
        "robot": ("", f"A preset: {', '.join(presets)}."),
        "params_file": ("", "Parameters, which override the preset's. Launch arguments override both."),
        "use_sim_time": ("false", "Follow /clock."),
        "use_rviz": (use_rviz, "Start RViz."),
        "headless": ("false", "Open no window."),
    }
    for name, declaration in DECLARATIONS.items():
        if set(nodes) & set(declaration.readers):
            arguments[name] = ("", f"{declaration.description} If not given: {DEFAULTS[name]!r}.")
    return [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in arguments.items()
    ]


def is_set(context: LaunchContext, name: str) -> bool:
    text = context.launch_configurations[name]
    if text.lower() not in ("true", "1", "false", "0"):
        raise InputError(f"{name} must be true or false, not {text!r}")
    return text.lower() in ("true", "1")


def placement(context: LaunchContext) -> dict[str, Any]:
    """Keywords for any Node action, which put it in the robot's namespace."""
    settings = context.launch_configurations
    # Only under a node's full name do launch arguments outrank every section of a parameter file.
    namespace = posixpath.join("/", settings.get("ros_namespace", ""), settings["namespace"])
    remappings = [("/tf", "tf"), ("/tf_static", "tf_static")] if is_set(context, "namespaced_tf") else []
    return {"namespace": namespace.rstrip("/") or "/", "remappings": remappings, "output": "screen"}


def parameter_files(context: LaunchContext) -> list[Path]:
    robot, params_file = context.launch_configurations["robot"], context.launch_configurations["params_file"]
    presets = {file.stem: file for file in shared_file("config", "robots").glob("*.yaml")}
    if robot and robot not in presets:
        raise InputError(f"robot must be one of {', '.join(sorted(presets))}, not {robot!r}")
    files = [presets[robot]] if robot else []
    if params_file:
        files.append(Path(params_file).expanduser())
        if not files[-1].is_file():  # launch_ros would only warn, and drive the robot on the defaults
            raise InputError(f"params_file {params_file} is not a file")
    return files


def given_values(context: LaunchContext, node: str) -> dict[str, Any]:
    """The node's parameters that were given as launch arguments, checked and of their own types."""
    values = {
        name: text if isinstance(DEFAULTS[name], str) else _parsed(name, text)
        for name, text in context.launch_configurations.items()
        if text and name in DECLARATIONS and node in DECLARATIONS[name].readers
    }
    checked = Parameters().updated(values)
    return {name: getattr(checked, name) for name in values if getattr(checked, name) != ()}


def our_node(context: LaunchContext, name: str, **values: Any) -> Node:
    """`name` is explorer, driver, simulator or mapper. If it refuses its parameters, the launch ends."""
    values = {"use_sim_time": is_set(context, "use_sim_time"), **given_values(context, name), **values}
    typed = {
        key: ParameterValue(value, value_type=str) if isinstance(value, str) else value
        for key, value in values.items()
    }
    return Node(
        package=PACKAGE,
        executable=f"{name}_node",
        name=name,
        parameters=[*parameter_files(context), typed],
        on_exit=lambda event, _: [Shutdown(reason="bad input")] if event.returncode == BAD_INPUT else [],
        **placement(context),
    )


def rviz(context: LaunchContext) -> list[Action]:
    if not is_set(context, "use_rviz") or is_set(context, "headless"):
        return []
    try:
        get_package_share_directory("rviz2")
    except PackageNotFoundError:
        return [LogInfo(msg="rviz2 is not installed; going on without it")]
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return [LogInfo(msg="there is no display; going on without RViz")]
    return [
        Node(
            package="rviz2",
            executable="rviz2",
            arguments=["-d", str(shared_file("config", "explore.rviz"))],
            parameters=[{"use_sim_time": is_set(context, "use_sim_time")}],
            **placement(context),
        )
    ]


def _parsed(name: str, text: str) -> Any:
    """What cannot be parsed stays as it is, for Parameters to refuse by name."""
    try:
        value = yaml.safe_load(text)
    except yaml.YAMLError:
        return text
    is_lone_item = DEFAULTS[name] == () and item_type(name) is str and isinstance(value, str)
    return [value] if is_lone_item else value
