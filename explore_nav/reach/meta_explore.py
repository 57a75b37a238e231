"""META-EXPLORE as published: a fresh black-box learner for each target, judged by its step counts."""

import math
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from explore_nav.reach.histories import Histories, HistoryPolicy
from explore_nav.reach.learners import LearnerFactory, Task, Ucrl2B
from explore_nav.reach.method import Method
from explore_nav.reach.problem import RESET, Problem, State, check_range

# Episodes in a round (Lambda), from the problem, the number of known states and of actions with RESET.
EpisodeRule = Callable[[Problem, int, int], int]


def usable_episodes(problem: Problem, known: int, actions: int) -> int:
    """Enough for a regret near sqrt(states * actions * time) to fit in the check's slack. Not proved."""
    return math.ceil((known + 4) * actions / min(problem.epsilon, 0.5) ** 2)


def proof_episodes(regret_factor: Callable[[int, int], float], alpha: float, beta: float) -> EpisodeRule:
    """The theorem's count, for a learner whose regret is at most factor(S, A) * T^alpha * D^beta."""

    def episodes(problem: Problem, known: int, actions: int) -> int:
        radius, slack, power = problem.radius, _slack(problem), 1 / (1 - alpha)
        discovery = radius * math.log(8 * actions * radius * known**2 / problem.delta)
        round_risk = problem.delta / (4 * math.pi**2 * known**3 * actions * discovery)
        regret = regret_factor(known, actions) * ((1 + 3 * slack) * radius) ** (alpha + beta) / radius
        constants = 2 ** max(4, beta * power) / slack ** max(4, power)
        return math.ceil(regret**power * constants * math.log(1 / round_risk))

    return episodes


def _slack(problem: Problem) -> float:
    """The paper's own epsilon. With the caller's, the performance check could never pass above 0.25."""
    return min(1, problem.epsilon) / 8


class MetaExplore(Method):
    def __init__(
        self,
        start: State,
        actions: int,
        problem: Problem,
        *,
        rng: np.random.Generator,
        learner: LearnerFactory = Ucrl2B,
        episodes: int | EpisodeRule = usable_episodes,
    ) -> None:
        super().__init__(start, actions, problem)
        if not callable(episodes):
            check_range("episodes", episodes, 1, 10**18, whole=True)
        self._rng = rng
        self._new_learner = learner
        self._episodes = episodes
        self._patience = math.ceil((1 + 1 / _slack(problem)) * problem.radius)  # Gamma

    def _explore(self) -> Iterator[int]:
        yield from self._discover(0)
        queue = deque(self._candidates())
        while queue:
            target = queue.popleft()
            yield from self._evaluate(target)
            if target in self._times:
                yield from self._discover(target)
                # Rejected states come back too: the new state may be the way to them.
                queue.extend([state for state in self._candidates() if state not in queue])

    def _discover(self, state: int) -> Iterator[int]:
        for _ in range(self._discovery_samples()):
            for action in range(self.actions):
                yield from self._navigate(state)
                yield action

    def _navigate(self, target: int) -> Iterator[int]:
        if self._state not in (0, target):
            yield RESET
        choose = self._policies[target].pilot(self._rng)
        while self._state != target:
            yield choose(self._names[self._state])

    def _evaluate(self, target: int) -> Iterator[int]:
        """One round: run a fresh learner on the induced MDP, and accept the target if it did well."""
        known = self._known
        task = Task(len(known) + 2, self.actions + 1)
        rule = self._episodes
        episodes = rule(self.problem, len(known), task.actions) if callable(rule) else rule
        learner, histories = self._new_learner(task, self._rng), Histories(task, episodes)
        rows = {state: row for row, state in enumerate(known)} | {target: task.goal}
        outside, goal, reset, log = task.outside, task.goal, task.actions - 1, histories.log.append
        # The step back from the goal is free: counting it would reject states close to the radius.
        allowed = math.floor((1 + 3 * _slack(self.problem)) * self.problem.radius * episodes)
        used = overlong = 0
        if self._state != 0:
            yield RESET
        for _ in range(episodes):
            histories.begin_episode(learner)
            state, began = 0, used
            while True:
                arrived = state == goal
                if not arrived:
                    used += 1
                    if used > allowed:
                        return
                action = learner.act(state)
                if not 0 <= action <= reset:
                    raise ValueError(f"the learner must choose an action from 0 to {reset}, not {action}")
                yield RESET if state >= outside or action == reset else action
                following = rows.get(self._state, outside)
                learner.observe(state, action, 0.0 if arrived else 1.0, following)
                log(action)
                log(following)
                if arrived:
                    break
                state = following
            overlong += used - began > self._patience
        if self._passes_check(overlong / episodes):
            named_rows = {self._names[state]: rows[state] for state in known}
            self._accept(target, HistoryPolicy(histories, named_rows, self._patience), used / episodes)

    def _passes_check(self, overlong_share: float) -> bool:
        radius, slack = self.problem.radius, _slack(self.problem)
        failures = overlong_share + slack
        return (1 + 5 * slack) * radius + failures <= (1 + 8 * slack) * radius * (1 - failures)
