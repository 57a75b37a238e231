"""Every parameter, declared once. Flags, ROS descriptors and the manual derive from this."""

import difflib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from explore_nav.errors import InputError

NODES = EXPLORER, DRIVER, SIMULATOR, MAPPER = "explorer", "driver", "simulator", "mapper"

STRATEGIES = ("tour", "regions", "nearest", "explore-lite", "distance-advantage", "fer")
FARTHEST_M = 100_000
FAULTS = ("drift", "latency", "dropouts", "people", "doors", "unseen", "slip")


@dataclass(frozen=True)
class Declaration:
    description: str
    unit: str
    readers: tuple[str, ...]  # the nodes that use it
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    live: bool = False  # may change during a run
    ros_only: bool = False


def declare(default: Any, unit: str, description: str, *readers: str, **rules: Any) -> Any:
    return field(default=default, metadata={"declaration": Declaration(description, unit, readers, **rules)})


@dataclass(frozen=True)
class Parameters:
    """Raises InputError, naming the parameter, for a value of the wrong type or out of range."""

    robot_radius: float = declare(
        0.22,
        "m",
        "Radius of a circle round the turning centre that holds the whole robot.",
        EXPLORER,
        DRIVER,
        SIMULATOR,
        MAPPER,
        limits=(0.05, 1.0),
    )
    max_speed: float = declare(
        0.2, "m/s", "Top forward speed.", EXPLORER, DRIVER, limits=(0.02, 1.5), live=True
    )
    max_turn_rate: float = declare(
        1.5, "rad/s", "Top turning speed.", EXPLORER, DRIVER, limits=(0.2, 4.0), live=True
    )
    max_acceleration: float = declare(
        0.8,
        "m/s²",
        "Forward acceleration, and the braking that the base is sure to deliver.",
        DRIVER,
        SIMULATOR,
        limits=(0.1, 5.0),
    )
    max_turn_acceleration: float = declare(
        3.0, "rad/s²", "Turning acceleration.", DRIVER, SIMULATOR, limits=(0.5, 20.0)
    )
    safety_margin: float = declare(
        0.05,
        "m",
        "Least gap that paths leave between the robot and anything else.",
        EXPLORER,
        DRIVER,
        limits=(0.03, 0.5),
    )
    input_timeout: float = declare(
        0.7,
        "s",
        "A scan, pose or path older than this stops the robot.",
        EXPLORER,
        DRIVER,
        MAPPER,
        limits=(0.3, 5.0),
    )
    invalid_range_is_clear: bool = declare(
        False,
        "",
        "Read ranges of 0 and NaN as 'nothing in range', for lidars that report it so.",
        EXPLORER,
        DRIVER,
        MAPPER,
    )

    strategy: str = declare(
        "tour", "", "How the next goal is chosen.", EXPLORER, choices=STRATEGIES, live=True
    )
    autostart: bool = declare(True, "", "Explore as soon as the inputs arrive.", EXPLORER, ros_only=True)
    return_home: bool = declare(True, "", "Drive back to the start pose when done.", EXPLORER, live=True)
    output: str = declare(
        "cmd_vel",
        "",
        "Who drives: our driver, Nav2's NavigateToPose, or whoever reads the goal topic.",
        EXPLORER,
        choices=("cmd_vel", "nav2", "goal"),
        ros_only=True,
    )
    patience: float = declare(
        60.0,
        "s",
        "How long a blocked way is waited for, or a failing goal retried, before it is given up.",
        EXPLORER,
        limits=(1.0, 3600.0),
        live=True,
    )
    occupied_threshold: int = declare(
        50, "%", "Map values above this are obstacles.", EXPLORER, limits=(1, 99)
    )
    detour_per_area: float = declare(
        4.0,
        "m/m²",
        "For `tour`: the least detour that 1 m² of hidden floor is worth. Raise it for a fuller map.",
        EXPLORER,
        limits=(0.1, 1000.0),
        live=True,
    )
    region_power: float = declare(
        4.0, "", "For `regions`: p in Ring's f = E / D^p.", EXPLORER, limits=(0.0, 16.0), live=True
    )
    min_frontier_size: float = declare(
        0.5, "m", "For `nearest`: shorter frontiers are ignored.", EXPLORER, limits=(0.0, 10.0), live=True
    )
    memory_budget: float = declare(
        12.0, "MB", "Most memory for the rows of D and A.", EXPLORER, limits=(1.0, 16_000.0)
    )

    interest_points: tuple[float, ...] = declare(
        (), "m", "Places to get to early, as x1, y1, x2, y2, ...", EXPLORER
    )
    interest_benefit: float = declare(
        200.0,
        "m²",
        "A place of interest is worth as much as this much hidden floor.",
        EXPLORER,
        limits=(0.0, 1e6),
        live=True,
    )
    boundary: tuple[float, ...] = declare(
        (), "m", "A polygon that the robot stays inside, as x1, y1, x2, y2, ...", EXPLORER, live=True
    )
    keep_out: tuple[str, ...] = declare(
        (),
        "m",
        "Polygons that the robot stays out of, each as text: 'x1 y1 x2 y2 x3 y3'.",
        EXPLORER,
        live=True,
    )
    max_distance_from_home: float = declare(
        0.0,
        "m",
        "The robot goes nowhere that is a longer drive from home; 0 for no limit.",
        EXPLORER,
        limits=(0.0, 1e5),
        live=True,
    )
    time_budget: float = declare(
        0.0,
        "s",
        "Be home again within this much mission time; 0 for no limit.",
        EXPLORER,
        limits=(0.0, 1e7),
        live=True,
    )
    distance_budget: float = declare(
        0.0,
        "m",
        "Be home again within this much driving; 0 for no limit.",
        EXPLORER,
        limits=(0.0, 1e7),
        live=True,
    )
    battery_reserve: float = declare(
        0.0,
        "",
        "Be home with this share of the battery left; 0 ignores the battery.",
        EXPLORER,
        limits=(0.0, 0.95),
        live=True,
        ros_only=True,
    )
    survey_radius: float = declare(
        20.0,
        "moves",
        "For a survey: L, the most expected moves from home, each about 1 m.",
        EXPLORER,
        limits=(1.0, 200.0),
        live=True,
        ros_only=True,
    )
    survey_epsilon: float = declare(
        0.3, "", "For a survey: the tolerance on L.", EXPLORER, limits=(0.05, 1.0), live=True, ros_only=True
    )
    save_folder: str = declare(
        "~/.ros/explore_nav",
        "",
        "Each run is saved in a new folder here; if empty, nothing is saved.",
        EXPLORER,
        ros_only=True,
    )
    checkpoint_period: float = declare(
        60.0,
        "s",
        "Time between saves during a run; 0 for none.",
        EXPLORER,
        limits=(0.0, 86_400.0),
        live=True,
        ros_only=True,
    )
    resume_from: str = declare(
        "",
        "",
        "A saved run to go on from, or `latest` for the newest in save_folder.",
        EXPLORER,
        ros_only=True,
    )

    map_frame: str = declare(
        "map", "", "The frame to plan in until a map names its own.", EXPLORER, ros_only=True
    )
    base_frame: str = declare(
        "",
        "",
        "The frame at the robot's turning centre; if empty, the odometry's child frame.",
        EXPLORER,
        DRIVER,
        MAPPER,
        ros_only=True,
    )
    cmd_vel_type: str = declare(
        "auto",
        "",
        "The message on cmd_vel; auto takes what the base subscribes to.",
        DRIVER,
        choices=("auto", "twist", "twist_stamped"),
        ros_only=True,
    )
    nav2_action: str = declare(
        "navigate_to_pose", "", "Nav2's action, for output nav2.", EXPLORER, ros_only=True
    )
    map_period: float = declare(
        0.5, "s", "Time between the mapper's maps.", MAPPER, limits=(0.1, 60.0), ros_only=True
    )
    publish_clock: bool = declare(
        False, "", "Publish /clock instead of running on wall time.", SIMULATOR, ros_only=True
    )
    time_scale: float = declare(
        1.0,
        "",
        "With publish_clock: simulated seconds per second.",
        SIMULATOR,
        limits=(0.1, 50.0),
        ros_only=True,
    )

    world: str = declare(
        "", "", "A map_server YAML file to simulate; if empty, a generated building.", SIMULATOR
    )
    start: tuple[float, ...] = declare(
        (), "m, m, rad", "x, y and, if wanted, yaw; if empty, a place in open floor.", SIMULATOR
    )
    lidar_range: float = declare(8.0, "m", "The simulated lidar's range.", SIMULATOR, limits=(1.0, 40.0))
    lidar_beams: int = declare(360, "", "Beams in one simulated scan.", SIMULATOR, limits=(60, 4000))
    lidar_view: float = declare(
        360.0, "°", "The simulated lidar's field of view, centred ahead.", SIMULATOR, limits=(60.0, 360.0)
    )
    lidar_noise: float = declare(
        0.01, "m", "Standard deviation of simulated ranges.", SIMULATOR, limits=(0.0, 0.05)
    )
    map_resolution: float = declare(
        0.05, "m", "Cell size of the built-in mapper's map.", SIMULATOR, MAPPER, limits=(0.02, 0.2)
    )
    map_style: str = declare(
        "instant",
        "",
        "Whose maps the simulator imitates.",
        SIMULATOR,
        choices=("instant", "slam_toolbox", "cartographer"),
    )
    faults: tuple[str, ...] = declare((), "", "Faults to simulate.", SIMULATOR, choices=(*FAULTS, "all"))
    sticking_door: tuple[float, ...] = declare(
        (), "m", "The ends x1, y1, x2, y2 of a simulated door that is shut three spells in four.", SIMULATOR
    )
    seed: int = declare(
        0, "", "Seed of the generated building, the noise and the faults.", SIMULATOR, limits=(0, 2**31 - 1)
    )

    def __post_init__(self) -> None:
        for name in DECLARATIONS:
            object.__setattr__(self, name, _checked(name, getattr(self, name)))
        if len(self.start) not in (0, 2, 3):
            raise InputError(f"start must be x and y, or x, y and yaw, not {list(self.start)}")
        if len(self.interest_points) % 2:
            raise InputError(
                f"interest_points needs an x and a y for each place, not {list(self.interest_points)}"
            )
        door = self.sticking_door
        if door and not (len(door) == 4 and 0.1 <= math.dist(door[:2], door[2:]) <= 10):
            raise InputError(
                f"sticking_door must be the x and y of two ends 0.1 to 10 m apart, not {list(door)}"
            )
        _ = self.boundary_corners, self.keep_out_corners

    @property
    def boundary_corners(self) -> list[float]:
        return _polygon("boundary", self.boundary) if self.boundary else []

    @property
    def keep_out_corners(self) -> list[list[float]]:
        return [_polygon("keep_out", re.findall(r"[^\s,;()\[\]]+", text)) for text in self.keep_out if text]

    def updated(self, values: Mapping[str, Any]) -> "Parameters":
        """A copy with these values. An unknown name is refused."""
        for name in values:
            check_name(name)
        return replace(self, **values)

    def has_fault(self, fault: str) -> bool:
        return fault in self.faults or "all" in self.faults


DECLARATIONS: dict[str, Declaration] = {f.name: f.metadata["declaration"] for f in fields(Parameters)}
DEFAULTS: dict[str, Any] = {f.name: f.default for f in fields(Parameters)}
_ITEM_TYPES = {f.name: getattr(f.type, "__args__", (f.type,))[0] for f in fields(Parameters)}


def check_name(name: str) -> None:
    if name not in DECLARATIONS:
        close = difflib.get_close_matches(str(name), DECLARATIONS, n=1)
        hint = f"; did you mean '{close[0]}'?" if close else ""
        raise InputError(f"there is no parameter '{name}'{hint}")


def item_type(name: str) -> Any:
    """bool, int, float or str: the type of the value, or of each item of a list."""
    return _ITEM_TYPES[name]


def _polygon(name: str, numbers: Sequence[float | str]) -> list[float]:
    try:
        values = [float(number) for number in numbers]
    except ValueError:
        values = []
    if len(values) < 6 or len(values) % 2 or not all(abs(value) <= FARTHEST_M for value in values):
        raise InputError(
            f"{name} needs the x and y of three corners or more, within {FARTHEST_M:,} m, not {list(numbers)}"
        )
    return values


def _checked(name: str, value: Any) -> Any:
    if not isinstance(DEFAULTS[name], tuple):
        return _checked_item(name, value)
    if not isinstance(value, list | tuple):
        raise InputError(f"{name} must be a list, not {value!r}")
    return tuple(_checked_item(name, item) for item in value)


def _checked_item(name: str, value: Any) -> Any:
    declaration, kind = DECLARATIONS[name], item_type(name)
    if kind in (int, float):
        is_number = isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
        if not is_number or kind(value) != value:
            raise InputError(f"{name} must be a {'whole ' * (kind is int)}number, not {value!r}")
        low, high = declaration.limits or (-math.inf, math.inf)
        if not low <= value <= high:
            span = f"{low:.10g} and {high:.10g} {declaration.unit}".rstrip()
            raise InputError(f"{name} must be between {span}, not {value}")
        return kind(value)
    if not isinstance(value, kind):
        raise InputError(f"{name} must be {'true or false' if kind is bool else 'text'}, not {value!r}")
    if declaration.choices and value not in declaration.choices:
        raise InputError(f"{name} must be one of {', '.join(declaration.choices)}, not {value!r}")
    return value
