"""`explore_nav bench`: strategies side by side over a folder of worlds."""

import argparse
import json
import os
from pathlib import Path

from tqdm import tqdm

from explore_nav.cli.options import add_parameter_options, parameters_from, values_from_text
from explore_nav.errors import InputError
from explore_nav.parameters import STRATEGIES, Parameters
from explore_nav.sim.bench import Job, list_cases, run_jobs
from explore_nav.sim.comparison import Report, draw_comparison, tables

BENCHMARK_ROBOT = Parameters(robot_radius=0.175, max_speed=0.5)
BASELINE = "nearest"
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
    cases = list_cases(arguments.folder, arguments.worlds, arguments.starts, arguments.lidar_ranges)
    if absent := set(arguments.held_out) - {case.world.stem for case in cases}:
        raise InputError(f"--held-out names worlds that are not being run: {', '.join(sorted(absent))}")
    jobs = [Job(case, name, parameters) for case in cases for name, parameters in contenders.items()]

    log = arguments.out / "runs.jsonl" if arguments.out else None
    earlier = _earlier_runs(log, arguments.resume) if log else []
    reports = [report for job in jobs for report in earlier if job.gave(report)]
    jobs = [job for job in jobs if not any(map(job.gave, reports))]
    for report in tqdm(run_jobs(jobs, arguments.jobs), "missions", len(jobs), disable=None):
        reports.append(report)
        if log:
            with log.open("a") as file:
                print(json.dumps(report), file=file)

    reports.sort(
        key=lambda run: (
            list(contenders).index(run["contender"]),
            run["world"],
            run["lidar_range"],
            run["start_number"],
        )
    )
    text = tables(reports, BASELINE)
    if held_out := [report for report in reports if report["world"] in arguments.held_out]:
        text += f"\n\nHeld-out worlds only:\n\n{tables(held_out, BASELINE)}"
    print(text)
    if arguments.out:
        (arguments.out / "bench.json").write_text(json.dumps(reports, indent=1) + "\n")
        (arguments.out / "tables.md").write_text(text + "\n", encoding="utf-8")
        draw_comparison(arguments.out / "bench.png", reports, BASELINE)
    return 0 if all(report["state"] == "complete" for report in reports) else 1


def _contender(name: str, common: Parameters) -> Parameters:
    strategy, *settings = name.split(":")
    texts = dict(setting.partition("=")[::2] for setting in settings)
    return common.updated({"strategy": strategy, **values_from_text(texts)})


def _earlier_runs(log: Path, resume: bool) -> list[Report]:
    log.parent.mkdir(parents=True, exist_ok=True)
    if not log.exists():
        return []
    if not resume:
        raise InputError(
            f"{log} holds an earlier benchmark: add --resume to go on with it, or choose another --out"
        )
    try:
        return [json.loads(line) for line in log.read_bytes().splitlines()]
    except ValueError as error:
        raise InputError(f"{log} is damaged: {error}") from error
