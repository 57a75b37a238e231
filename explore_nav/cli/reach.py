"""`explore_nav reach`: learn which states of an MDP can be reached reliably, or compare the methods."""

import argparse
import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from explore_nav.cli.experiments import prepare_picture
from explore_nav.cli.reach_worlds import World, load_world
from explore_nav.errors import InputError
from explore_nav.reach.benchmark import METHODS, Settings, Trial, run_trial, summarise, tune_disco
from explore_nav.reach.environments import BUILT_IN
from explore_nav.reach.learners import LEARNERS
from explore_nav.reach.method import Method
from explore_nav.reach.problem import Problem, check_range

MAX_RUNS = 100_000
_LISTED_STATES = 40

RunTrial = Callable[[Settings, int], Trial]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Try: explore_nav reach door; explore_nav reach grid5 --compare"
    add = parser.add_argument
    add("mdp", metavar="MDP", help=f"{', '.join(BUILT_IN)}, an .npz with P[s, a, s'], or a map's .yaml")
    add("--radius", type=float, metavar="L", help="expected steps to reach out to (built-ins have a default)")
    add("--epsilon", type=float, metavar="E", help="policies may take (1 + E) L steps (0.2; lock: 0.074)")
    add("--delta", type=float, help="accepted chance of a wrong answer (0.1)")
    add("--method", choices=METHODS, default=Settings.method, help="(%(default)s)")
    add("--seed", type=int, default=0, help="of the first run (%(default)s)")
    add("--max-steps", type=int, default=Settings.max_steps, help="then stop, incomplete (%(default)s)")
    add("--json", action="store_true", help="print one JSON object")

    add = parser.add_argument_group("comparing").add_argument
    add("--runs", type=int, help="summarise this many seeds")
    add("--compare", action="store_true", help="run every method")
    add("--tune-disco", type=int, metavar="RUNS", help="first find DisCo's least scale, on other seeds")

    add = parser.add_argument_group("methods").add_argument
    add("--learner", choices=LEARNERS, default=Settings.learner, help="of meta-explore (%(default)s)")
    add("--episodes", type=int, help="in a round of meta-explore (default: grows with the known states)")
    add("--disco-scale", type=float, default=Settings.disco_scale, help="on its samples (%(default)s)")
    add("--disco-largest-variance", action="store_true", help="sample all pairs like the noisiest")

    add = parser.add_argument_group("grids and maps").add_argument
    add("--picture", type=Path, metavar="FILE.png", help="draw the expected steps from the start")
    add("--start", type=float, nargs=2, metavar=("X", "Y"), help="on a map, in metres (the most open spot)")
    add("--cell-size", type=float, default=0.5, help="metres per move on a map (%(default)s)")
    add("--slip", type=float, default=0.2, help="chance of going sideways on a map (%(default)s)")


def run(arguments: argparse.Namespace) -> int:
    try:
        return _run(arguments)
    except ValueError as error:
        raise InputError(str(error)) from error


def _run(arguments: argparse.Namespace) -> int:
    world = load_world(arguments.mdp, arguments.start, arguments.cell_size, arguments.slip)
    problem = _problem(arguments, world)
    _check_options(arguments, world)
    seeds = range(arguments.seed, arguments.seed + (arguments.runs or 1))
    # With `disable=None` there is no bar unless stderr is a terminal.
    with tqdm(unit=" steps", unit_scale=True, disable=None, leave=False) as bar:

        def trial(settings: Settings, seed: int) -> Trial:
            def show(method: Method) -> None:
                if not bar.disable:
                    bar.set_postfix(seed=seed, known=len(method.result().known), refresh=False)
                    bar.update(method.steps - bar.n)

            bar.reset()
            bar.set_description_str(settings.method)
            return run_trial(world.build(seed), problem, settings, seed, show)

        settings = _settings(arguments, trial, seeds)
        if _summarises(arguments):
            methods = METHODS if arguments.compare else [settings.method]
            report = _compare([replace(settings, method=method) for method in methods], trial, seeds)
        else:
            only = trial(settings, arguments.seed)
            report = {"method": settings.method, **_describe(only, world)}
            if arguments.picture and world.floor:
                from explore_nav.cli.reach_picture import draw  # Matplotlib is slow to import

                draw(arguments.picture, world.floor, problem, only.result)
    report = {"mdp": arguments.mdp, **vars(problem), "seed": arguments.seed, **report}
    as_text = _comparison_text if _summarises(arguments) else _run_text
    print(json.dumps(report) if arguments.json else f"{_heading(report)}\n{as_text(report)}")
    return 0 if report["complete"] else 1


def _summarises(arguments: argparse.Namespace) -> bool:
    return arguments.compare or arguments.runs is not None


def _problem(arguments: argparse.Namespace, world: World) -> Problem:
    given = {name: getattr(arguments, name) for name in ("radius", "epsilon", "delta")}
    given = {name: value for name, value in given.items() if value is not None}
    if world.problem is not None:
        return replace(world.problem, **given)
    if "radius" not in given:
        raise InputError("a file needs --radius, the expected steps to reach out to")
    return Problem(**given)


def _check_options(arguments: argparse.Namespace, world: World) -> None:
    """Refuse now what would otherwise fail after a long run."""
    limits = {"seed": (0, 2**63), "runs": (1, MAX_RUNS), "tune_disco": (1, MAX_RUNS)}
    for name, (low, high) in limits.items():
        if getattr(arguments, name) is not None:
            check_range(f"--{name.replace('_', '-')}", getattr(arguments, name), low, high, whole=True)
    if arguments.tune_disco and not (arguments.compare or arguments.method == "disco"):
        raise InputError("--tune-disco needs --method disco or --compare")
    if arguments.picture is None:
        return
    if world.floor is None:
        raise InputError(f"--picture needs a grid or a map, and {arguments.mdp} is neither")
    if _summarises(arguments):
        raise InputError("--picture shows one run: leave out --runs and --compare")
    prepare_picture("--picture", arguments.picture)


def _settings(arguments: argparse.Namespace, trial: RunTrial, seeds: range) -> Settings:
    settings = Settings(**{name: getattr(arguments, name) for name in vars(Settings())})
    if arguments.tune_disco:
        scale = tune_disco(trial, settings, range(seeds.stop, seeds.stop + arguments.tune_disco))
        return replace(settings, disco_scale=scale)
    return settings


def _compare(contenders: list[Settings], trial: RunTrial, seeds: range) -> dict[str, Any]:
    methods = {each.method: summarise(trial(each, seed) for seed in seeds) for each in contenders}
    return {
        "complete": all(summary.complete == summary.runs for summary in methods.values()),
        "disco_scale": contenders[0].disco_scale,
        "methods": {name: summary._asdict() for name, summary in methods.items()},
    }


def _describe(trial: Trial, world: World) -> dict[str, Any]:
    times: dict[Any, float] = trial.result.expected_steps
    known = sorted(times)
    report = {
        "complete": trial.result.complete,
        "steps": trial.result.steps,
        "known": known,
        "expected_steps": [round(times[state], 3) for state in known],
        "oracle": None if trial.verdict is None else {"correct": trial.correct, **trial.verdict._asdict()},
        "cpu_seconds": round(trial.cpu_seconds, 3),
    }
    if world.floor is not None:
        report["positions"] = world.floor.grid.centre_of(world.floor.cells[known]).round(3).tolist()
    return report


def _heading(report: dict[str, Any]) -> str:
    return "{mdp}: radius {radius:g}, epsilon {epsilon:.3g}, delta {delta:g}".format(**report)


def _run_text(report: dict[str, Any]) -> str:
    known, oracle = report["known"], report["oracle"]
    lines = [f"{report['method']} knows {len(known)} states after {report['steps']:,} steps"]
    if len(known) <= _LISTED_STATES:
        lines.append("state  expected steps")
        lines += [f"{s:5}  {time:14.2f}" for s, time in zip(known, report["expected_steps"], strict=True)]
    if oracle is None:
        lines.append("INCOMPLETE: the step budget ran out, so states may be missing")
    elif oracle["correct"]:
        lines.append("oracle: all three guarantees hold")
    else:
        faults = {"missing": "missed", "slow": "policy too slow for", "extra": "beyond the bound"}
        lines += [f"oracle: {words}: {oracle[fault]}" for fault, words in faults.items() if oracle[fault]]
    return "\n".join(lines)


def _comparison_text(report: dict[str, Any]) -> str:
    row = "{:<20}{:>10}{:>10}{:>14}{:>8}{:>10}".format
    lines = [row("method", "complete", "correct", "mean steps", "known", "CPU s")]
    for name, each in report["methods"].items():
        label = f"disco, scale {report['disco_scale']:.3g}" if name == "disco" else name
        shares = (f"{each[key]}/{each['runs']}" for key in ("complete", "correct"))
        means = f"{each['mean_steps']:,.0f}", f"{each['mean_known']:.1f}", f"{each['mean_cpu_seconds']:.2f}"
        lines.append(row(label, *shares, *means))
    return "\n".join(lines)
