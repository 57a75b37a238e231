"""The mission: inputs and commands in; a path, a goal and the reason for them out."""

import math
from typing import NamedTuple

import numpy as np

from explore_nav.maps.grid import Grid
from explore_nav.maps.path import NO_PATH, Feedback, Path, Progress
from explore_nav.maps.pose import Pose
from explore_nav.maps.scan import Scan
from explore_nav.parameters import FARTHEST_M, Parameters
from explore_nav.planning.budget import Budget
from explore_nav.planning.experience import Experience
from explore_nav.planning.flight_record import Decision, FlightRecord
from explore_nav.planning.knowledge import Knowledge
from explore_nav.planning.learned import Learned
from explore_nav.planning.senses import Senses
from explore_nav.planning.situation import Situation
from explore_nav.planning.state_graph import NO_STATE
from explore_nav.planning.survey import Survey
from explore_nav.planning.tasks import Exploration, Journey, Order, State, Task, place_name
from explore_nav.planning.trip import END_REACH_M, ESCAPE_M, Router
from explore_nav.planning.watchdog import Verdict, Watchdog

DECISION_PERIOD_S = 0.5
ENDED = (State.HOME, State.COMPLETE, State.INCOMPLETE)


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
        self.situation: Situation | None = None  # at the last decision
        self.path = NO_PATH
        self.decisions = 0
        self._watchdog = Watchdog(self.senses)
        self._router = Router()
        self._task: Task | None = self.exploration if parameters.autostart else None
        self._paused_task: Task | None = None
        self._order = (
            Order(State.WAITING, "starting") if self._task else Order(State.PAUSED, "call start to begin")
        )
        self._decided_at = -math.inf
        self._stepped_at = 0.0
        self._hurry = False
        self._budget = Budget()
        self._reliable_area: Grid | None = None
        self._resuming: Learned | None = None
        self.record = FlightRecord()
        self._most_floor = self._cost_home = 0.0

    @property
    def goal(self) -> Pose | None:
        return self._order.trip.goal if self._order.trip and len(self.path.points) else None

    @property
    def has_learned(self) -> bool:
        """Whether there is anything to save."""
        return self._resuming is None and self.knowledge.graph.terrain.floor_cells > 0

    @property
    def status(self) -> Status:
        state, reason = self._order.state, self._order.reason
        feedback = self._watchdog.feedback
        if self.goal and feedback.reason:
            reason = f"{reason}; stopped: {feedback.reason}"
        area = self.knowledge.graph.terrain.floor_area
        cost_home = self.situation.cost_home if self.situation else math.inf
        return Status(state, reason, area, self._budget.distance_m, self._budget.time_s, cost_home)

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
        self._budget.set_battery(self.senses.now, share)

    def set_map(self, grid: Grid) -> None:
        self.knowledge.set_map(grid)

    def set_pose(self, now: float, odometry: Pose, map_from_odometry: Pose) -> None:
        if not all(map(math.isfinite, (*odometry, *map_from_odometry))):
            return
        senses, pace = self.senses, self.knowledge.pace
        senses.tick(now)
        before = None if senses.map_from_odometry is None else senses.pose
        elapsed, moved = senses.hear_pose(odometry, map_from_odometry)
        if self._task is not None:
            self._budget.distance_m += moved.distance_to(Pose())
        self.knowledge.home = self.knowledge.home or senses.pose
        if before is not None:
            self.knowledge.note_jump(before.compose(moved), senses.pose)
        if self.goal and self._watchdog.feedback.progress in (Progress.DRIVING, Progress.IDLE):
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
        self._watchdog.hear(feedback)

    def start(self) -> Answer:
        """Begin, resume what was paused, or explore again after an end."""
        if self._task is None and self._paused_task is None:
            self.exploration = Exploration(self.knowledge)
            if self._order.state in ENDED:
                self._budget.renew()
        task = self._paused_task or self.exploration
        if task is not self._task:
            self._begin(task, Order(State.EXPLORING, "starting"))
        return Answer(True, "started")

    def pause(self) -> Answer:
        if self._task is not None:
            task = self._task
            self._begin(None, Order(State.PAUSED, "paused; call start to go on"))
            self._paused_task = task
        return Answer(True, "stopped")

    def reset(self) -> Answer:
        """RESET: drive to the start pose and wait there, keeping all that was learned."""
        arrival = Order(State.HOME, "at the start pose; call start to explore on", is_final=True)
        self._begin(Journey(self.knowledge, arrival), Order(State.RETURNING, "driving home"))
        return Answer(True, "driving home")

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
        self._begin(Journey(self.knowledge, arrival, goal), Order(State.NAVIGATING, "driving to the goal"))
        return Answer(True, "driving to the goal")

    def survey(self) -> Answer:
        """Learn which places of the map so far can be counted on from home, then drive there."""
        if self.situation is None:
            return Answer(False, "there is no map to survey yet")
        if not isinstance(self._task, Survey):
            if self._order.state in ENDED:
                self._budget.renew()
            self._begin(Survey(self.knowledge, self.experience), Order(State.EXPLORING, "surveying"))
        return Answer(True, "surveying")

    def reliable_area(self) -> Grid | None:
        """The survey's answer so far: 0 where reliable, 100 on other floor. A new object only on a change."""
        return self._reliable_area

    def add_interest(self, position: np.ndarray) -> Answer:
        """Have exploring pass this place soon."""
        if not (np.abs(position) <= FARTHEST_M).all():
            return Answer(False, f"a place of interest must lie within {FARTHEST_M:,} m of the map's origin")
        self.knowledge.interests.add(np.array(position, float))
        later = "" if self._task is self.exploration else "; call start to go there"
        return Answer(True, f"{place_name(position)} is now a place of interest{later}")

    def resume(self, learned: Learned) -> None:
        """Go on from a saved run, once a live map has shown that it is the same place in the same frame."""
        self._resuming = learned

    def step(self, now: float) -> Path:
        """Call at 5 Hz or more. Returns the path to follow."""
        senses = self.senses
        senses.tick(now)
        if self._task is not None and self.decisions:
            self._budget.time_s += senses.now - self._stepped_at
        self._stepped_at = senses.now
        missing = senses.missing(self.parameters.input_timeout)
        if (
            self.parameters.battery_reserve
            and not self._budget.knows_battery
            and self._task is self.exploration
        ):
            missing.append("battery level, which battery_reserve needs")
        if missing:
            self._watchdog.rest()
            self.path, self._decided_at = NO_PATH, -math.inf
            if self._task is not None:
                self._order = Order(State.WAITING, f"no fresh {' or '.join(missing)}")
            return self.path
        self.knowledge.pace.note_position(self.knowledge.graph, senses.pose.position)
        elapsed = senses.now - self._decided_at
        if self._hurry or elapsed >= DECISION_PERIOD_S - 0.02:
            self._hurry, self._decided_at = False, senses.now
            self._decide(elapsed if math.isfinite(elapsed) else 0.0)
            self.decisions += 1
            self._record_decision()
        return self.path

    def _begin(self, task: Task | None, order: Order) -> None:
        self._task, self._paused_task, self._order = task, None, order
        self.path, self._hurry = NO_PATH, task is not None
        self._watchdog.rest()
        self._watchdog.note_gain()
        self._watchdog.futile_s = 0.0

    def _decide(self, elapsed: float) -> None:
        senses, knowledge, watchdog = self.senses, self.knowledge, self._watchdog
        self._review_trip(elapsed)
        knowledge.update(senses.now, senses.pose)
        self.experience.observe(senses.now, knowledge, senses.pose.position)
        if knowledge.graph.terrain.floor_area > self._most_floor + 0.2:
            self._most_floor = knowledge.graph.terrain.floor_area
            watchdog.note_gain()
        if self._resuming is not None:
            self._try_resuming(self._resuming)
        self.situation = self._size_up()
        earlier, self.path = self.path, NO_PATH
        if self._task is None:
            return
        self._order = self._next_order(self._task, elapsed)
        if self._order.is_final:
            self._begin(None, self._order)
        elif self._order.trip is not None and self.situation is not None:
            self.path = self._router.path_to(self.situation, senses, self._order.trip.goal, earlier)

    def _next_order(self, task: Task, elapsed: float) -> Order:
        knowledge, watchdog, situation = self.knowledge, self._watchdog, self.situation
        if self._resuming is not None:
            return Order(State.WAITING, "a map is needed to check the saved run against")
        if watchdog.futile_s > 2 * self.parameters.patience:
            cause = watchdog.feedback.reason or self._order.reason
            return Order(State.INCOMPLETE, f"the robot has long been unable to move: {cause}", is_final=True)
        if situation is None:
            watchdog.note_effort(elapsed)
            knowledge.bars.lift(knowledge.graph.terrain, knowledge.bars.standing)
            hint = (
                "it outside its limits" if knowledge.graph.terrain.limits.exist else "robot_radius too large"
            )
            return Order(State.WAITING, f"the map shows no room to move here; is {hint}?")
        order = task.next_order(situation, elapsed)
        if isinstance(task, Survey):
            self._reliable_area = task.area or self._reliable_area
        range_left, budget = self._budget.range_left(situation.now, self.parameters)
        # While no way home is known, the last known cost has to serve.
        if math.isfinite(situation.cost_home):
            self._cost_home = situation.cost_home
        if order.state is State.RETURNING or order.is_final or self._cost_home < range_left:
            return order
        ending = Order(
            State.INCOMPLETE, f"turned back to keep to {budget}; call start to go on", is_final=True
        )
        self._task = Journey(knowledge, ending)
        return self._task.next_order(situation, elapsed)

    def _try_resuming(self, learned: Learned) -> None:
        if self.knowledge.map is not None:
            self._resuming = None
            misfit = learned.misfit(self.knowledge.walls())
            if misfit:
                reason = f"the saved run does not fit the live map ({misfit}); call start to explore afresh"
                self._begin(None, Order(State.PAUSED, reason))
            else:
                self.knowledge.restore(self.senses.now, learned)

    def _record_decision(self) -> None:
        knowledge, order = self.knowledge, self._order
        if knowledge.last_scan is not None and self._task is not None:
            plan = self.exploration.search.strategy.plan
            self.record.add(
                Decision(
                    self.senses.now,
                    self.senses.pose,
                    knowledge.map,
                    *knowledge.last_scan,
                    order.state.value,
                    order.reason,
                    self.goal,
                    plan,
                )
            )

    def _review_trip(self, elapsed: float) -> None:
        trip = self._order.trip
        if self._task is None or trip is None or not len(self.path.points):
            self._watchdog.rest()
            return
        self._watchdog.note_effort(elapsed)
        verdict = self._watchdog.judge(trip, self.path, self.knowledge, self.parameters.output != "cmd_vel")
        if verdict is not Verdict.GOING:
            self._task.report(trip, verdict, self.senses.now, self.parameters.patience)

    def _size_up(self) -> Situation | None:
        """None if the robot is nowhere near a place where it fits."""
        graph, senses, search = self.knowledge.graph, self.senses, self.exploration.search
        state = graph.nearest_place(senses.pose.position, ESCAPE_M)[0]
        if state == NO_STATE:
            return None
        return Situation(
            senses.now,
            self.parameters,
            graph,
            senses.pose,
            state,
            home_state=graph.nearest_place((self.knowledge.home or senses.pose).position, END_REACH_M)[0],
            goal=search.goal.position if search.goal else None,
            deferred=search.deferred(senses.now, self.parameters.patience),
            sight=self.knowledge.last_scan[0].reach if self.knowledge.last_scan else 1.0,
            odometer=senses.distance,
            range_left=self._budget.range_left(senses.now, self.parameters)[0],
        )
