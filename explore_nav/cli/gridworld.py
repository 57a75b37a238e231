"""`explore_nav gridworld`: the experiment of Ring's section 5, and its Figure 2."""

import argparse
import json
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from explore_nav.allgoals.gridworld import METHODS, GridWorld, first_try_steps
from explore_nav.cli.experiments import add_experiment_arguments, check_experiment_arguments
from explore_nav.errors import InputError

MAX_SIZE = 200
MAX_TOTAL_CELLS = 2_000_000  # over all runs: about half an hour


@dataclass(frozen=True)
class Outcome:
    method: str
    first_tries: list[np.ndarray]  # for each run, the steps at which an action was first tried
    cpu_s: float

    def summary(self) -> dict[str, str | float]:
        steps = np.mean([run[-1] for run in self.first_tries]).item()
        lower_bound = np.mean([len(run) for run in self.first_tries]).item()
        return {
            "method": self.method,
            "mean_steps": steps,
            "mean_lower_bound": lower_bound,
            "above_bound": steps / lower_bound - 1,
            "cpu_s_per_run": self.cpu_s / len(self.first_tries),
        }


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--size",
        type=int,
        default=10,
        metavar="N",
        help=f"side of the grid, up to {MAX_SIZE}; 85%% of its cells are states (default 10)",
    )
    parser.add_argument("--runs", type=int, default=20, metavar="K", help="worlds to average (default 20)")
    parser.add_argument(
        "--method", choices=METHODS, help="run only this one (default: all, on the same worlds)"
    )
    parser.add_argument(
        "--shuffle-actions",
        action="store_true",
        help="all-goals and reversible try a state's actions in random order, not clockwise from north",
    )
    add_experiment_arguments(parser, plot_help="draw the paper's Figure 2")
    parser.epilog = "Example: explore_nav gridworld --size 27 --runs 5 --plot figure2.png"


def run(arguments: argparse.Namespace) -> int:
    size, runs = arguments.size, arguments.runs
    if not 1 <= size <= MAX_SIZE:
        raise InputError(f"--size is the side of the grid and must be from 1 to {MAX_SIZE}, not {size}")
    max_runs = MAX_TOTAL_CELLS // max(size, 10) ** 2
    if not 1 <= runs <= max_runs:
        raise InputError(f"--runs must be from 1 to {max_runs} at size {size}, not {runs}")
    check_experiment_arguments(arguments)

    outcomes = [
        _explore(method, arguments) for method in ([arguments.method] if arguments.method else METHODS)
    ]
    summaries = [outcome.summary() for outcome in outcomes]
    if arguments.json:
        results = summaries[0] if arguments.method else {"methods": summaries}
        print(json.dumps({"size": size, "runs": runs, "seed": arguments.seed} | results))
    else:
        print(f"{'method':<12}{'mean steps':>12}{'lower bound':>13}{'above it':>10}{'CPU s/run':>11}")
        row = (
            "{method:<12}{mean_steps:>12,.0f}{mean_lower_bound:>13,.0f}"
            "{above_bound:>10.1%}{cpu_s_per_run:>11.2f}"
        )
        print("\n".join(row.format(**summary) for summary in summaries))
    if arguments.plot:
        _plot(outcomes, size, arguments.plot)
    return 0


def _explore(method: str, arguments: argparse.Namespace) -> Outcome:
    started, first_tries = time.process_time(), []
    for number in tqdm(range(arguments.runs), desc=method, unit="run", leave=False, disable=None):
        rng = np.random.default_rng([arguments.seed, number])  # the same worlds for every method
        world = GridWorld.generate(arguments.size, rng)
        first_tries.append(first_try_steps(world, method, rng, shuffle_actions=arguments.shuffle_actions))
    return Outcome(method, first_tries, time.process_time() - started)


def _plot(outcomes: list[Outcome], size: int, path: Path) -> None:
    from matplotlib.figure import Figure  # slow to import, and most runs draw nothing

    figure = Figure(figsize=(7, 4.2), dpi=110, constrained_layout=True)
    axes = figure.subplots()
    for outcome in outcomes:
        # Worlds differ a little in size, so the runs are lined up by the actions that they have left.
        left = np.arange(min(map(len, outcome.first_tries)), 0, -1)
        steps = np.mean([run[-len(left) :] for run in outcome.first_tries], axis=0)
        axes.plot(steps, left, drawstyle="steps-pre", label=f"{outcome.method}: {steps[-1]:,.0f} steps")
    axes.set(
        xlabel="steps taken", ylabel="actions left to try", yscale="log", xlim=(0, None), ylim=(0.9, None)
    )
    axes.set_title(f"Exploring a {size} x {size} grid world, mean of {len(outcomes[0].first_tries)} runs")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path)
