"""Online learners for META-EXPLORE, and the protocol that any other has to meet."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from explore_nav.reach.counts import Counts
from explore_nav.reach.optimism import drain_worst_outcomes, lower_each_outcome
from explore_nav.reach.planner import TO_GOAL, Model, Tilt, induce, solve


class Task(NamedTuple):
    """An induced MDP. State 0 is the start and the last action is RESET.

    At `outside` and `goal` every action acts as RESET. A step from `goal` has loss 0, all others 1.
    """

    states: int
    actions: int

    @property
    def outside(self) -> int:
        return self.states - 2

    @property
    def goal(self) -> int:
        return self.states - 1


class Learner(Protocol):
    """Minimises loss. It must survive `copy.deepcopy`, which is how history points are kept."""

    def act(self, state: int) -> int: ...

    def observe(self, state: int, action: int, loss: float, following: int) -> None: ...


LearnerFactory = Callable[[Task, np.random.Generator], Learner]


class _ModelLearner(ABC):
    """Follows a plan until the pair it is about to use has doubled its count, as UCRL2 does.

    On an induced MDP the least average loss is had by the shortest expected path to the goal, and the
    goal is the best state to be optimistic about. So shortest paths stand in for extended value iteration.
    """

    _time_growth = math.inf  # also replan when the time has grown by this factor

    def __init__(self, task: Task, rng: np.random.Generator) -> None:
        self._task = task
        self._actions = task.actions
        self._seed = int(rng.integers(2**63))  # unlike a generator, it costs nothing to copy
        self._counts = Counts(task.states, task.actions)
        self._time = 0
        self._replan_time = 0.0
        self._policy = [0] * task.states
        self._limits = [0.0] * task.states  # by state, on the samples of the policy's action
        self._values: np.ndarray | None = None

    def act(self, state: int) -> int:
        samples = self._counts.samples[state * self._actions + self._policy[state]]
        if samples >= self._limits[state] or self._time >= self._replan_time:
            self._replan()
        return self._policy[state]

    def observe(self, state: int, action: int, loss: float, following: int) -> None:
        self._time += 1
        self._counts.add(state, action, following)

    def __deepcopy__(self, memo: dict) -> "_ModelLearner":
        twin = copy.copy(self)  # all but the counts is replaced whole, never changed in place
        twin._counts = self._counts.copy()
        return twin

    @abstractmethod
    def _probabilities(self, model: Model) -> np.ndarray | Tilt: ...

    def _replan(self) -> None:
        known = range(self._task.outside)
        successors, weights = self._counts.table(known)
        model = induce(successors[:, :-1], weights[:, :-1], known, [self._task.goal])
        plan = solve(model, self._probabilities(model), self._values)
        samples = model.samples[plan.actions, np.arange(len(plan.actions))]
        self._values = plan.values
        self._policy = [*(plan.actions % self._actions).tolist(), self._actions - 1]
        self._limits = [*np.maximum(2 * samples, 1).tolist(), math.inf]
        self._replan_time = (self._time + 1) * self._time_growth


class _ConfidenceLearner(_ModelLearner):
    """Confidence sets drop their constants and logarithms unless a `risk` is given for them to hold at."""

    def __init__(self, task: Task, rng: np.random.Generator, risk: float | None = None) -> None:
        super().__init__(task, rng)
        self._risk = risk


class Ucrl2(_ConfidenceLearner):
    """Optimism within an L1 ball around each pair's frequencies."""

    def _probabilities(self, model: Model) -> Tilt:
        if self._risk is None:
            return drain_worst_outcomes(model, 1.0)
        logarithm = math.log(2 * self._actions * (self._time + 1) / self._risk)
        return drain_worst_outcomes(model, math.sqrt(14 * self._task.states * logarithm))


class Ucrl2B(_ConfidenceLearner):
    """Optimism within a Bernstein interval around each outcome's frequency."""

    def _probabilities(self, model: Model) -> np.ndarray:
        if self._risk is None:
            return lower_each_outcome(model)
        logarithm = math.log(6 * self._task.states * self._actions * (self._time + 1) / self._risk)
        return lower_each_outcome(model, 2 * math.sqrt(logarithm), 6 * logarithm)


class PosteriorSampling(_ModelLearner):
    """Plans on a draw from a Dirichlet over the outcomes seen, plus one count on the goal."""

    _time_growth = 1.25  # an unlucky draw on well-sampled pairs would otherwise last too long

    def _probabilities(self, model: Model) -> np.ndarray:
        weights = model.weights.copy()
        weights[TO_GOAL] = 1
        draw = np.random.default_rng((self._seed, self._time)).standard_gamma(weights)
        return draw / draw.sum(axis=0)


LEARNERS: dict[str, LearnerFactory] = {"ucrl2": Ucrl2, "ucrl2b": Ucrl2B, "posterior": PosteriorSampling}
