"""Think again offline, from a save: repeat a recorded decision, or find a route."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from explore_nav.errors import InputError
from explore_nav.maps.path import NO_PATH, arc_lengths
from explore_nav.maps.pose import Pose
from explore_nav.parameters import Parameters
from explore_nav.planning.flight_record import SAME_GOAL_M, Decision
from explore_nav.planning.knowledge import Knowledge
from explore_nav.planning.learned import Learned
from explore_nav.planning.mission import size_up
from explore_nav.planning.search import FrontierSearch
from explore_nav.planning.state_graph import new_graph
from explore_nav.planning.tasks import place_name
from explore_nav.planning.trip import END_REACH_M, route

SAME_LENGTH_M, SAME_LENGTH_SHARE = 0.5, 0.1
EXACT_POINTS = 15
_NOWHERE = np.empty((0, 2))


class Repeat(NamedTuple):
    goal: Pose | None
    path: np.ndarray
    difference: str  # from what was recorded; empty if they agree


class Route(NamedTuple):
    points: np.ndarray
    cost: float  # D, in metres of open floor


def find_route(learned: Learned, parameters: Parameters, start: Pose, goal: Pose) -> Route:
    """Raises InputError with the reason if there is none."""
    knowledge = _knowledge_of(learned, parameters, learned.map.origin)
    context = {"now": 0.0, "goal": None, "deferred": _NOWHERE, "sight": 1.0}
    from_home = size_up(knowledge, parameters, learned.home, **context)
    situation = size_up(knowledge, parameters, start, **context)
    refusal = from_home.why_unreachable(start.position) if from_home and start != learned.home else ""
    if situation is None or refusal:
        raise InputError(f"the start {place_name(start.position)} {refusal or 'has no room for the robot'}")
    if goal != learned.home and (refusal := situation.why_unreachable(goal.position)):
        raise InputError(f"the goal {place_name(goal.position)} {refusal}")
    points = route(situation, goal).points
    if not len(points):
        raise InputError(f"there is no known way to {place_name(goal.position)}")
    cell = situation.graph.nearest_place(goal.position, END_REACH_M)[1]
    cost = float(situation.cost_to(cell[None])[0])
    # Only a path's first metres are exact, so it is planned anew along the way, as on the robot.
    for done in range(EXACT_POINTS, EXACT_POINTS * math.ceil(cost), EXACT_POINTS):
        onward = (
            size_up(knowledge, parameters, Pose(*points[done]), **context) if done < len(points) else None
        )
        if onward is not None and len(rest := route(onward, goal).points):
            points = np.vstack((points[:done], rest))
    return Route(points, cost)


def repeat(decision: Decision, learned: Learned) -> Repeat:
    """Choose the frontier anew, if the robot did, and plan the path. `learned` gives home and the mask."""
    slow = np.nonzero(decision.slowness.cells)
    then = learned._replace(
        map=decision.map,  # which shows the bars that stood at the time
        barred=_NOWHERE,
        slow_places=np.column_stack(
            (decision.slowness.centre_of(np.transpose(slow)), decision.slowness.cells[slow])
        ),
        interests=decision.interests,
    )
    knowledge = _knowledge_of(then, decision.parameters, decision.lattice)
    terrain, canvas = knowledge.graph.terrain, knowledge.graph.canvas
    terrain.frontier = canvas.cell_of(decision.frontier[:, :2])
    for layer, values in zip(("hidden", "dismissed"), decision.frontier[:, 2:].T, strict=True):
        canvas[layer].ravel()[canvas.flat(terrain.frontier)] = values
    situation = size_up(
        knowledge,
        decision.parameters,
        decision.pose,
        now=decision.time,
        goal=decision.earlier_goal.position if decision.earlier_goal else None,
        deferred=decision.deferred,
        sight=decision.sight,
        range_left=math.inf if decision.range_left is None else decision.range_left,
    )
    if situation is None:
        return Repeat(None, _NOWHERE, "finds no room for the robot")

    goal, choice = decision.goal, decision.choice
    if decision.chose:
        search = FrontierSearch(knowledge)
        search.strategy.plan = decision.earlier_plan
        choice = search.next_goal(situation)
        goal = choice if goal == decision.choice or (choice and not decision.choice) else goal
    path = (route(situation, goal) if goal else NO_PATH).points
    return Repeat(goal, path, _difference(decision, choice, path))


def _knowledge_of(learned: Learned, parameters: Parameters, lattice: Pose) -> Knowledge:
    knowledge = Knowledge(parameters)
    knowledge.graph = new_graph(parameters, replace(learned.map, origin=lattice))
    knowledge.set_limits(parameters, learned.keep_out_mask)
    knowledge.graph.terrain.belief.add_map(learned.map, parameters.occupied_threshold)
    knowledge.restore(0.0, learned)
    return knowledge


def _difference(decision: Decision, choice: Pose | None, path: np.ndarray) -> str:
    recorded = decision.choice
    if choice.distance_to(recorded) > SAME_GOAL_M if choice and recorded else choice != recorded:
        return f"chooses {place_name(choice.position) if choice else 'no frontier'}"
    if len(decision.path) and not len(path):
        return "finds no way"
    before, now = arc_lengths(decision.path)[-1], arc_lengths(path)[-1]
    if abs(now - before) > SAME_LENGTH_M + SAME_LENGTH_SHARE * before:
        return f"finds a way of {now:.1f} m, not {before:.1f} m"
    return ""
