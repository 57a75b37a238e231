"""Inputs and commands in; a path, a goal and the reason for them out."""

import math
from typing import NamedTuple

import numpy as np

from explore_nav.maps.grid import Grid
from explore_nav.maps.path import Feedback, Path, Progress
from explore_nav.maps.pose import Pose
from explore_nav.maps.scan import Scan
from explore_nav.parameters import FARTHEST_M, Parameters
from explore_nav.planning.experience import Experience
from explore_nav.planning.flight_record import FlightRecord
from explore_nav.planning.knowledge import Knowledge
from explore_nav.planning.learned import Learned
from explore_nav.planning.mission import ENDED, Mission, size_up, with_last_look
from explore_nav.planning.senses import Senses
from explore_nav.planning.situation import Situation
from explore_nav.planning.survey import Survey
from explore_nav.planning.tasks import Exploration, Journey, Order, State, Task, place_name

DECISION_PERIOD_S = 0.5


class Status(NamedTuple):
    state: State
    reason: str
    area_m2: float
    distance_m: float
    time_s: float
    cost_home_m: float  # inf if no way is known


class Answer(NamedTuple):
    accepted: bool
    message: str


class Explorer:
    """Everything is in the map frame. Each `now` is the caller's clock, in seconds.

    The set_ methods and the commands return at once; `step` does the work.
    """

    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.knowledge = Knowledge(parameters)
        self.experience = Experience()
        self.senses = Senses()
        self.exploration = Exploration(self.knowledge)
        self._mission = Mission(self.knowledge, self.senses)
        self.record = FlightRecord(self.knowledge, self._mission)
        self.situation: Situation | None = None  # at the last decision
        self.decisions = 0
        self._decided_at, self._stepped_at = -math.inf, 0.0
        self._hurry = False
        self._reliable_area: Grid | None = None
        self._resuming: Learned | None = None
        self._refused_save = False
        if parameters.autostart:
            self._mission.begin(self.exploration, Order(State.WAITING, "starting"))

    @property
    def goal(self) -> Pose | None:
        return self._mission.goal

    @property
    def path(self) -> Path:
        return self._mission.path

    @property
    def has_learned(self) -> bool:
        """Whether there is anything to save. After a refused save there is not, or it would hide that one."""
        return not (self._resuming or self._refused_save) and self.knowledge.graph.terrain.floor_cells > 0

    @property
    def status(self) -> Status:
        order, budget, feedback = self._mission.order, self._mission.budget, self._mission.watchdog.feedback
        reason = (
            f"{order.reason}; stopped: {feedback.reason}" if self.goal and feedback.reason else order.reason
        )
        area = self.knowledge.graph.terrain.floor_area
        cost_home = self.situation.cost_home if self.situation else math.inf
        return Status(order.state, reason, area, budget.distance_m, budget.time_s, cost_home)

    def reliable_area(self) -> Grid | None:
        """The survey's answer so far: 0 where reliable, 100 on other floor. A new object only on a change."""
        return self._reliable_area

    def set_parameters(self, parameters: Parameters) -> None:
        """Only those declared `live` may differ from the present ones."""
        before, self.parameters = self.parameters, parameters
        if (before.boundary, before.keep_out) != (parameters.boundary, parameters.keep_out):
            self.knowledge.set_limits(parameters, self.knowledge.keep_out_mask)
        self._hurry = True

    def set_keep_out_mask(self, mask: Grid | None) -> None:
        self.knowledge.set_limits(self.parameters, mask)
        self._hurry = True

    def set_battery(self, share: float) -> None:
        """From 0 to 1. Anything else, as batteries send when they do not know, is passed over."""
        self._mission.budget.set_battery(
            self.senses.now, share, self._mission.task is not None and self.decisions > 0
        )

    def set_map(self, grid: Grid) -> None:
        self.knowledge.set_map(grid)

    def set_pose(self, now: float, odometry: Pose, map_from_odometry: Pose) -> None:
        if not all(map(math.isfinite, (*odometry, *map_from_odometry))):
            return
        senses, pace = self.senses, self.knowledge.pace
        senses.tick(now)
        before = None if senses.map_from_odometry is None else senses.pose
        elapsed, moved = senses.hear_pose(odometry, map_from_odometry)
        if self._mission.task is not None:
            self._mission.budget.distance_m += moved.distance_to(Pose())
        self.knowledge.home = self.knowledge.home or senses.pose
        if before is not None:
            self.knowledge.note_jump(before.compose(moved), senses.pose)
        if self.goal and self._mission.watchdog.feedback.progress in (Progress.DRIVING, Progress.IDLE):
            pace.add_motion(elapsed, moved, self.parameters)
        else:
            pace.interrupt()

    def set_scan(self, now: float, scan: Scan, odometry: Pose) -> None:
        """`odometry` is where the robot was, in the odometry frame, when the scan was taken."""
        self.senses.tick(now)
        self.senses.hear_scan()
        if self.senses.map_from_odometry is not None and all(map(math.isfinite, odometry)):
            self.knowledge.set_scan(scan, self.senses.map_from_odometry.compose(odometry))

    def set_feedback(self, feedback: Feedback) -> None:
        """From our driver at every change, or from an outside navigator when a goal ends."""
        self._mission.watchdog.hear(feedback)

    def start(self) -> Answer:
        """Begin, resume what was paused, or explore again after an end."""
        mission = self._mission
        if mission.task is None and mission.paused_task is None:
            self.exploration = Exploration(self.knowledge)
        task = mission.paused_task or self.exploration
        if task is not mission.task:
            self._begin(task, State.EXPLORING, "starting")
        return Answer(True, "started")

    def pause(self) -> Answer:
        self._mission.pause("paused; call start to go on")
        return Answer(True, "stopped")

    def reset(self) -> Answer:
        """RESET: drive to the start pose and wait there, keeping all that was learned."""
        arrival = Order(State.HOME, "at the start pose; call start to explore on", is_final=True)
        return self._begin(Journey(self.knowledge, arrival), State.RETURNING, "driving home")

    def go_to(self, goal: Pose) -> Answer:
        """Drive to a pose and wait there. If it is refused, the robot carries on as before."""
        if not all(map(math.isfinite, goal)):
            return Answer(False, "the goal is not a finite pose")
        if self.situation is None:
            return Answer(False, "the robot's own place is not known yet")
        refusal = self.situation.why_unreachable(goal.position)
        if refusal:
            return Answer(False, f"the goal {place_name(goal.position)} {refusal}")
        arrival = Order(State.PAUSED, "arrived at the goal; call start to explore on", is_final=True)
        return self._begin(Journey(self.knowledge, arrival, goal), State.NAVIGATING, "driving to the goal")

    def survey(self) -> Answer:
        """Learn which places of the map so far can be counted on from home, then drive there."""
        if self.situation is None:
            return Answer(False, "there is no map to survey yet")
        if isinstance(self._mission.task, Survey):
            return Answer(True, "already surveying")
        return self._begin_survey()

    def add_interest(self, position: np.ndarray) -> Answer:
        """Have exploring pass this place soon."""
        if not (np.abs(position) <= FARTHEST_M).all():
            return Answer(False, f"a place of interest must lie within {FARTHEST_M:,} m of the map's origin")
        self.knowledge.interests.add(np.array(position, float))
        later = "" if self._mission.task is self.exploration else "; call start to go there"
        return Answer(True, f"{place_name(position)} is now a place of interest{later}")

    def learned(self) -> Learned:
        mission, experience = self._mission, self.experience
        has_ended = mission.order.state in ENDED
        return self.knowledge.learned()._replace(
            track=experience.track,
            obstructions=experience.obstructions,
            tries=experience.tries,
            reliable_area=self._reliable_area,
            keep_out_mask=self.knowledge.keep_out_mask,
            surveying=isinstance(mission.task or mission.paused_task, Survey),
            spent=(0.0, 0.0) if has_ended else (mission.budget.time_s, mission.budget.distance_m),
        )

    def resume(self, learned: Learned) -> None:
        """Go on from a saved run, once a live map has shown that it is the same place in the same frame."""
        self._resuming = learned

    def step(self, now: float) -> Path:
        """Call at 5 Hz or more. Returns the path to follow."""
        senses, mission = self.senses, self._mission
        senses.tick(now)
        if mission.task is not None and self.decisions:
            mission.budget.time_s += senses.now - self._stepped_at
        self._stepped_at = senses.now
        missing = senses.missing(self.parameters.input_timeout)
        is_roaming = mission.task is self.exploration or isinstance(mission.task, Survey)
        if self.parameters.battery_reserve and not mission.budget.knows_battery and is_roaming:
            missing.append("battery level, which battery_reserve needs")
        if missing:
            self._decided_at = -math.inf
            mission.wait(f"no fresh {' or '.join(missing)}")
            return mission.path
        self.knowledge.pace.note_position(self.knowledge.graph, senses.pose.position)
        elapsed = senses.now - self._decided_at
        if self._hurry or elapsed >= DECISION_PERIOD_S - 0.02:
            self._hurry, self._decided_at = False, senses.now
            self._decide(elapsed if math.isfinite(elapsed) else 0.0)
            self.decisions += 1
        return mission.path

    def _begin(self, task: Task, state: State, reason: str) -> Answer:
        self._mission.begin(task, Order(state, reason))
        self._hurry, self._refused_save = True, False
        return Answer(True, reason)

    def _begin_survey(self) -> Answer:
        return self._begin(
            Survey(self.knowledge, self.experience, self._reliable_area), State.EXPLORING, "surveying"
        )

    def _decide(self, elapsed: float) -> None:
        senses, knowledge, mission = self.senses, self.knowledge, self._mission
        mission.review_trip(elapsed, self.parameters)
        knowledge.update(senses.now, senses.pose)
        if self._resuming is not None:
            if knowledge.map is None:
                return mission.wait("a map is needed to check the saved run against")
            self._take_on(self._resuming)
        self.experience.observe(senses.now, knowledge, senses.pose.position)
        situation = self._size_up()
        self.situation = situation and with_last_look(situation)
        task = mission.task
        with self.record.watching(self.situation, self.exploration):
            mission.decide(self.situation, elapsed, self.parameters)
        if isinstance(task, Survey):
            self._reliable_area = task.area

    def _take_on(self, learned: Learned) -> None:
        mission, self._resuming = self._mission, None
        misfit = learned.misfit(self.knowledge.walls())
        if misfit:
            reason = f"the saved run does not fit the live map ({misfit}); call start to explore afresh"
            mission.begin(None, Order(State.PAUSED, reason))
            self._refused_save = True
            return
        self.knowledge.restore(self.senses.now, learned)
        self.experience.restore(learned.track, learned.obstructions, learned.tries)
        self._reliable_area = learned.reliable_area
        mission.budget.time_s, mission.budget.distance_m = learned.spent
        if learned.surveying and mission.task in (None, self.exploration):
            was_idle = mission.task is None
            self._begin_survey()
            if was_idle:
                mission.pause("call start to go on with the saved survey")

    def _size_up(self) -> Situation | None:
        senses, search, parameters = self.senses, self.exploration.search, self.parameters
        return size_up(
            self.knowledge,
            parameters,
            senses.pose,
            now=senses.now,
            goal=search.goal.position if search.goal else None,
            deferred=search.deferred(senses.now, parameters.patience),
            sight=self.knowledge.last_scan[0].reach if self.knowledge.last_scan else 1.0,
            odometer=senses.distance,
            range_left=self._mission.budget.range_left(senses.now, parameters)[0],
        )
