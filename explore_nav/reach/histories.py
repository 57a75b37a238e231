"""META-EXPLORE's history points, and the navigation policy that resumes the learner from them."""

import copy
from array import array
from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from explore_nav.reach.learners import Learner, Task
from explore_nav.reach.policies import Pilot
from explore_nav.reach.problem import RESET, State

_COPIES = 256  # evenly spaced copies of the learner in a round
_LEAST_SPACING = 5  # episodes; replaying fewer is quicker than copying


class Histories:
    """The learner as it was before each episode of a round.

    A copy per episode would not fit in memory, so most are rebuilt from an earlier copy and the log.
    """

    def __init__(self, task: Task, episodes: int) -> None:
        self.task = task
        self.log = array("H")  # action and next state of every step
        self._spacing = max(episodes // _COPIES, _LEAST_SPACING)
        self._starts = array("q")  # where in the log each episode begins
        self._copies: list[Learner] = []
        self._copied: list[int] = []  # their episodes

    def __len__(self) -> int:
        return len(self._starts)

    def begin_episode(self, learner: Learner) -> None:
        episode = len(self._starts)
        self._starts.append(len(self.log))
        # Early episodes are the slowest to replay, since a learner replans most then.
        if episode == 0 or episode - self._copied[-1] > min(episode // 8, self._spacing):
            self._copies.append(copy.deepcopy(learner))
            self._copied.append(episode)

    def resume(self, episode: int) -> Learner:
        nearest = bisect_right(self._copied, episode) - 1
        learner = copy.deepcopy(self._copies[nearest])
        steps = self.log[self._starts[self._copied[nearest]] : self._starts[episode]]
        state, goal = 0, self.task.goal
        for action, following in zip(steps[::2], steps[1::2], strict=True):
            learner.act(state)
            learner.observe(state, action, 0.0 if state == goal else 1.0, following)
            state = following
        return learner


@dataclass(frozen=True)
class HistoryPolicy:
    """Run the learner on from a uniformly drawn history. After `patience` steps, RESET and draw again."""

    histories: Histories
    rows: dict[State, int]  # the induced MDP's number for each state that was known in the round
    patience: int

    def pilot(self, rng: np.random.Generator) -> Pilot:
        task = self.histories.task
        learner: Learner | None = None
        steps = previous = action = 0

        def choose(state: State) -> int:
            nonlocal learner, steps, previous, action
            row = self.rows.get(state, task.outside)
            if learner is None:
                learner, steps = self.histories.resume(int(rng.integers(len(self.histories)))), 0
            elif steps == self.patience:
                learner = None
                return RESET
            else:
                learner.observe(previous, action, 1.0, row)
            steps, previous, action = steps + 1, row, learner.act(row)
            return RESET if row == task.outside or action == task.actions - 1 else action

        return choose
