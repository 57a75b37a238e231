"""Run a benchmark's missions, and print and write what they show."""

import argparse
import json
from pathlib import Path

from tqdm import tqdm

from explore_nav.errors import InputError
from explore_nav.parameters import Parameters
from explore_nav.sim.bench import Job, list_cases, run_jobs
from explore_nav.sim.comparison import Report, draw_comparison, tables

BASELINE = "nearest"


def compare(contenders: dict[str, Parameters], arguments: argparse.Namespace) -> bool:
    """Returns whether every mission ended `complete`."""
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
    return all(report["state"] == "complete" for report in reports)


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
