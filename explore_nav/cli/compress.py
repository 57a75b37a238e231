"""`explore_nav compress`: the labels of Ring's section 6 beside the dense matrices."""

import argparse
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from explore_nav.allgoals import AllGoals
from explore_nav.allgoals.comparison import (
    CHECKED_PAIRS,
    REPRICED_STATES,
    ROWS_READ,
    StorageFigures,
    UpkeepFigures,
    check_comparable,
    compare,
)
from explore_nav.allgoals.compression import MAX_COMPRESSED_STATES
from explore_nav.allgoals.gridworld import GridWorld
from explore_nav.cli.experiments import add_experiment_arguments, check_experiment_arguments
from explore_nav.errors import InputError
from explore_nav.maps.files import load_map
from explore_nav.parameters import Parameters
from explore_nav.planning.state_graph import graph_of_map

DEFAULT_SIZES = (7, 10, 14, 20, 27)
MAX_SIZE = 108  # the largest grid whose states are few enough to compare
MAX_GRAPHS = 20


@dataclass(frozen=True)
class Comparison:
    name: str
    states: int
    storage: list[StorageFigures]
    upkeep: UpkeepFigures


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "maps", type=Path, nargs="*", metavar="MAP.yaml", help="maps, in place of grid worlds"
    )
    parser.add_argument(
        "--size",
        type=int,
        nargs="+",
        metavar="N",
        help=f"sides of the grid worlds, up to {MAX_SIZE} (default {' '.join(map(str, DEFAULT_SIZES))})",
    )
    parser.add_argument(
        "--robot-radius",
        type=float,
        default=Parameters().robot_radius,
        metavar="M",
        help="for maps, in metres (default %(default)s)",
    )
    add_experiment_arguments(parser, plot_help="draw size against the number of states")
    parser.epilog = "Example: explore_nav compress --size 10 20 40 73 --plot sizes.png"


def run(arguments: argparse.Namespace) -> int:
    check_experiment_arguments(arguments)
    if arguments.maps and arguments.size:
        raise InputError("give either maps or --size, not both")
    if len(arguments.maps or arguments.size or ()) > MAX_GRAPHS:
        raise InputError(f"at most {MAX_GRAPHS} maps or sizes can be compared at once")
    if arguments.maps:
        graphs = [
            (str(path), graph_of_map(load_map(path), arguments.robot_radius)) for path in arguments.maps
        ]
    else:
        sizes = arguments.size or DEFAULT_SIZES
        graphs = [(f"{size} x {size} grid", _grid_graph(size, arguments.seed)) for size in sizes]
    for name, table in graphs:
        try:
            check_comparable(table)
        except ValueError as error:
            raise InputError(f"{name}: {error}") from error

    comparisons = [
        Comparison(name, table.state_count, *compare(table, np.random.default_rng(arguments.seed)))
        for name, table in tqdm(graphs, unit="graph", leave=False, disable=None)
    ]
    if arguments.json:
        print(json.dumps({"graphs": [asdict(comparison) for comparison in comparisons]}))
    else:
        print("\n\n".join(map(_describe, comparisons)))
    if arguments.plot:
        _plot(comparisons, arguments.plot)
    return int(any(figures.wrong_answers for comparison in comparisons for figures in comparison.storage))


def _grid_graph(size: int, seed: int) -> AllGoals:
    if not 2 <= size <= MAX_SIZE:
        raise InputError(f"--size is the side of the grid and must be from 2 to {MAX_SIZE}, not {size}")
    return GridWorld.generate(size, np.random.default_rng(seed)).fully_known()


def _describe(comparison: Comparison) -> str:
    dense, upkeep = comparison.storage[0], comparison.upkeep
    lines = [
        f"{comparison.name}: {comparison.states:,} states",
        f"  {'scheme':<12}{'entries':>12}{'MB':>9}{'of dense':>10}{'build s':>9}{'look-up us':>12}"
        f"  wrong in {CHECKED_PAIRS:,} pairs",
    ]
    lines += [
        f"  {figures.scheme:<12}{figures.entries:>12,}{figures.nbytes / 1e6:>9.2f}"
        f"{figures.nbytes / dense.nbytes:>10.1%}{figures.build_s:>9.2f}{figures.look_up_s * 1e6:>12.1f}"
        f"  {figures.wrong_answers}"
        for figures in comparison.storage
    ]
    if comparison.states > MAX_COMPRESSED_STATES:
        lines.append(f"  greedy and heuristic are too slow beyond {MAX_COMPRESSED_STATES:,} states")
    lines += [
        f"  re-pricing {min(REPRICED_STATES, comparison.states)} states:"
        f" held rows {upkeep.rows_batch_s * 1e3:.2f} ms, then {upkeep.rows_read_s * 1e3:.1f} ms to read"
        f" {ROWS_READ} rows; labels {upkeep.labels_batch_s * 1e3:,.0f} ms to rebuild",
        f"  one cheaper edge: labels {upkeep.labels_cheaper_edge_s * 1e3:.2f} ms",
    ]
    return "\n".join(lines)


def _plot(comparisons: list[Comparison], path: Path) -> None:
    from matplotlib.figure import Figure  # slow to import, and most runs draw nothing

    figure = Figure(figsize=(7, 4.2), dpi=110, constrained_layout=True)
    axes = figure.subplots()
    points_of: dict[str, list[tuple[int, int]]] = {}
    for comparison in comparisons:
        for figures in comparison.storage:
            points_of.setdefault(figures.scheme, []).append((comparison.states, figures.entries))
    for scheme, points in points_of.items():
        axes.loglog(*np.transpose(sorted(points)), marker="o", markersize=4, label=scheme)
    counts = [comparison.states for comparison in comparisons]
    states = np.geomspace(min(counts) / 1.3, max(counts) * 1.3)
    axes.loglog(states, states * np.log2(states) ** 2, "--", color="grey", label="N lg²N (paper, greedy)")
    axes.loglog(states, states**1.5, ":", color="grey", label="N$^{1.5}$ (paper, heuristic)")
    axes.set(xlabel="states, N", ylabel="stored entries", title="Size of all-goals D and A")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path)
