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
from explore_nav.parameter_files import USE_SIM_TIME, boolean_from_text, read_parameter_file, value_from_text
from explore_nav.parameters import DECLARATIONS, DEFAULTS, EXPLORER, item_type

PACKAGE = "explore_nav"
BAD_INPUT = 2


def shared_file(*parts: str) -> Path:
    return Path(get_package_share_directory(PACKAGE), *parts)


def common_arguments(*nodes: str, use_rviz: str) -> list[Action]:
    """Nav2's usual arguments, and one for each parameter that these nodes read."""
    arguments = {
        "namespace": ("", "The robot's namespace."),
        "namespaced_tf": ("true", "Read /tf and /tf_static inside the namespace, as Nav2 does."),
        "robot": ("", f"A preset: {', '.join(_presets())}."),
        "params_file": ("", "Parameters, which override the preset's. Launch arguments override both."),
        USE_SIM_TIME: ("", "Follow /clock. If not given: False."),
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
    return boolean_from_text(name, context.launch_configurations[name])


def given_file(context: LaunchContext, name: str) -> Path | None:
    """launch_ros would only warn of a missing file, and go on with the defaults."""
    text = context.launch_configurations[name]
    file = Path(text).expanduser()
    if text and not file.is_file():
        raise InputError(f"{name} {text} is not a file")
    return file if text else None


def placement(context: LaunchContext) -> dict[str, Any]:
    """Keywords for any Node action, which put it in the robot's namespace."""
    remappings = [("/tf", "tf"), ("/tf_static", "tf_static")] if is_set(context, "namespaced_tf") else []
    return {"namespace": _namespace(context), "remappings": remappings, "output": "screen"}


def given_values(context: LaunchContext, node: str) -> dict[str, Any]:
    """A node's checked values: the preset's, then the file's, then the launch arguments.

    ROS's own parser would drop a section named `explorer` in a namespace, and refuse `[0, 4.5]`.
    """
    settings, presets = context.launch_configurations, _presets()
    if settings["robot"] and settings["robot"] not in presets:
        raise InputError(f"robot must be one of {', '.join(presets)}, not {settings['robot']!r}")
    values: dict[str, Any] = {}
    for file in filter(None, (presets.get(settings["robot"]), given_file(context, "params_file"))):
        values |= read_parameter_file(file, node, _namespace(context))
    for name in (USE_SIM_TIME, *(name for name, entry in DECLARATIONS.items() if node in entry.readers)):
        if text := settings.get(name):
            values[name] = value_from_text(name, _items(name, text) if DEFAULTS.get(name) == () else text)
    return values


def clock_choice(context: LaunchContext) -> dict[str, bool]:
    """Every node keeps the explorer's time."""
    return {USE_SIM_TIME: given_values(context, EXPLORER).get(USE_SIM_TIME, False)}


def our_node(context: LaunchContext, name: str, **values: Any) -> Node:
    """`name` is explorer, driver, simulator or mapper. If it refuses its parameters, the launch ends."""
    typed = {
        key: ParameterValue(value, value_type=str) if isinstance(value, str) else value
        for key, value in (given_values(context, name) | clock_choice(context) | values).items()
        if value != ()  # the default, which launch_ros cannot give a type
    }
    return Node(
        package=PACKAGE,
        executable=f"{name}_node",
        name=name,
        parameters=[typed],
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
            parameters=[clock_choice(context)],
            **placement(context),
        )
    ]


def _presets() -> dict[str, Path]:
    return {file.stem: file for file in sorted(shared_file("config", "robots").glob("*.yaml"))}


def _namespace(context: LaunchContext) -> str:
    """In full, with that of any launch file that includes ours."""
    settings = context.launch_configurations
    return posixpath.join("/", settings.get("ros_namespace", ""), settings["namespace"]).rstrip("/") or "/"


def _items(name: str, text: str) -> Any:
    """A list's texts. What is not a list stays as it is, to be refused by name."""
    try:
        items = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError:
        return text
    return [items] if isinstance(items, str) and item_type(name) is str else items
