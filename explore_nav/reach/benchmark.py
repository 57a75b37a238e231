"""Run methods over many seeds, judge them by the oracle, and tune DisCo so that the comparison is fair."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from explore_nav.reach.disco import Disco
from explore_nav.reach.learners import LEARNERS
from explore_nav.reach.mdp import Mdp, Simulator
from explore_nav.reach.meta_explore import MetaExplore, usable_episodes
from explore_nav.reach.method import Method, Result
from explore_nav.reach.oracle import Verdict, judge
from explore_nav.reach.practical import Practical
from explore_nav.reach.problem import Problem
from explore_nav.reach.run import MAX_STEPS, run
from explore_nav.reach.ucb_explore import UcbExplore

METHODS = ("practical", "meta-explore", "disco", "ucb-explore")
TUNED_RATE = 0.95
_SCALES = [2 ** (power / 2) for power in range(-16, 9)]


@dataclass(frozen=True)
class Settings:
    """A method by name, with the options of all; each reads its own."""

    method: str = "practical"
    learner: str = "ucrl2b"
    episodes: int | None = None
    disco_scale: float = 1.0
    disco_largest_variance: bool = False
    max_steps: int = MAX_STEPS

    def build(self, mdp: Mdp, problem: Problem, rng: np.random.Generator) -> Method:
        common = mdp.start, mdp.actions, problem
        if self.method == "practical":
            return Practical(*common)
        if self.method == "meta-explore":
            episodes = usable_episodes if self.episodes is None else self.episodes
            return MetaExplore(*common, rng=rng, learner=LEARNERS[self.learner], episodes=episodes)
        if self.method == "disco":
            return Disco(*common, scale=self.disco_scale, largest_variance=self.disco_largest_variance)
        if self.method == "ucb-explore":
            return UcbExplore(*common)
        raise ValueError(f"the method must be one of {', '.join(METHODS)}, not {self.method!r}")


class Trial(NamedTuple):
    result: Result
    verdict: Verdict | None  # a partial result claims nothing, so it is not judged
    cpu_seconds: float  # without the oracle's

    @property
    def correct(self) -> bool:
        return self.verdict is not None and self.verdict.correct


def run_trial(
    mdp: Mdp,
    problem: Problem,
    settings: Settings,
    seed: int,
    progress: Callable[[Method], None] | None = None,
) -> Trial:
    world_rng, method_rng, oracle_rng = map(np.random.default_rng, np.random.SeedSequence(seed).spawn(3))
    began = time.process_time()
    method = settings.build(mdp, problem, method_rng)
    result = run(method, Simulator(mdp, world_rng), settings.max_steps, progress)
    seconds = time.process_time() - began
    return Trial(result, judge(mdp, problem, result, oracle_rng) if result.complete else None, seconds)


class Summary(NamedTuple):
    runs: int
    complete: int
    correct: int
    mean_steps: float
    mean_known: float
    mean_cpu_seconds: float


def summarise(trials: Iterable[Trial]) -> Summary:
    figures = np.array(
        [(t.result.complete, t.correct, t.result.steps, len(t.result.known), t.cpu_seconds) for t in trials]
    )
    complete, correct = figures[:, :2].sum(axis=0).astype(int).tolist()
    return Summary(len(figures), complete, correct, *figures[:, 2:].mean(axis=0).tolist())


def tune_disco(trial: Callable[[Settings, int], Trial], settings: Settings, seeds: range) -> float:
    """The least scale, to a factor of sqrt(2), at which DisCo is correct on TUNED_RATE of the seeds."""
    for scale in _SCALES:
        candidate, failures = replace(settings, method="disco", disco_scale=scale), 0
        for seed in seeds:
            failures += not trial(candidate, seed).correct
            if len(seeds) - failures < TUNED_RATE * len(seeds):
                break
        else:
            return scale
    raise ValueError(
        f"DisCo is correct in under {TUNED_RATE:.0%} of runs at every scale up to {_SCALES[-1]:g}"
    )
