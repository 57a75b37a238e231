"""Carry out one task at a time: ask it for an order, hold that to the budgets, and find the path."""

import math
from dataclasses import replace
from typing import Any

from explore_nav.maps.path import NO_PATH
from explore_nav.maps.pose import Pose
from explore_nav.parameters import Parameters
from explore_nav.planning.budget import Budget
from explore_nav.planning.knowledge import Knowledge
from explore_nav.planning.senses import Senses
from explore_nav.planning.situation import Situation
from explore_nav.planning.state_graph import NO_STATE
from explore_nav.planning.survey import Survey
from explore_nav.planning.tasks import Journey, Order, State, Task
from explore_nav.planning.trip import END_REACH_M, ESCAPE_M, Router
from explore_nav.planning.watchdog import Verdict, Watchdog

ENDED = (State.HOME, State.COMPLETE, State.INCOMPLETE)
GAIN_M2, WORTH_A_LOOK_M2 = 0.2, 1.0


class Mission:
    def __init__(self, knowledge: Knowledge, senses: Senses) -> None:
        self._knowledge, self._senses = knowledge, senses
        self.watchdog = Watchdog(senses)
        self.budget = Budget()
        self.task: Task | None = None
        self.paused_task: Task | None = None
        self.order = Order(State.PAUSED, "call start to begin")
        self.path = NO_PATH
        self._router = Router()
        self._most_floor = self._cost_home = 0.0
        self._moves = 0  # of a survey, which drives to and fro without being lost

    @property
    def goal(self) -> Pose | None:
        return self.order.trip.goal if self.order.trip and len(self.path.points) else None

    def begin(self, task: Task | None, order: Order) -> None:
        """`order` stands until the task gives its first. Setting off after an end renews the budgets."""
        if self.order.state in ENDED and order.state in (State.EXPLORING, State.NAVIGATING):
            self.budget.renew()
        self.task, self.paused_task, self.order, self.path = task, None, order, NO_PATH
        self.watchdog.rest()
        self.watchdog.note_gain()
        self.watchdog.futile_s = 0.0

    def pause(self, reason: str) -> None:
        if (task := self.task) is not None:
            self.begin(None, Order(State.PAUSED, reason))
            self.paused_task = task

    def wait(self, reason: str) -> None:
        """Stand still for a reason that is no fault of the task's."""
        self.watchdog.rest()
        self.path = NO_PATH
        if self.task is not None:
            self.order = Order(State.WAITING, reason)

    def review_trip(self, elapsed: float, parameters: Parameters) -> None:
        trip = self.order.trip
        if self.task is None or trip is None or not len(self.path.points):
            self.watchdog.rest()
            return
        self.watchdog.note_effort(elapsed)
        verdict = self.watchdog.judge(trip, self.path, self._knowledge, parameters.output != "cmd_vel")
        if verdict is not Verdict.GOING:
            self.task.report(trip, verdict, self._senses.now, parameters.patience)

    def decide(self, situation: Situation | None, elapsed: float, parameters: Parameters) -> None:
        floor = self._knowledge.graph.terrain.floor_area
        moves, self._moves = self._moves, self.task.moves if isinstance(self.task, Survey) else 0
        if floor > self._most_floor + GAIN_M2 or moves != self._moves:
            self._most_floor = max(floor, self._most_floor)
            self.watchdog.note_gain()
        earlier, self.path = self.path, NO_PATH
        if self.task is None:
            return
        if self.watchdog.futile_s > 2 * parameters.patience:
            cause = self.watchdog.feedback.reason or self.order.reason
            self.order = Order(
                State.INCOMPLETE, f"the robot has long been unable to move: {cause}", is_final=True
            )
        elif situation is None:
            self.order = self._wait_for_room(elapsed)
        else:
            order = _within_limits(self.task.next_order(situation, elapsed), situation)
            self.order = self._within_budget(order, situation)
        if self.order.is_final:
            self.begin(None, self.order)
        elif self.order.trip is not None and situation is not None:
            self.path = self._router.path_to(situation, self._senses, self.order.trip.goal, earlier)

    def _wait_for_room(self, elapsed: float) -> Order:
        bars, terrain = self._knowledge.bars, self._knowledge.graph.terrain
        self.watchdog.note_effort(elapsed)
        bars.lift(terrain, bars.standing)
        hint = "the robot outside its limits" if terrain.limits.exist else "robot_radius too large"
        return Order(State.WAITING, f"the map shows no room to move here; is {hint}?")

    def _within_budget(self, order: Order, situation: Situation) -> Order:
        # While no way home is known, the last known cost has to serve.
        if math.isfinite(situation.cost_home):
            self._cost_home = situation.cost_home
        range_left, budget = self.budget.range_left(situation.now, situation.parameters)
        if order.state is State.RETURNING or order.is_final or self._cost_home < range_left:
            return order
        command = "survey" if isinstance(self.task, Survey) else "start"
        reason = f"turned back to keep to {budget}; call {command} to go on"
        self.task = Journey(self._knowledge, Order(State.INCOMPLETE, reason, is_final=True))
        return self.task.next_order(situation, 0.0)


def size_up(knowledge: Knowledge, parameters: Parameters, pose: Pose, **context: Any) -> Situation | None:
    """`context` is the Situation's other fields. None if the robot is nowhere near a place where it fits."""
    graph = knowledge.graph
    state = graph.nearest_place(pose.position, ESCAPE_M)[0]
    if state == NO_STATE:
        return None
    home_state = graph.nearest_place((knowledge.home or pose).position, END_REACH_M)[0]
    return Situation(
        parameters=parameters, graph=graph, pose=pose, state=state, home_state=home_state, **context
    )


def with_last_look(situation: Situation) -> Situation:
    """When the budgets reach no frontier, allow those that can be seen into before it is time to turn."""
    if math.isinf(situation.range_left) or situation.targets.benefit.sum() >= WORTH_A_LOOK_M2:
        return situation
    return replace(situation, range_left=situation.range_left + situation.sight)


def _within_limits(order: Order, situation: Situation) -> Order:
    """The limits may have changed since the operator's goal was accepted."""
    if order.state is State.NAVIGATING and order.trip is not None:
        state = situation.graph.nearest_place(order.trip.goal.position, END_REACH_M)[0]
        if state != NO_STATE and not situation.in_range[state]:
            return Order(State.INCOMPLETE, "the goal now lies beyond max_distance_from_home", is_final=True)
    return order
