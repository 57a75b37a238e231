"""Judges a mission by Gazebo's true pose and contact sensor, which our nodes never see."""

import json
import math
from dataclasses import replace

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy, QoSProfile
from ros_rig import PATIENCE_S
from scipy import ndimage

from explore_nav.maps.files import save_map
from explore_nav.maps.grid import FREE, OCCUPIED
from explore_nav.maps.masks import cells_of
from explore_nav.maps.path import arc_lengths
from explore_nav.maps.pose import Pose, wrap_angle
from explore_nav.ros.messages import grid_of
from explore_nav.sim.coverage import find_floor, score_coverage
from explore_nav.sim.gazebo_world import ROBOT_RADIUS_M

REAL_TIME_FACTOR = 3
LIDAR_RANGE_M = 8.0
LONGEST_MISSION_S = 600.0  # simulated


class Echo:
    """A Gazebo topic, read through the gz command, which unlike the Python bindings is always there."""

    def __init__(self, rig, topic):
        self._file, self._read_bytes = rig.folder / f"{topic.strip('/')}.jsonl", 0
        self._file.touch()
        rig.run("sh", "-c", 'exec gz topic --echo --json-output --topic "$0" >"$1"', topic, self._file)

    def take(self):
        with self._file.open("rb") as file:
            file.seek(self._read_bytes)
            whole_lines = b"".join(file.read().rpartition(b"\n")[:2])
        self._read_bytes += len(whole_lines)
        return [json.loads(line) for line in whole_lines.splitlines()]


def timed_pose(odometry):
    """Gazebo's JSON leaves out whatever is zero."""
    stamp, position, turn = (
        odometry["header"]["stamp"],
        odometry["pose"]["position"],
        odometry["pose"]["orientation"],
    )
    seconds = int(stamp.get("sec", 0)) + stamp.get("nsec", 0) * 1e-9
    return (
        seconds,
        position.get("x", 0),
        position.get("y", 0),
        2 * math.atan2(turn.get("z", 0), turn.get("w", 0)),
    )


class Referee:
    def __init__(self, rig, world, start):
        self._rig, self._world, self._start = rig, world, start
        self._poses, self._contacts = Echo(rig, "/true_pose"), Echo(rig, "/contacts")
        self._track, self._has_touched = [(0.0, *start)], False
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._map = None
        rig.node.create_subscription(OccupancyGrid, f"{rig.namespace}/map", self._keep_map, latched)

    def _keep_map(self, message):
        self._map = message

    @property
    def now(self):
        self._track += map(timed_pose, self._poses.take())
        return self._track[-1][0]

    @property
    def pose(self):
        return Pose(*self._track[-1][1:])

    @property
    def has_touched(self):
        self._has_touched |= bool(self._contacts.take())
        return self._has_touched

    def wait_for(self, condition, what, seconds=LONGEST_MISSION_S):
        """The limit is in simulated time. Wall time only catches a simulation that stands still."""
        deadline = self.now + seconds
        while not condition():
            before = self.now
            assert before < deadline, f"gave up waiting for {what}; the status is {self._rig.status}"
            self._rig.wait_for(lambda then=before: self.now > then, "Gazebo's clock", 2 * PATIENCE_S)

    def wait_for_end(self, state):
        self.wait_for(lambda: self._rig.status["state"] in (state, "incomplete"), f"the state {state}")
        assert self._rig.status["state"] == state, self._rig.status
        settled = self.now + 1.0
        self.wait_for(lambda: self.now > settled, "the robot to settle")

    def assert_explored_and_home(self):
        """Leaves the map, in the world's frame, and the true trajectory in the rig's folder."""
        # Both map sources put their frame's origin at the start pose.
        explored = grid_of(self._map)
        explored = replace(explored, origin=self._start.compose(explored.origin))
        save_map(explored, self._rig.folder / "map.yaml")
        np.savetxt(
            self._rig.folder / "trajectory.csv", self._track, "%.4f", ",", header="t,x,y,yaw", comments=""
        )
        figures = self._drive_figures() | self._map_figures(explored)
        print("figures:", json.dumps({name: round(float(value), 3) for name, value in figures.items()}))
        assert not self.has_touched and figures["least_gap_m"] > 0
        assert figures["coverage"] >= 0.98
        assert figures["floor_mapped"] >= 0.95
        assert figures["wall_error_p99_m"] < 0.2
        self.assert_home()

    def assert_home(self):
        # The driver stops within 0.1 m of where it believes home is; the rest is for drift.
        assert self.pose.distance_to(self._start) < 0.2
        assert abs(wrap_angle(self.pose.yaw - self._start.yaw)) < 0.2

    def _drive_figures(self):
        world, points = self._world, np.array(self._track)[:, 1:3]
        local = world.grid.origin.to_local(points)
        return {
            "time_s": self._track[-1][0],
            "distance_m": arc_lengths(points)[-1],
            "coverage": score_coverage(world.solid, world.grid.resolution, local, LIDAR_RANGE_M).fraction,
            "least_gap_m": min(world.clearance(point, 1.0) for point in points) - ROBOT_RADIUS_M,
            "home_error_m": self.pose.distance_to(self._start),
        }

    def _map_figures(self, explored):
        truth, solid = self._world.grid, self._world.solid
        floor = find_floor(solid, truth.resolution, truth.origin.to_local(self._start.position))
        cells = explored.cell_of(truth.centre_of(cells_of(floor)))
        values = explored.cells[tuple(cells[explored.contains(cells)].T)]
        walls = truth.cell_of(explored.centre_of(cells_of(explored.cells == OCCUPIED)))
        cells_to_surface = ndimage.distance_transform_edt(~solid) + np.maximum(
            ndimage.distance_transform_edt(solid) - 1, 0
        )
        errors = cells_to_surface[tuple(walls.clip(0, np.array(solid.shape) - 1).T)] * truth.resolution
        return {
            "floor_m2": len(cells) * truth.resolution**2,
            "floor_mapped": np.count_nonzero(values >= 0) / len(cells),
            "floor_mapped_free": np.count_nonzero(values == FREE) / len(cells),
            "wall_error_p99_m": np.percentile(errors, 99),
        }
