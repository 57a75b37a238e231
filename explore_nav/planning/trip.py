"""One drive to one place, and the path there."""

import math
from enum import Enum
from typing import NamedTuple

import numpy as np

from explore_nav.maps.masks import disc
from explore_nav.maps.path import NO_PATH, Path
from explore_nav.maps.pose import Pose, wrap_angle
from explore_nav.maps.values import UNSEEN
from explore_nav.planning.routing import plan_path
from explore_nav.planning.senses import Senses
from explore_nav.planning.situation import Situation
from explore_nav.planning.state_graph import StateGraph
from explore_nav.planning.terrain import EASY

ESCAPE_M = 1.0  # how far the robot may be from any place where it fits
END_REACH_M = 0.4  # a goal this near to where the robot fits can still be tried
EXACT_M, EXACT_RAD = 0.08, 0.08
NEAR_M = 0.4
KEEP_M, KEEP_S, KEEP_POINTS = 1.2, 3.0, 20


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


def route(situation: Situation, goal: Pose) -> Path:
    """The path by A from the robot to the goal. It has no points if there is no way."""
    graph, position = situation.graph, situation.pose.position
    end_state, end_cell = graph.nearest_place(goal.position, END_REACH_M)
    states = situation.states_to(end_state)
    if not states:
        return NO_PATH
    start_cell = graph.nearest_place(position, ESCAPE_M)[1]
    return Path(plan_path(graph, states, (position, start_cell), (goal.position, end_cell)), goal.yaw)


class Router:
    """Plans the path to a goal, and keeps it for a while if it stays good."""

    def __init__(self) -> None:
        self._plan: tuple[Pose, float, float] | None = (
            None  # the goal, and the odometer and time when planned
        )

    def path_to(self, situation: Situation, senses: Senses, goal: Pose, earlier: Path) -> Path:
        graph, pose = situation.graph, situation.pose
        if pose.distance_to(goal) < EXACT_M and senses.now - senses.moved_at > 1.0:
            return Path(pose.position[None], goal.yaw)  # as near as it gets: only the heading is left
        if self._plan and len(earlier.points) > 2:
            planned_goal, distance, time = self._plan
            if planned_goal == goal and senses.distance - distance < KEEP_M and senses.now - time < KEEP_S:
                offsets = np.hypot(*(earlier.points[:KEEP_POINTS] - pose.position).T)
                ahead = earlier.points[max(offsets.argmin() - 1, 0) :]
                effort = graph.canvas.read("effort", graph.canvas.cell_of(ahead[:KEEP_POINTS]))
                if offsets.min() < 0.2 and len(ahead) > 2 and ((effort > 0) & (effort < 3 * EASY)).all():
                    return Path(ahead, goal.yaw)
        self._plan = goal, senses.distance, senses.now
        return route(situation, goal)


def facing_unseen(graph: StateGraph, cell: np.ndarray) -> Pose:
    """The pose on a frontier cell that looks into the unseen."""
    offsets = disc(4.0)
    row, column = offsets[graph.canvas.read("view", cell + offsets) == UNSEEN].sum(axis=0)
    x, y = graph.canvas.centre_of(cell).tolist()
    return Pose(x, y, wrap_angle(graph.canvas.frame.yaw + math.atan2(row, column)))
