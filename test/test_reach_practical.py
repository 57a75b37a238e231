"""`Practical`: its guarantees, and being driven, primed, saved and restarted as a robot would."""

import json

import numpy as np
import pytest

from explore_nav.reach.benchmark import Settings, run_trial, summarise
from explore_nav.reach.environments import BUILT_IN, door
from explore_nav.reach.mdp import Mdp, Simulator
from explore_nav.reach.method import THINKING
from explore_nav.reach.oracle import judge
from explore_nav.reach.practical import Practical
from explore_nav.reach.problem import RESET, Problem
from explore_nav.reach.run import run
from explore_nav.reach.slippery_grid import slippery_grid


def simulate(mdp, seed=0):
    return Simulator(mdp, np.random.default_rng(seed))


def is_correct(mdp, problem, result):
    return result.complete and judge(mdp, problem, result, np.random.default_rng(0)).correct


def true_counts(mdp, samples):
    counts = {}
    for state, action, outcome in np.ndindex(mdp.successors.shape):
        key = state, action, int(mdp.successors[state, action, outcome])
        counts[key] = counts.get(key, 0) + samples * mdp.probabilities[state, action, outcome]
    return counts


@pytest.mark.parametrize("name", ["chain", "lock", "tree", "door", "random"])
def test_guarantees(name):
    build, problem = BUILT_IN[name]
    trials = (run_trial(build(seed), problem, Settings(max_steps=100_000), seed) for seed in range(5))
    assert summarise(trials).correct >= 4


def test_estimates_match_the_true_times():
    result = run(Practical(0, 2, Problem(10.2)), simulate(door()))
    assert [result.expected_steps[state] for state in range(4)] == pytest.approx([0, 1, 9, 10], rel=0.15)


@pytest.mark.parametrize(("states", "radius"), [(1, 5), (3, 1)])
def test_smallest_problems(states, radius):
    mdp = Mdp.from_dense(np.roll(np.eye(states), 1, axis=1)[:, None])
    assert is_correct(mdp, Problem(radius), run(Practical(0, 1, Problem(radius)), simulate(mdp), 10_000))


class EndlessLine:
    """Infinitely many states, with names that are not numbers."""

    def reset(self):
        self.place = 0
        return "at 0"

    def step(self, action):
        self.place += 1 if action else -1
        return f"at {self.place}"


def test_state_space_need_not_be_known():
    result = run(Practical("at 0", 2, Problem(3)), EndlessLine())
    assert result.expected_steps == pytest.approx({f"at {x}": abs(x) for x in range(-3, 4)}, abs=1e-6)


def test_driving_by_hand_with_pauses_matches_run():
    world, method = simulate(door()), Practical(0, 2, Problem(10.2))
    moves, answer, pauses, taken = method.moves(pauses=True), None, 0, 0
    with pytest.raises(StopIteration):
        while True:
            action = moves.send(answer)
            assert not method.result().complete
            if action == THINKING:
                pauses += 1
            else:
                taken += 1
                answer = world.reset() if action == RESET else world.step(action)
    assert pauses > 0
    assert method.result().steps == taken
    assert method.result() == run(Practical(0, 2, Problem(10.2)), simulate(door()))


def test_ample_prior_counts_need_no_moves():
    mdp, problem = BUILT_IN["grid5"].build(0), Problem(8)
    method = Practical(0, 4, problem, counts=true_counts(mdp, 10_000))
    assert list(method.moves()) == []
    assert is_correct(mdp, problem, method.result())


def test_only_the_doubtful_door_is_sampled():
    counts = {key: count for key, count in true_counts(door(), 10_000).items() if key[:2] != (1, 0)}
    method = Practical(0, 2, Problem(10.2), counts=counts, reset_cost=20)
    result = run(method, simulate(door()))
    at_door = sum(count for key, count in method.counts().items() if key[:2] == (1, 0))
    assert is_correct(door(), Problem(10.2), result)
    assert at_door > 0.8 * result.steps


def test_light_prior_counts_that_are_wrong_are_overruled():
    counts = {**true_counts(door(), 20), (1, 0, 1): 0, (1, 0, 2): 3}  # the map shows the door open
    assert run(Practical(0, 2, Problem(4), counts=counts), simulate(door()), 50_000).known == [0, 1]


def test_a_saved_state_that_no_longer_holds_is_dropped():
    method = Practical(0, 2, Problem(4), counts=true_counts(door(), 1000), known={0: 0, 1: 1, 2: 2, 3: 3})
    assert run(method, simulate(door())).known == [0, 1]


def test_restart_from_saved_counts():
    mdp, problem = slippery_grid(np.ones((4, 4), bool)).mdp, Problem(5)
    first = Practical(0, 4, problem)
    partial = run(first, simulate(mdp), max_steps=300)
    assert (partial.complete, partial.steps) == (False, 300)

    counts, known = json.loads(
        json.dumps([list(first.counts().items()), list(partial.expected_steps.items())])
    )
    second = Practical(0, 4, problem, counts={tuple(key): n for key, n in counts}, known=dict(known))
    assert second.result().expected_steps == partial.expected_steps
    assert second.counts() == first.counts()
    result = run(second, simulate(mdp, 1))
    assert is_correct(mdp, problem, result)

    third = Practical(0, 4, problem, counts=second.counts(), known=result.expected_steps)
    assert list(third.moves()) == []


def test_an_interrupted_run_carries_on():
    method = Practical(0, 2, Problem(10.2))
    assert not run(method, simulate(door()), 500).complete
    assert is_correct(door(), Problem(10.2), run(method, simulate(door(), 1)))


def test_moves_can_begin_anywhere():
    method = Practical("dock", 2, Problem(3))
    assert next(method.moves(at="kitchen")) == RESET


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"counts": {(0, 2, 1): 1}}, "action of"),
        ({"counts": {(0, 0, 1): -1}}, "count of"),
        ({"counts": {(0, 0, 1): float("nan")}}, "count of"),
        ({"reset_cost": 0}, "reset_cost"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(ValueError, match=words):
        Practical(0, 2, Problem(3), **options)


@pytest.mark.parametrize(("answer", "words"), [("hall", "RESET must lead to the start"), ([1], "hashable")])
def test_bad_answers_are_named(answer, words):
    moves = Practical("dock", 2, Problem(3)).moves(at="kitchen")
    next(moves)
    with pytest.raises(ValueError, match=words):
        moves.send(answer)
