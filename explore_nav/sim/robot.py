"""A disc robot with a lidar, wheel odometry and a SLAM package, as the outside world would see it."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from explore_nav.driving.motion import STOP, Velocity, arc
from explore_nav.errors import InputError
from explore_nav.maps.grid import Grid
from explore_nav.maps.pose import Pose
from explore_nav.maps.scan import Mount, Scan, clean_scan
from explore_nav.parameters import Parameters
from explore_nav.sim.hazards import Hazards, cast_at_discs, gap_to, scatter_hazards
from explore_nav.sim.slam import MAP_STYLES
from explore_nav.sim.world import World

SCAN_PERIOD_S = 0.2
RANGE_MIN_M = 0.05
COMMAND_TIMEOUT_S = 0.5
LATENCY_S = 0.1
DROPOUT_EVERY_S, DROPOUT_S = 40.0, (0.3, 2.5)
DRIFT_SHARE, DRIFT_RAD_PER_M = 0.02, 0.01
LOST_EVERY_S, LOST_S = 45.0, 10.0  # SLAM leaves the drift uncorrected for a while, then closes the loop
SLIP_SHARE = 0.15  # of the travel that the wheels claim on a slippery patch and do not make


class Sweep(NamedTuple):
    """One turn of the lidar, with the odometry pose at which it was taken."""

    stamp: float
    odometry: Pose
    scan: Scan


class Readings(NamedTuple):
    """What arrives in one tick. None where nothing does."""

    odometry: Pose | None
    sweep: Sweep | None
    map: Grid | None


class SimulatedRobot:
    """The map frame is the world's own. `collisions` and `bumps` count episodes of contact.

    A bump is with something that no lidar could have seen.
    """

    def __init__(
        self, world: World, start: Pose, parameters: Parameters, hazards: Hazards | None = None
    ) -> None:
        radius = parameters.robot_radius
        if not all(map(math.isfinite, start)) or world.clearance(start.position, radius) < radius:
            raise InputError(
                f"a robot of radius {radius} m does not fit at the start ({start.x:g}, {start.y:g})"
            )
        self.world, self.parameters = world, parameters
        self._noise, self._chance = map(
            np.random.default_rng, np.random.SeedSequence(parameters.seed).spawn(2)
        )
        self.hazards = hazards or scatter_hazards(world, start, parameters, self._chance)
        self.now = 0.0
        self.pose = self.odometry = start
        self.map_from_odometry = Pose()
        self.velocity = STOP
        self.collisions = self.bumps = 0

        mapper, self._map_period = MAP_STYLES[parameters.map_style]
        self.mapper = mapper(parameters.map_resolution)
        view = math.radians(parameters.lidar_view)
        self._bearings = np.linspace(-view / 2, view / 2, parameters.lidar_beams, endpoint=view < math.tau)
        self._lag = LATENCY_S if parameters.has_fault("latency") else 0.0
        self._commands: deque[tuple[float, Velocity]] = deque([(-math.inf, STOP)])
        self._sweeps: deque[Sweep] = deque()
        self._scanned_at = self._mapped_at = self._touched_at = -math.inf
        self._silent_until = {"scan": 0.0, "odometry": 0.0, "map": 0.0}
        self._drift = self._chance.uniform(-1, 1, 2) * parameters.has_fault("drift")

    def command(self, velocity: Velocity) -> None:
        self._commands.append((self.now, velocity))

    def advance(self, elapsed: float) -> Readings:
        self._roll(elapsed)
        self.now += elapsed
        self.hazards.advance(
            self.now, elapsed, self.world, self.pose, self.parameters.robot_radius, self._chance
        )
        if not (self.parameters.has_fault("drift") and self.now % LOST_EVERY_S > LOST_EVERY_S - LOST_S):
            self.map_from_odometry = self.pose.compose(self.odometry.inverse())
        if self.parameters.has_fault("dropouts") and self._chance.random() < elapsed / DROPOUT_EVERY_S:
            source = list(self._silent_until)[self._chance.integers(len(self._silent_until))]
            self._silent_until[source] = self.now + self._chance.uniform(*DROPOUT_S)

        if self.now - self._scanned_at > SCAN_PERIOD_S - 1e-6 and self.now >= self._silent_until["scan"]:
            self._scanned_at = self.now
            self._sweeps.append(Sweep(self.now, self.odometry, self._scan()))
            self.mapper.add_scan(self._sweeps[-1].scan, self.pose)
        sweep = (
            self._sweeps.popleft()
            if self._sweeps and self._sweeps[0].stamp + self._lag < self.now + 1e-6
            else None
        )
        grid = None
        if self.now - self._mapped_at > self._map_period - 1e-6 and self.now >= self._silent_until["map"]:
            self._mapped_at, grid = self.now, self.mapper.grid()
        return Readings(self.odometry if self.now >= self._silent_until["odometry"] else None, sweep, grid)

    def _roll(self, elapsed: float) -> None:
        while len(self._commands) > 1 and self._commands[1][0] + self._lag < self.now + 1e-6:
            self._commands.popleft()
        sent, wanted = self._commands[0]
        if self.now - sent > COMMAND_TIMEOUT_S or not all(map(math.isfinite, wanted)):
            wanted = STOP
        on_slow_floor = gap_to(self.hazards.slow_floor, self.pose.x, self.pose.y) < 0
        grip = self.hazards.slow_floor_share if on_slow_floor else 1.0
        before, limits = self.velocity, self.parameters
        self.velocity = Velocity(
            _towards(before.forward, wanted.forward * grip, limits.max_acceleration * elapsed),
            _towards(before.turn, wanted.turn * grip, limits.max_turn_acceleration * elapsed),
        )
        travel = (before.forward + self.velocity.forward) / 2 * elapsed
        turn = (before.turn + self.velocity.turn) / 2 * elapsed
        slips = limits.has_fault("slip")
        made = travel * (1 - SLIP_SHARE * (slips and on_slow_floor))
        if made and self._touches(self.pose.compose(arc(made, turn))):
            made = 0.0
            if not slips:  # otherwise the wheels spin on, and so does the odometry
                travel, self.velocity = 0.0, Velocity(0.0, self.velocity.turn)
        self.pose = self.pose.compose(arc(made, turn))
        scale, veer = 1 + DRIFT_SHARE * float(self._drift[0]), DRIFT_RAD_PER_M * float(self._drift[1])
        self.odometry = self.odometry.compose(arc(travel * scale, turn + travel * veer))

    def _touches(self, pose: Pose) -> bool:
        """Whether moving there would touch something, which is then counted."""
        radius = self.parameters.robot_radius

        def runs_into(discs: np.ndarray) -> bool:
            return gap_to(discs, pose.x, pose.y) < min(radius, gap_to(discs, self.pose.x, self.pose.y))

        collides = self.world.clearance(pose.position, radius) < radius or runs_into(self.hazards.visible)
        bumps = not collides and runs_into(self.hazards.low_obstacles)
        if collides or bumps:
            is_new = self.now - self._touched_at > 1.0
            self.collisions += is_new and collides
            self.bumps += is_new and bumps
            self._touched_at = self.now
        return collides or bumps

    def _scan(self) -> Scan:
        parameters, position, angles = self.parameters, self.pose.position, self._bearings + self.pose.yaw
        ranges = self.world.cast(position, angles, parameters.lidar_range)
        if len(self.hazards.visible):
            ranges = np.minimum(ranges, cast_at_discs(self.hazards.visible, position, angles))
        ranges += self._noise.normal(0, parameters.lidar_noise, len(ranges))
        ranges[ranges >= parameters.lidar_range] = np.inf
        return clean_scan(
            ranges,
            angle_min=self._bearings[0],
            angle_increment=self._bearings[1] - self._bearings[0],
            range_min=RANGE_MIN_M,
            range_max=parameters.lidar_range,
            mount=Mount(),
            robot_radius=parameters.robot_radius,
        )


def _towards(value: float, target: float, step: float) -> float:
    return min(max(target, value - step), value + step)
