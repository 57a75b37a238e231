"""What the explorer can be busy with. Each task answers every decision with a trip, a wait or an end."""

from dataclasses import replace
from enum import Enum
from typing import NamedTuple

import numpy as np

from explore_nav.maps.pose import Pose
from explore_nav.planning.blockages import Blockage, Vigil, cut_off_states, find_blockages
from explore_nav.planning.knowledge import Knowledge
from explore_nav.planning.search import FrontierSearch
from explore_nav.planning.setbacks import Setback
from explore_nav.planning.situation import Situation
from explore_nav.planning.state_graph import NO_STATE
from explore_nav.planning.trip import END_REACH_M, Purpose, Trip
from explore_nav.planning.watchdog import Verdict

LEAST_UNMAPPED_M2 = 1.0
MAP_WAIT_S = 15.0  # slam_toolbox's longest stock period is 10 s
RETRY_S = LOOK_AGAIN_S = 2.0


class State(str, Enum):
    WAITING = "waiting"
    EXPLORING = "exploring"
    NAVIGATING = "navigating"
    PAUSED = "paused"
    RETURNING = "returning"
    HOME = "home"
    COMPLETE = "complete"
    INCOMPLETE = "incomplete"


class Order(NamedTuple):
    state: State
    reason: str
    trip: Trip | None = None
    is_final: bool = False


class Task:
    def next_order(self, situation: Situation, elapsed: float) -> Order:
        raise NotImplementedError

    def report(self, trip: Trip, verdict: Verdict, now: float, patience: float) -> None:
        """Hear that the last order's trip has ended."""
        raise NotImplementedError


def place_name(position: np.ndarray) -> str:
    return f"({position[0]:.1f}, {position[1]:.1f})"


class Journey(Task):
    """Drive to one pose by D and A: home, if none is given."""

    def __init__(self, knowledge: Knowledge, on_arrival: Order, goal: Pose | None = None) -> None:
        self._knowledge, self.on_arrival, self._goal = knowledge, on_arrival, goal
        self._state, self._name = (State.NAVIGATING, "the goal") if goal else (State.RETURNING, "home")
        self._vigil = Vigil()
        self._failure: Setback | None = None
        self._arrived = False

    def next_order(self, situation: Situation, elapsed: float) -> Order:
        goal = self._goal or self._knowledge.home or situation.pose
        if self._arrived:
            return self.on_arrival
        if self._failure and self._failure.is_hopeless(situation.parameters.patience):
            return Order(State.INCOMPLETE, f"every try to reach {self._name} failed", is_final=True)
        if self._failure and situation.now < self._failure.last + RETRY_S:
            return Order(self._state, f"a try to reach {self._name} failed; trying again")
        state = situation.graph.nearest_place(goal.position, END_REACH_M)[0]
        if np.isfinite(situation.distances[state]):
            return Order(
                self._state, f"driving to {self._name}".replace("to home", "home"), Trip(Purpose.POSE, goal)
            )

        here = situation.pose.position
        blockages = find_blockages(situation, np.array([state] if state != NO_STATE else [], np.intp))
        blockage = self._vigil.keep(
            situation, blockages or [Blockage(here, here)], self._knowledge.bars, elapsed
        )
        reason = f"{self._name} is cut off" + (f" at {place_name(self._vigil.place)}" if blockages else "")
        if blockage is None:
            return Order(State.INCOMPLETE, reason, is_final=True)
        return Order(
            self._state, f"{reason}; waiting for a way", _lookout(situation, blockage) if blockages else None
        )

    def report(self, trip: Trip, verdict: Verdict, now: float, patience: float) -> None:
        if trip.purpose is Purpose.LOOKOUT:
            if verdict is Verdict.FAILED:
                self._vigil.could_not_get_there(patience)
        elif verdict is Verdict.ARRIVED:
            self._arrived = True
        else:
            self._failure = self._failure or Setback(trip.goal.position, now, now)
            self._failure.count, self._failure.last = self._failure.count + 1, now


class Exploration(Task):
    """See all that can be reached, then go home."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self.search = FrontierSearch(knowledge)
        self._vigil = Vigil()
        self._way_home: Journey | None = None
        self._ran_out: tuple[float, int] | None = None  # when frontiers first did, and the maps taken by then
        self._checked_map = False
        self._blockages: list[Blockage] = []
        self._looked_at = -np.inf

    def next_order(self, situation: Situation, elapsed: float) -> Order:
        goal = self.search.next_goal(situation)
        if goal is not None:
            self._looked_at = -np.inf
            return self._carry_on(
                f"driving to the frontier at {place_name(goal.position)}", Trip(Purpose.FRONTIER, goal)
            )
        if self.search.is_resting(situation):
            return self._carry_on("waiting to try a failed goal again")
        if situation.now >= self._looked_at + LOOK_AGAIN_S:  # it takes a pass over the whole map
            self._looked_at = situation.now
            self._blockages = find_blockages(situation, cut_off_states(situation), or_frontier=True)
        blockages = self._blockages
        blockage = self._vigil.keep(situation, blockages, self._knowledge.bars, elapsed)
        if blockage is not None:
            reason = f"waiting for the way at {place_name(self._vigil.place)} to clear"
            return self._carry_on(reason, _lookout(situation, blockage))

        awaits_map = self._awaits_map(situation.now, situation.sight)
        order = ending = self._ending(situation, blockages)
        if situation.parameters.return_home:
            self._way_home = self._way_home or Journey(self._knowledge, ending)
            self._way_home.on_arrival = ending
            order = self._way_home.next_order(situation, elapsed)
        return Order(State.EXPLORING, "waiting for the last map") if order is ending and awaits_map else order

    def report(self, trip: Trip, verdict: Verdict, now: float, patience: float) -> None:
        terrain = self._knowledge.graph.terrain
        if self._way_home is not None:
            self._way_home.report(trip, verdict, now, patience)
        elif trip.purpose is Purpose.LOOKOUT:
            if verdict is Verdict.FAILED:
                self._vigil.could_not_get_there(patience)
        elif verdict is Verdict.ARRIVED:
            self.search.arrived(terrain)
        else:
            self.search.failed(now, terrain, patience)

    def _carry_on(self, reason: str, trip: Trip | None = None) -> Order:
        self._way_home = self._ran_out = None
        return Order(State.EXPLORING, reason, trip)

    def _awaits_map(self, now: float, sight: float) -> bool:
        """The user keeps the SLAM map. Once it has caught up, what it lacks becomes a frontier again."""
        knowledge, belief = self._knowledge, self._knowledge.graph.terrain.belief
        if self._checked_map:
            return False
        self._ran_out = since, maps = self._ran_out or (now, knowledge.maps_taken)
        if knowledge.maps_taken > maps:
            belief.withdraw_forecast(sight)
            self._checked_map = True
            return True  # one more decision finds what that opened
        return now - since < MAP_WAIT_S

    def _ending(self, situation: Situation, blockages: list[Blockage]) -> Order:
        terrain = self._knowledge.graph.terrain
        left = [f"the way at {place_name(blockage.position)} stayed blocked" for blockage in blockages]
        left += [
            f"every try to reach {place_name(place)} failed" for place in self.search.still_unseen(terrain)
        ]
        if np.isfinite(situation.range_left):
            unbounded = replace(situation, range_left=np.inf)
            beyond = unbounded.targets.subset(~situation.permitted[unbounded.targets.states])
            if beyond.benefit.sum() >= LEAST_UNMAPPED_M2:
                left.append(
                    f"the budget does not reach {place_name(beyond.positions[beyond.benefit.argmax()])}"
                )
        unmapped = terrain.belief.unmapped_area()
        lack = f"the map lacks {unmapped:.0f} m² that the lidar saw"
        if unmapped >= LEAST_UNMAPPED_M2 and not self._checked_map:
            left.insert(0, f"{lack}: no new map came, so check that SLAM is running")
        if left:
            more = f"; and {len(left) - 5} more" if len(left) > 5 else ""
            return Order(State.INCOMPLETE, "left unexplored: " + "; ".join(left[:5]) + more, is_final=True)
        note = f"; {lack}" if unmapped >= LEAST_UNMAPPED_M2 else ""
        if self.search.too_narrow:
            note += f"; the way to {place_name(self.search.too_narrow[0])} is just too narrow"
        return Order(State.COMPLETE, f"no frontier worth a visit is left{note}", is_final=True)


def _lookout(situation: Situation, blockage: Blockage) -> Trip | None:
    """The trip to where a blockage can be watched, or None if the robot is there and faces it."""
    trip = Trip(Purpose.LOOKOUT, blockage.watching_pose)
    is_there = (
        situation.pose.distance_to(trip.goal) < 0.5 and situation.turn_to(blockage.position[None])[0] < 0.4
    )
    return None if is_there else trip
