"""META-EXPLORE with its learners and history points, and the two baselines."""

import copy
from functools import partial

import numpy as np
import pytest
from scipy.optimize import linprog

from explore_nav.reach.benchmark import Settings, run_trial, tune_disco
from explore_nav.reach.environments import BUILT_IN, chain, door
from explore_nav.reach.histories import Histories, HistoryPolicy
from explore_nav.reach.learners import LEARNERS, Task, Ucrl2, Ucrl2B
from explore_nav.reach.mdp import Mdp, Simulator
from explore_nav.reach.meta_explore import MetaExplore, proof_episodes
from explore_nav.reach.optimism import drain_worst_outcomes
from explore_nav.reach.oracle import judge
from explore_nav.reach.planner import induce
from explore_nav.reach.problem import RESET, Problem
from explore_nav.reach.run import run


def explore(mdp, problem, **options):
    rng = np.random.default_rng(0)
    result = run(MetaExplore(mdp.start, mdp.actions, problem, rng=rng, **options), Simulator(mdp, rng), 10**6)
    return result, result.complete and judge(mdp, problem, result, rng).correct


@pytest.mark.parametrize("learner", LEARNERS)
def test_guarantees_with_each_learner(learner):
    assert explore(BUILT_IN["tree"].build(0), Problem(3), learner=LEARNERS[learner], episodes=200)[1]


@pytest.mark.parametrize("learner", [Ucrl2, Ucrl2B])
def test_full_confidence_sets_need_more_episodes(learner):
    line, problem, wide = Mdp.from_dense(short_line()), Problem(2, epsilon=1), partial(learner, risk=0.1)
    assert 2 in explore(line, problem, learner=learner, episodes=50)[0].known
    assert 2 not in explore(line, problem, learner=wide, episodes=50)[0].known
    assert explore(line, problem, learner=wide, episodes=6000)[1]


def short_line():
    """Action 0 stays, and action 1 moves along three states."""
    return np.stack((np.eye(3), np.eye(3)[[1, 2, 2]]), axis=1)


class QLearner:
    """Model-free, and ignorant of which state is the goal: it has only the losses."""

    def __init__(self, task, rng):
        self.costs = [[0.0] * task.actions for _ in range(task.states)]

    def act(self, state):
        return self.costs[state].index(min(self.costs[state]))

    def observe(self, state, action, loss, following):
        self.costs[state][action] += 0.5 * (
            loss * (1 + min(self.costs[following])) - self.costs[state][action]
        )


def test_an_outside_learner_plugs_in():
    result, correct = explore(Mdp.from_dense(short_line()), Problem(2), learner=QLearner)
    assert correct
    assert result.known == [0, 1, 2]


def test_a_learner_that_leaves_the_action_set_is_named():
    class Stray(QLearner):
        def act(self, state):
            return 7

    with pytest.raises(ValueError, match="learner must choose"):
        explore(door(), Problem(3), learner=Stray)


def test_a_rejected_state_is_tried_again():
    transitions = np.zeros((4, 2, 4))
    transitions[0, 0, [0, 3]] = 0.8, 0.2  # shows state 3 early, but takes five steps
    transitions[0, 1, 1] = transitions[1, :, 2] = transitions[2, :, 3] = transitions[3, :, 3] = 1
    assert explore(Mdp.from_dense(transitions), Problem(3))[0].known == [0, 1, 2, 3]


@pytest.mark.parametrize("name", LEARNERS)
def test_every_history_point_resumes_as_the_learner_was(name):
    task, rng = Task(states=4, actions=3), np.random.default_rng(0)
    learner, histories, snapshots = LEARNERS[name](task, rng), Histories(task, 1000), []
    for _ in range(60):
        histories.begin_episode(learner)
        snapshots.append(copy.deepcopy(learner))
        state, arrived = 0, False
        while not arrived:
            arrived, action = state == task.goal, learner.act(state)
            following = 0 if state >= task.outside or action == 2 else int(rng.integers(4))
            learner.observe(state, action, float(not arrived), following)
            histories.log.extend((action, following))
            state = following
    for episode, snapshot in enumerate(snapshots):
        resumed = histories.resume(episode)
        assert list(resumed._counts) == list(snapshot._counts)
        assert (resumed._policy, resumed._limits) == (snapshot._policy, snapshot._limits)


def test_navigation_resets_after_its_patience_and_outside():
    class Stubborn(QLearner):
        def act(self, state):
            return 0

    task = Task(states=3, actions=2)
    histories = Histories(task, 1)
    histories.begin_episode(Stubborn(task, None))
    choose = HistoryPolicy(histories, {"dock": 0}, patience=3).pilot(np.random.default_rng(0))
    assert [choose("dock") for _ in range(8)] == [0, 0, 0, RESET] * 2
    assert choose("elsewhere") == RESET


def test_the_proofs_episode_count_is_out_of_reach():
    rule = proof_episodes(lambda states, actions: (states * 2 * actions) ** 0.5, 0.5, 0.5)
    # By hand: 36 * 1.075^2 * 16 * 40^4 * ln(1 / 8.26e-8).
    assert rule(Problem(4.5), 6, 3) == pytest.approx(2.78e10, rel=0.01)
    method = MetaExplore(0, 2, Problem(4.5), rng=np.random.default_rng(0), episodes=rule)
    assert not run(method, Simulator(chain(), np.random.default_rng(0)), 1000).complete


def test_ucrl2s_tilt_solves_its_linear_programme():
    counts, values = np.array([5.0, 1, 10]), np.array([3.0, 7, 2, 4, 0])
    successors = np.arange(3).reshape(3, 1, 1).repeat(3, axis=2)
    model = induce(successors, counts.reshape(3, 1, 1).repeat(3, axis=2), [0, 1, 2], [9])
    ahead = values[model.successors]
    found = (drain_worst_outcomes(model, 1.6)(ahead) * ahead).sum(axis=0)[0, 0]
    seen = np.append(counts / 16, [0, 0])
    # The variables are the mass added to each state, then the mass taken from it.
    bounds = [(0, None)] * 5 + [(0, share) for share in seen]
    best = linprog([*values, *-values], [[1] * 10], [1.6 / 4], [[1] * 5 + [-1] * 5], [0], bounds)
    assert found == pytest.approx(seen @ values + best.fun, abs=1e-6)


@pytest.mark.parametrize(("tolerance", "published"), [(0.2, 105_569), (0.4, 29_160), (0.8, 9_891)])
def test_disco_matches_its_published_chain_table(tolerance, published):
    trial = run_trial(chain(), Problem(4.5, tolerance / 4.5), Settings("disco"), 0)
    assert trial.correct
    assert trial.result.steps == pytest.approx(published, rel=0.25)


@pytest.mark.parametrize("name", ["chain", "tree"])
def test_ucb_explore_meets_the_guarantees(name):
    assert run_trial(BUILT_IN[name].build(0), BUILT_IN[name].problem, Settings("ucb-explore"), 0).correct


def test_ucb_explore_on_the_door_can_miss_only_the_close_call():
    # State 3 takes 10 steps, and widths of one standard error lose it in about one run in eight.
    for seed in range(10):
        verdict = run_trial(door(), Problem(10.2), Settings("ucb-explore"), seed).verdict
        assert verdict in (([], [], []), ([3], [], []))


def test_tuning_finds_the_least_scale_that_is_reliable():
    class Outcome:
        def __init__(self, settings, seed):
            self.correct = seed >= (1 if settings.disco_scale > 0.3 else 2)

    assert tune_disco(Outcome, Settings(), range(20)) == pytest.approx(2**-1.5)
    with pytest.raises(ValueError, match="every scale"):
        tune_disco(Outcome, Settings(), range(10))
