"""Between ROS messages and the core's values. Numbers go through float(): rclpy sends others as garbage."""

import math
from array import array
from collections.abc import Mapping
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs import msg as geometry
from nav_msgs import msg as nav
from std_msgs.msg import Header

from explore_nav.errors import InputError
from explore_nav.maps.grid import Grid, check_size
from explore_nav.maps.path import Feedback, Path, Progress
from explore_nav.maps.pose import Pose


def type_name(kind: Any) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


def seconds_of(stamp: Time) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def time_message(seconds: float) -> Time:
    whole, nanoseconds = divmod(round(seconds * 1e9), 10**9)
    return Time(sec=whole, nanosec=nanoseconds)


def header(seconds: float, frame: str) -> Header:
    return Header(stamp=time_message(seconds), frame_id=frame)


def frame_name(text: str) -> str:
    """Drivers ported from ROS 1 may still send a leading slash."""
    return text.lstrip("/")


def yaw_of(q: geometry.Quaternion) -> float:
    """The heading of the rotated x axis, whatever the quaternion's length."""
    return math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)


def quaternion(yaw: float) -> geometry.Quaternion:
    return geometry.Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))


def pose_of(message: geometry.Pose) -> Pose:
    return Pose(message.position.x, message.position.y, yaw_of(message.orientation))


def pose_message(pose: Pose) -> geometry.Pose:
    position = geometry.Point(x=float(pose.x), y=float(pose.y))
    return geometry.Pose(position=position, orientation=quaternion(pose.yaw))


def stamped_pose(pose: Pose, head: Header) -> geometry.PoseStamped:
    return geometry.PoseStamped(header=head, pose=pose_message(pose))


def grid_of(message: nav.OccupancyGrid) -> Grid:
    """Raises InputError if the message is broken or too large."""
    info = message.info
    check_size(info.height, info.width)
    if len(message.data) != info.width * info.height:
        raise InputError(f"the map says {info.width} x {info.height} cells, but holds {len(message.data)}")
    cells = np.frombuffer(message.data, np.int8).reshape(info.height, info.width)
    return Grid(cells, float(f"{info.resolution:.7g}"), pose_of(info.origin))  # undoes float32's rounding


def grid_message(grid: Grid, head: Header) -> nav.OccupancyGrid:
    height, width = grid.cells.shape
    info = nav.MapMetaData(
        resolution=float(grid.resolution), width=width, height=height, origin=pose_message(grid.origin)
    )
    return nav.OccupancyGrid(header=head, info=info, data=array("b", grid.cells.tobytes()))


def path_of(message: nav.Path) -> Path:
    poses = [stamped.pose for stamped in message.poses]
    points = np.array([(pose.position.x, pose.position.y) for pose in poses]).reshape(-1, 2)
    return Path(points, yaw_of(poses[-1].orientation) if poses else 0.0)


def path_message(path: Path, head: Header) -> nav.Path:
    steps = np.diff(path.points, axis=0)
    yaws = [*np.arctan2(steps[:, 1], steps[:, 0]).tolist(), path.final_yaw]
    poses = [Pose(x, y, yaw) for (x, y), yaw in zip(path.points.tolist(), yaws, strict=False)]
    return nav.Path(header=head, poses=[stamped_pose(pose, head) for pose in poses])


def status_message(name: str, level: bytes, message: str, values: Mapping[str, str]) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=value) for key, value in values.items()]
    return DiagnosticStatus(level=level, name=name, message=message, values=pairs)


def values_of(status: DiagnosticStatus) -> dict[str, str]:
    return {pair.key: pair.value for pair in status.values}


def feedback_of(status: DiagnosticStatus) -> Feedback:
    try:
        return Feedback(Progress(status.message), values_of(status).get("reason", ""))
    except ValueError as error:
        raise InputError(f"the driver's status '{status.message}' is not known") from error
