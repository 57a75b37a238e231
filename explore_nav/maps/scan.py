"""A lidar scan in the robot's own frame, cleaned of what real lidars send."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from explore_nav.errors import InputError
from explore_nav.maps.pose import Pose

MAX_BEAMS = 100_000
# Some drivers claim 100 m. An empty beam is trusted no farther than this.
MAX_CLEAR_RANGE_M = 12.0
MAX_HIT_RANGE_M = 40.0
NARROWEST_OPENING_M = 0.35
SAME_SURFACE_M = 0.05


class Mount(NamedTuple):
    """The lidar's pose on the base. An upside-down lidar sweeps clockwise."""

    pose: Pose = Pose()
    upside_down: bool = False


@dataclass(frozen=True, eq=False)
class Scan:
    """Beams from `origin`, in the base frame. A range is inf if clear to `reach`, NaN if it says nothing."""

    origin: np.ndarray
    bearings: np.ndarray
    ranges: np.ndarray
    reach: float
    slits: np.ndarray  # beams that came back empty between two close hits, and were made NaN

    @cached_property
    def directions(self) -> np.ndarray:
        return np.column_stack((np.cos(self.bearings), np.sin(self.bearings)))

    @cached_property
    def points(self) -> np.ndarray:
        """Where beams hit something: (n, 2)."""
        return self._points_at(self.ranges)

    def steady_points(self) -> np.ndarray:
        """As `points`, with less noise: a range is averaged with its neighbours if they are all close."""
        ranges = self.ranges.copy()
        with np.errstate(invalid="ignore"):
            rough = ~(np.abs(ranges[1:] - ranges[:-1]) < SAME_SURFACE_M)
        if len(rough) >= 4:
            smooth = np.flatnonzero(~(rough[:-3] | rough[1:-2] | rough[2:-1] | rough[3:]))
            ranges[smooth + 2] = np.convolve(ranges, np.full(5, 0.2), "valid")[smooth]
        return self._points_at(ranges)

    @cached_property
    def sees_all_round(self) -> bool:
        sweep = abs(self.bearings[1] - self.bearings[0]) * len(self.bearings)
        return bool(sweep > math.tau - 0.01 and not np.isnan(self.ranges).any())

    def range_towards(self, points: np.ndarray, aside: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """How far each point is from the lidar, and what the beam towards it read (NaN if none).

        With `aside`, the reading is from that many beams further on.
        """
        offsets = points - self.origin
        step = self.bearings[1] - self.bearings[0]
        turned = (np.arctan2(offsets[:, 1], offsets[:, 0]) - self.bearings[0]) * np.sign(step)
        beams = ((turned + abs(step) * (0.5 + aside)) % math.tau / abs(step)).astype(np.intp)
        readings = np.append(self.ranges, np.nan)[np.minimum(beams, len(self.ranges))]
        return np.hypot(offsets[:, 0], offsets[:, 1]), readings

    def _points_at(self, ranges: np.ndarray) -> np.ndarray:
        hit = np.isfinite(ranges)
        return self.origin + self.directions[hit] * ranges[hit, None]


def clean_scan(
    ranges: np.ndarray,
    *,
    angle_min: float,
    angle_increment: float,
    range_min: float,
    range_max: float,
    mount: Mount,
    robot_radius: float,
    invalid_is_clear: bool = False,
) -> Scan:
    """Interpret a sensor_msgs/LaserScan by REP 117. Raises InputError if it cannot be one."""
    if not 2 <= len(ranges) <= MAX_BEAMS:
        raise InputError(f"the scan has {len(ranges)} beams; it needs 2 to {MAX_BEAMS:,}")
    if not (math.isfinite(angle_min) and 0 < abs(angle_increment) < 1):
        raise InputError(f"the scan's angles are unusable: from {angle_min} in steps of {angle_increment}")
    if not 0 <= range_min < range_max:
        raise InputError(f"the scan's range limits are unusable: {range_min} to {range_max}")

    sweep = angle_min + angle_increment * np.arange(len(ranges))
    bearings = mount.pose.yaw + (-sweep if mount.upside_down else sweep)
    ranges = np.array(ranges, dtype=float)
    invalid = np.isnan(ranges) | (np.isfinite(ranges) & (ranges <= 0))
    # Filters mask a sector with a finite value above range_max.
    masked = np.isfinite(ranges) & (ranges > range_max + 1e-3)
    ranges[ranges >= min(range_max, MAX_HIT_RANGE_M)] = np.inf
    ranges[ranges < range_min] = range_min  # too close to measure, but there
    ranges[invalid] = np.inf if invalid_is_clear else np.nan
    ranges[masked] = np.nan

    near = np.flatnonzero(ranges < robot_radius + math.hypot(mount.pose.x, mount.pose.y))
    from_centre = np.hypot(
        mount.pose.x + ranges[near] * np.cos(bearings[near]),
        mount.pose.y + ranges[near] * np.sin(bearings[near]),
    )
    ranges[near[from_centre < robot_radius]] = np.nan  # the robot's own body
    slits = _failed_beams(ranges, abs(angle_increment), range_max)
    ranges[slits] = np.nan
    return Scan(mount.pose.position, bearings, ranges, min(range_max, MAX_CLEAR_RANGE_M), slits)


def _failed_beams(ranges: np.ndarray, step: float, range_max: float) -> np.ndarray:
    """Empty beams in too narrow a slit between hits. Some lidars send inf for a reading that failed."""
    empty, hits = np.flatnonzero(np.isinf(ranges)), np.flatnonzero(np.isfinite(ranges))
    if not (len(empty) and len(hits)):
        return hits[:0]
    following = np.searchsorted(hits, empty)
    before, after = hits[following - 1], hits[following % len(hits)]
    depth = np.maximum(ranges[before], ranges[after])
    beams_apart = (after - before - 1) % len(ranges) + 1
    # Near the end of its range, a wall fades out rather than fails.
    return empty[(beams_apart * step * depth < NARROWEST_OPENING_M) & (depth < 0.9 * range_max)]
