"""Think again offline, from a save: repeat a recorded decision, or find a route."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from explore_nav.errors import InputError
from explore_nav.maps.grid import check_size
from explore_nav.maps.path import NO_PATH, arc_lengths
from explore_nav.maps.pose import Pose
from explore_nav.maps.values import FLOOR
from explore_nav.parameters import Parameters
from explore_nav.planning.flight_record import SAME_GOAL_M, Decision
from explore_nav.planning.interests import Interests
from explore_nav.planning.knowledge import Knowledge
from explore_nav.planning.learned import Learned
from explore_nav.planning.memory import recall
from explore_nav.planning.mission import size_up
from explore_nav.planning.search import STRATEGIES
from explore_nav.planning.situation import Situation
from explore_nav.planning.state_graph import new_graph
from explore_nav.planning.tasks import place_name
from explore_nav.planning.trip import END_REACH_M, facing_unseen, route

SAME_LENGTH_M, SAME_LENGTH_SHARE = 0.5, 0.1
EXACT_POINTS = 15
FORMAT_1_OPENING = -0.4  # in the `hidden` layer; that format wrote inf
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
    """Choose the frontier anew, if the robot did, and plan the path. Only format 1 needs `learned`."""
    try:
        return _repeat(decision, learned)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        # What another release's strategy remembered may mean something else to ours.
        return Repeat(None, _NOWHERE, f"fails on the record ({type(error).__name__}: {error})")


def _repeat(decision: Decision, learned: Learned) -> Repeat:
    if decision.extent is None or decision.state_cells is None:
        knowledge = _knowledge_from_map(decision, learned)
    else:
        knowledge = _knowledge_as_recorded(decision, decision.extent, decision.state_cells)
    terrain, canvas = knowledge.graph.terrain, knowledge.graph.canvas
    terrain.frontier = canvas.cell_of(decision.frontier[:, :2])
    for layer, values in zip(("hidden", "dismissed"), decision.frontier[:, 2:].T, strict=True):
        canvas[layer].ravel()[canvas.flat(terrain.frontier)] = np.nan_to_num(values, posinf=FORMAT_1_OPENING)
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
        choice = _choose(decision, knowledge, situation)
        goal = choice if goal == decision.choice or (choice and not decision.choice) else goal
    path = (route(situation, goal) if goal else NO_PATH).points
    return Repeat(goal, path, _difference(decision, choice, path))


def _choose(decision: Decision, knowledge: Knowledge, situation: Situation) -> Pose | None:
    strategy = STRATEGIES[decision.parameters.strategy]()
    recall(strategy, {"plan": decision.earlier_plan} | (decision.memory or {}))
    cell = knowledge.interests.choose(situation)
    if cell is None:
        cell = strategy.choose(situation)
    return None if cell is None else facing_unseen(situation.graph, cell)


def _knowledge_as_recorded(decision: Decision, extent: np.ndarray, state_cells: np.ndarray) -> Knowledge:
    knowledge = Knowledge(decision.parameters)
    knowledge.home, knowledge.interests = decision.home, Interests(decision.interests)
    knowledge.graph = graph = new_graph(decision.parameters, replace(decision.view, origin=decision.lattice))
    canvas, tile, (height, width) = graph.canvas, graph.terrain.tile, decision.view.cells.shape
    check_size(*(extent[1] - extent[0]).tolist())
    canvas.grow_to(*extent)
    low = canvas.cell_of(decision.view.centre_of(np.zeros(2)))
    window = canvas.window(low, low + decision.view.cells.shape)
    canvas["view"][window], canvas["effort"][window] = decision.kinds, decision.efforts
    rows, columns = np.ogrid[:height, :width]
    canvas["slowness"][window] = decision.slowness.cells[rows // tile, columns // tile]
    graph.terrain.floor_cells = int(np.count_nonzero(canvas["view"] == FLOOR))

    # Ties are broken by state number. A piece that is cut takes the number that it finds on its cell.
    graph.cells, graph.alive = state_cells[:, :2].astype(np.intp), state_cells[:, 2].astype(bool)
    graph.goals.add_states(len(state_cells))
    canvas["state"].ravel()[canvas.flat(graph.cells[graph.alive])] = np.flatnonzero(graph.alive) + 1
    graph.update(graph.cells[graph.alive])
    return knowledge


def _knowledge_from_map(decision: Decision, learned: Learned) -> Knowledge:
    """For format 1. The states are cut afresh, so a near tie can fall the other way."""
    slow = np.nonzero(decision.slowness.cells)
    then = learned._replace(
        map=decision.map,  # which shows the bars that stood at the time
        barred=_NOWHERE,
        slow_places=np.column_stack(
            (decision.slowness.centre_of(np.transpose(slow)), decision.slowness.cells[slow])
        ),
        interests=decision.interests,
    )
    return _knowledge_of(then, decision.parameters, decision.lattice)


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
    if decision.kept_path:
        return ""
    if len(decision.path) and not len(path):
        return "finds no way"
    before, now = arc_lengths(decision.path)[-1], arc_lengths(path)[-1]
    if abs(now - before) > SAME_LENGTH_M + SAME_LENGTH_SHARE * before:
        return f"finds a way of {now:.1f} m, not {before:.1f} m"
    return ""
