"""The last stage: never faster than the robot can stop in the space that the lidar shows to be free."""

import math

import numpy as np

from explore_nav.driving.motion import STOP, Velocity, free_distances, stoppable_speed, stopping_distance
from explore_nav.maps.scan import Scan
from explore_nav.parameters import Parameters

# The rest of the margin is room for the follower's error and the lidar's noise.
HARD_SHARE_OF_MARGIN = 0.6
AHEAD = math.radians(28)
WIDEST_BLIND_GAP = math.radians(15)
CREEP_SPEED = 0.02  # m/s


def hard_radius(parameters: Parameters) -> float:
    return parameters.robot_radius + HARD_SHARE_OF_MARGIN * parameters.safety_margin


def sees_ahead(scan: Scan) -> bool:
    """Whether valid beams cover the sector that the robot drives into."""
    answered = ~np.isnan(scan.ranges)
    answered[scan.slits] = True  # or the gap between two chair legs would hold the robot for good
    bearings = (scan.bearings[answered] + math.pi) % math.tau - math.pi
    edges = np.concatenate(([-AHEAD], np.sort(bearings[np.abs(bearings) < AHEAD]), [AHEAD]))
    return bool((edges[1:] - edges[:-1]).max() <= WIDEST_BLIND_GAP)


def make_safe(wanted: Velocity, current: Velocity, obstacles: np.ndarray, parameters: Parameters) -> Velocity:
    """Slow `wanted` until the robot could stop short of `obstacles` (n, 2; base frame). It never reverses.

    The base takes time to change course, so the arc that it is on now must be free too.
    Turning on the spot sweeps nothing new.
    """
    if not all(map(math.isfinite, wanted)):
        return STOP
    if wanted.forward <= 0:
        return Velocity(0.0, wanted.turn)
    arcs = [wanted, current] if current.forward > 4 * CREEP_SPEED else [wanted]
    allowed = _safe_speed(arcs, obstacles, parameters)
    if allowed >= wanted.forward:
        return wanted
    if allowed < CREEP_SPEED:
        return Velocity(0.0, wanted.turn)
    # Slowing at the same turn rate tightens the arc. That often leads clear, but may meet something else.
    tighter = Velocity(allowed, wanted.turn)
    if _safe_speed([tighter], obstacles, parameters) >= allowed:
        return tighter
    return Velocity(allowed, wanted.turn * allowed / wanted.forward)


def _safe_speed(arcs: list[Velocity], obstacles: np.ndarray, parameters: Parameters) -> float:
    """The speed from which the robot could stop on each of the arcs; exact up to that of the first."""
    curvatures = np.array([arc.turn / arc.forward for arc in arcs])
    needed = stopping_distance(arcs[0].forward, parameters.max_acceleration)
    free = float(free_distances(obstacles, curvatures, hard_radius(parameters), needed).min())
    return stoppable_speed(free, parameters.max_acceleration)
