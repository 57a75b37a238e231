"""One drive to one place, and the path there."""

import math
from enum import Enum
from typing import NamedTuple

import numpy as np

from explore_nav.maps.masks import disc
from explore_nav.maps.path import Path
from explore_nav.maps.pose import Pose, wrap_angle
from explore_nav.maps.values import UNSEEN
from explore_nav.planning.routing import plan_path
from explore_nav.planning.state_graph import NO_STATE, StateGraph

END_REACH_M = 0.4  # a goal this near to where the robot fits can still be tried
EXACT_M, EXACT_RAD = 0.08, 0.08
NEAR_M = 0.4


class Purpose(Enum):
    FRONTIER = "frontier"
    LOOKOUT = "lookout"
    POSE = "pose"  # to be reached exactly: home, or a place that the user named


class Trip(NamedTuple):
    purpose: Purpose
    goal: Pose

    def is_reached(self, pose: Pose, still_s: float, rough: bool) -> bool:
        """`rough` is for outside navigators, which stop within their own tolerance."""
        distance = pose.distance_to(self.goal)
        if rough or self.purpose in (Purpose.FRONTIER, Purpose.LOOKOUT):
            return distance < NEAR_M and still_s > (3.0 if rough else 1.2)
        return distance < EXACT_M and abs(wrap_angle(pose.yaw - self.goal.yaw)) < EXACT_RAD


def route(graph: StateGraph, pose: Pose, place: tuple[int, np.ndarray], goal: Pose) -> Path | None:
    """The path by A from the robot, which stands in `place`, to the goal. None if there is no way."""
    end_state, end_cell = graph.nearest_place(goal.position, END_REACH_M)
    states = graph.goals.path(place[0], end_state) if end_state != NO_STATE else []
    if not states:
        return None
    return Path(plan_path(graph, states, (pose.position, place[1]), (goal.position, end_cell)), goal.yaw)


def facing_unseen(graph: StateGraph, cell: np.ndarray) -> Pose:
    """The pose on a frontier cell that looks into the unseen."""
    offsets = disc(4.0)
    row, column = offsets[graph.canvas.read("view", cell + offsets) == UNSEEN].sum(axis=0)
    x, y = graph.canvas.centre_of(cell).tolist()
    return Pose(x, y, wrap_angle(graph.canvas.frame.yaw + math.atan2(row, column)))
