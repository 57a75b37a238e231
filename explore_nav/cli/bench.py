"""`explore_nav bench`: strategies side by side over a folder of worlds."""

import argparse
import os
from pathlib import Path

from explore_nav.cli.options import add_parameter_options, parameters_from, values_from_text
from explore_nav.errors import InputError
from explore_nav.parameters import STRATEGIES, Parameters

BENCHMARK_ROBOT = Parameters(robot_radius=0.175, max_speed=0.5)
MOST_STARTS = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The robot is the benchmark's (radius 0.175 m, 0.5 m/s) unless parameters say otherwise."
    parser.add_argument(
        "folder", type=Path, help="map_server maps; an index.csv may give name, start_x, start_y"
    )
    parser.add_argument(
        "--strategies",
        nargs="+",
        default=STRATEGIES,
        metavar="NAME",
        help="each may carry parameters of its own, as nearest:min_frontier_size=1; default: all",
    )
    parser.add_argument("--worlds", nargs="+", default=[], metavar="NAME", help="only these")
    parser.add_argument(
        "--held-out", nargs="+", default=[], metavar="NAME", help="also tabulate these worlds apart"
    )
    parser.add_argument(
        "--lidar-ranges", "--lidar-range", nargs="+", type=float, default=[8.0, 3.5], metavar="M"
    )
    parser.add_argument("--starts", type=int, default=2, help="in each world; default: 2")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="default: one for each core")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write runs.jsonl, bench.json, tables.md and bench.png here"
    )
    parser.add_argument("--resume", action="store_true", help="keep the runs already in DIR/runs.jsonl")
    add_parameter_options(parser, but=("world", "start", "strategy", "lidar_range"))


def run(arguments: argparse.Namespace) -> int:
    if not 1 <= arguments.starts <= MOST_STARTS or arguments.jobs < 1:
        raise InputError(f"--starts must be from 1 to {MOST_STARTS}, and --jobs 1 or more")
    common = parameters_from(arguments, BENCHMARK_ROBOT)
    contenders = {name: _contender(name, common) for name in arguments.strategies}
    for reach in arguments.lidar_ranges:
        common.updated({"lidar_range": reach})
    from explore_nav.cli.bench_run import compare  # SciPy would slow --help and refusals

    return 0 if compare(contenders, arguments) else 1


def _contender(name: str, common: Parameters) -> Parameters:
    strategy, *settings = name.split(":")
    texts = dict(setting.partition("=")[::2] for setting in settings)
    return common.updated({"strategy": strategy, **values_from_text(texts)})
