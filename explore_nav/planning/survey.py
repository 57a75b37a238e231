"""The survey: META-EXPLORE on the robot, to learn which places can be counted on from home."""

import math
from collections.abc import Generator
from typing import Any

import numpy as np

from explore_nav.maps.grid import FREE, Grid
from explore_nav.planning.experience import TRY_S, Experience
from explore_nav.planning.knowledge import Knowledge
from explore_nav.planning.places import LEAST_SHORT_CUT_M, SAME_PASSAGE_M, Passage, Places
from explore_nav.planning.situation import Situation
from explore_nav.planning.survey_method import PracticalOnMap
from explore_nav.planning.tasks import Journey, Order, State, Task, place_name
from explore_nav.planning.trip import END_REACH_M, Purpose, Trip
from explore_nav.planning.watchdog import Verdict
from explore_nav.reach.method import THINKING
from explore_nav.reach.problem import RESET, Problem

THERE_M = 0.25
SAME_OBSTRUCTION_M = 0.4
INTERRUPTION_S = 2.0
THOUGHT_PLACES = 1500  # one decision tests this many targets, divided by the places that each test plans over
PASSED, FAILED, ARRIVED = (
    Order(State.EXPLORING, name, is_final=True) for name in ("passed", "failed", "arrived")
)


class Attempt(Task):
    """Drive to the start of a passage, and try it once. Ends in PASSED or FAILED, if it gets that far."""

    def __init__(self, knowledge: Knowledge, passage: Passage) -> None:
        self._knowledge, self.passage = knowledge, passage
        self._approach: Journey | None = None
        self._waited = 0.0
        self._verdict = Verdict.GOING
        self._asked_at = -math.inf

    def next_order(self, situation: Situation, elapsed: float) -> Order:
        passage, position = self.passage, situation.pose.position
        name = f"the way at {place_name(passage.door)}"
        if situation.now - self._asked_at > INTERRUPTION_S:  # a try cut short by a pause proves nothing
            self._approach = Journey(self._knowledge, ARRIVED, passage.pose_at(passage.start))
        self._asked_at = situation.now
        if self._approach is not None:
            order = self._approach.next_order(situation, elapsed)
            is_there = (
                math.dist(position, passage.start) < THERE_M and situation.turn_to(passage.end[None])[0] < 0.6
            )
            if not is_there and order is not ARRIVED:
                return order._replace(reason=order.reason.replace("the goal", name))
            self._begin_try(situation)
        if math.dist(position, passage.end) < THERE_M or self._verdict is Verdict.ARRIVED:
            return PASSED
        if self._verdict is Verdict.FAILED:
            return FAILED
        reason = f"trying {name}"
        cost = situation.cost_to(situation.graph.nearest_place(passage.end, END_REACH_M)[1][None])[0]
        # A way that is much longer does not lead through this door.
        if cost <= passage.cost + LEAST_SHORT_CUT_M:
            return Order(State.EXPLORING, reason, Trip(Purpose.POSE, passage.pose_at(passage.end)))
        self._waited += elapsed
        return Order(State.EXPLORING, reason) if self._waited <= TRY_S else FAILED

    def report(self, trip: Trip, verdict: Verdict, now: float, patience: float) -> None:
        if self._approach is not None:
            self._approach.report(trip, verdict, now, patience)
        else:
            self._verdict = verdict

    def _begin_try(self, situation: Situation) -> None:
        """What only held the robot up last time gets a new chance. What it bumped into does not."""
        self._approach, self._waited, self._verdict = None, 0.0, Verdict.GOING
        bars = self._knowledge.bars
        near = [
            bar
            for bar in bars.standing
            if math.dist(bar.setback.position, self.passage.door) < SAME_PASSAGE_M
        ]
        bars.lift(situation.graph.terrain, [bar for bar in near if math.isfinite(bar.until)])


class Survey(Task):
    """All its evidence is in `experience`, so a new Survey carries on where an earlier one stopped."""

    def __init__(self, knowledge: Knowledge, experience: Experience, area: Grid | None) -> None:
        self._knowledge, self._experience = knowledge, experience
        self.area = area  # a new object only when it changes
        self.moves = 0
        self._basis: object = None
        self._obstructions_seen = 0
        self._shown: set[Any] = set()
        self._errand: Task | None = None  # the drive that the last move needs
        self._place = self._aim = 0
        self._places: Places
        self._method: PracticalOnMap
        self._steps: Generator[int, Any, None]

    def next_order(self, situation: Situation, elapsed: float) -> Order:
        if self._is_outdated(situation) and not self._lay_out(situation):
            return Order(State.INCOMPLETE, "the map shows no room for the robot at home", is_final=True)
        while True:
            self._errand = self._errand or self._think(situation)
            if self._errand is None:
                return Order(State.EXPLORING, "surveying: working out which places are in doubt")
            order = self._errand.next_order(situation, elapsed)
            if order not in (PASSED, FAILED, ARRIVED):
                break
            if isinstance(self._errand, Attempt):
                passage = self._errand.passage
                self._experience.note_try(passage.pose_at(passage.door), order is PASSED)
            self._place, self._errand, elapsed = self._place if order is FAILED else self._aim, None, 0.0
        if order.state is State.INCOMPLETE:
            return order._replace(reason=f"the survey stopped, as {order.reason}; call survey to go on")
        if self._method.complete:
            return order
        return order._replace(state=State.EXPLORING, reason=f"surveying: {order.reason}")

    def report(self, trip: Trip, verdict: Verdict, now: float, patience: float) -> None:
        if self._errand is not None:
            self._errand.report(trip, verdict, now, patience)

    def _is_outdated(self, situation: Situation) -> bool:
        """After a change of the question or the limits, or when something stands on a move that was sure."""
        parameters, terrain = situation.parameters, situation.graph.terrain
        question = parameters.survey_radius, parameters.survey_epsilon, parameters.max_distance_from_home
        before, self._basis = self._basis, (question, self._knowledge.home, id(terrain.limits))
        obstructions = self._experience.obstructions[:, :2]
        news, self._obstructions_seen = obstructions[self._obstructions_seen :], len(obstructions)
        if before != self._basis:
            return True
        return bool(
            len(news)
            and not self._method.complete
            and self._places.obstructed.query(news)[0].max() > SAME_OBSTRUCTION_M
        )

    def _lay_out(self, situation: Situation) -> bool:
        parameters, experience = situation.parameters, self._experience
        home = self._knowledge.home or situation.pose
        self._places = places = Places(situation.graph, home, experience.obstructions[:, :2], parameters)
        if not places.moves:
            return False
        self._method = PracticalOnMap(
            places.home,
            places.actions,
            Problem(parameters.survey_radius, parameters.survey_epsilon),
            counts=places.counts(experience),
            known=places.sure_moves,
            reset_cost=parameters.survey_radius,
        )
        self._place = places.nearest(situation.pose.position)
        self._steps = self._moves_from(self._place)
        next(self._steps)
        self._errand, self._shown = None, set()
        return True

    def _moves_from(self, place: int) -> Generator[int, Any, None]:
        yield THINKING  # so that every later move can be answered with a place
        yield from self._method.moves(at=place, pauses=True)

    def _think(self, situation: Situation) -> Task | None:
        """Run the method until it needs the robot. Sure moves are driven as one, on the way to a try."""
        places = self._places
        errand: Task | None = None
        thoughts = max(THOUGHT_PLACES // len(places.moves), 1)
        while thoughts and errand is None:
            try:
                action = self._steps.send(self._place)
            except StopIteration:
                self._show()
                return Journey(self._knowledge, self._ending(situation))
            if action == THINKING:
                thoughts -= 1
                continue
            self.moves += 1
            if action == RESET:
                self._aim, errand = places.home, Journey(self._knowledge, ARRIVED)
            else:
                ends = places.moves[self._place]
                self._aim = ends[action] if action < len(ends) else self._place
                if (self._place, self._aim) in places.passages:
                    errand = Attempt(self._knowledge, places.passages[self._place, self._aim])
                else:
                    self._place = self._aim
        self._show()
        return errand

    def _show(self) -> None:
        known = set(self._method.result().known)
        if known != self._shown:
            self._shown, before, area = known, self.area, self._places.paint(known)
            if not (before and before.origin == area.origin and np.array_equal(before.cells, area.cells)):
                self.area = area

    def _ending(self, situation: Situation) -> Order:
        assert self.area is not None
        area = np.count_nonzero(self.area.cells == FREE) * self.area.resolution**2
        reason = (
            f"surveyed in {self.moves} moves: {area:.0f} m² can be counted on "
            f"within {situation.parameters.survey_radius:g} moves of home"
        )
        return Order(State.COMPLETE, reason, is_final=True)
