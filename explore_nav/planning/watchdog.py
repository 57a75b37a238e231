"""Judge a trip as it goes: arrived, failed, or worth going on with."""

import math
from enum import Enum

import numpy as np

from explore_nav.maps.path import Feedback, Path, Progress, arc_lengths, points_along
from explore_nav.planning.knowledge import Knowledge
from explore_nav.planning.senses import Senses
from explore_nav.planning.trip import Trip

BLOCKED_S = 1.4  # the map gets the first chance to explain what is in the way
MOTIONLESS_S = 8.0
OUTSIDE_MOTIONLESS_S = 20.0  # Nav2 has recoveries of its own
OUTSIDE_ARRIVAL_M = 0.8  # its planner's tolerance and its controller's together
BLOCKED_BAR_S = 30.0
WANDERING_M = 15.0


class Verdict(Enum):
    GOING = "going"
    ARRIVED = "arrived"
    FAILED = "failed"


class Watchdog:
    def __init__(self, senses: Senses) -> None:
        self._senses = senses
        self.feedback = Feedback()
        self.futile_s = 0.0  # spent trying to drive since the robot last made headway
        self._unanswered: Progress | None = None
        self._blocked_since = math.inf
        self._trying_since = 0.0
        self._leash = (0.0, 0.0)  # the odometer when last something was gained, and the longest plan since

    def hear(self, feedback: Feedback) -> None:
        before, self.feedback = self.feedback.progress, feedback
        if feedback.progress is not Progress.BLOCKED:
            self._blocked_since = math.inf
        elif before is not Progress.BLOCKED:
            self._blocked_since = self._senses.now
        if before is Progress.STALLED and feedback.progress is not Progress.STALLED:
            self._unanswered = before  # only now has SLAM had time to undo what the spinning wheels claimed
        elif feedback.progress in (Progress.FAILED, Progress.ARRIVED):
            self._unanswered = self._unanswered or feedback.progress

    def note_gain(self) -> None:
        self._leash = self._senses.distance, 0.0

    def rest(self) -> None:
        """The robot is not meant to be driving."""
        self._trying_since, self._unanswered = self._senses.now, None

    def note_effort(self, elapsed: float) -> None:
        self.futile_s = min(self.futile_s + elapsed, self._senses.now - self._senses.headway_at)

    def judge(self, trip: Trip, path: Path, knowledge: Knowledge, outside: bool) -> Verdict:
        """Also bars the spot where the robot was stopped. `outside`: another navigator drives."""
        senses, now = self._senses, self._senses.now
        heard, self._unanswered = self._unanswered, None
        still_s = now - max(senses.stirred_at, self._trying_since)
        if trip.is_reached(senses.pose, still_s, outside):
            return self._settled(Verdict.ARRIVED)
        if outside and heard is Progress.ARRIVED:
            is_near = senses.pose.distance_to(trip.goal) < OUTSIDE_ARRIVAL_M
            return self._settled(Verdict.ARRIVED if is_near else Verdict.FAILED)

        terrain = knowledge.graph.terrain
        lengths = arc_lengths(path.points)
        if heard is Progress.STALLED:
            angles = np.linspace(-0.7, 0.7, 15)
            rim = np.column_stack((np.cos(angles), np.sin(angles))) * (terrain.robot_radius + 0.05)
            knowledge.bars.put(now, terrain, senses.pose.to_parent(rim), math.inf)
        elif now - self._blocked_since >= BLOCKED_S:
            self._blocked_since = now
            ahead = terrain.robot_radius + np.linspace(0.1, 0.25, 8)
            if lengths[-1] <= ahead[-1]:
                return self._settled(Verdict.FAILED)
            knowledge.bars.put(now, terrain, points_along(path.points, lengths, ahead), BLOCKED_BAR_S)

        start, longest = self._leash[0], max(self._leash[1], float(lengths[-1]))
        self._leash = start, longest
        wandering = senses.distance - start > 3 * longest + WANDERING_M
        motionless_s = now - max(senses.headway_at, self._trying_since)
        if (
            wandering
            or heard is Progress.FAILED
            or motionless_s > (OUTSIDE_MOTIONLESS_S if outside else MOTIONLESS_S)
        ):
            return self._settled(Verdict.FAILED)
        return Verdict.GOING

    def _settled(self, verdict: Verdict) -> Verdict:
        self.rest()
        self.note_gain()
        return verdict
