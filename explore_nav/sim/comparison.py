"""Tables and plots from the benchmark's reports. Ratios are geometric means over shared cases."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

Report = dict[str, Any]
RATIOS = {
    "distance_m": "m home",
    "distance_to_99_m": "m to 99%",
    "distance_to_95_m": "m to 95%",
    "time_s": "s home",
    "time_to_99_s": "s to 99%",
    "time_to_95_s": "s to 95%",
}
GOOD_COVERAGE, HOME_M, BIG_WORLD_M2 = 0.98, 0.1, 1000.0


class Ratio(NamedTuple):
    mean: float
    spread: float  # the geometric standard deviation, as a factor
    cases: int

    def __str__(self) -> str:
        return f"{self.mean:.2f} ×/÷ {self.spread:.2f} ({self.cases})" if self.cases else "-"


def geometric(values: Sequence[float]) -> Ratio:
    logs = np.log(values)
    return (
        Ratio(float(np.exp(logs.mean())), float(np.exp(logs.std())), len(logs))
        if len(logs)
        else Ratio(1, 1, 0)
    )


def by_contender(reports: list[Report]) -> dict[str, list[Report]]:
    groups: dict[str, list[Report]] = {}
    for report in reports:
        groups.setdefault(report["contender"], []).append(report)
    return groups


def ratio(runs: list[Report], baseline: list[Report], measure: str) -> Ratio:
    """Over the cases in which both have a value."""

    def by_case(reports: list[Report]) -> dict[tuple[str, int, float], float]:
        return {
            (run["world"], run["start_number"], run["lidar_range"]): run[measure]
            for run in reports
            if run[measure]
        }

    theirs = by_case(baseline)
    return geometric([value / theirs[case] for case, value in by_case(runs).items() if case in theirs])


def tenfold_growth(areas: np.ndarray, values: np.ndarray) -> str:
    """By what factor a fitted power law grows, if the areas differ enough to tell."""
    if areas.max() < 3 * areas.min() or not values.all():
        return "-"
    return f"×{10 ** np.polyfit(np.log(areas), np.log(values), 1)[0]:.1f}"


def summarise(runs: list[Report]) -> dict[str, str]:
    def column(name: str) -> np.ndarray:
        return np.array([run[name] for run in runs])

    good = (column("coverage") >= GOOD_COVERAGE) & (column("home_error_m") <= HOME_M)
    complete = column("state") == "complete"
    speeds = column("distance_m") / column("time_s") / [run["parameters"]["max_speed"] for run in runs]
    typical_ms, slow_ms = column("decision_ms_p50"), column("decision_ms_p99")
    mapped, factors = column("map_coverage"), column("real_time_factor")
    big = [run for run in runs if run["floor_m2"] >= BIG_WORLD_M2 and run["whole_map_pass_ms"]]
    return {
        "runs": str(len(runs)),
        "98% and home": str(good.sum()),
        "short but `complete`": str((complete & ~good).sum()),
        "`incomplete`": str((~complete).sum()),
        "hung": str(column("hung").sum()),
        "collisions": str(column("collisions").sum()),
        "bumps into the unseen": str(column("bumps").sum()),
        "coverage: mean, least": f"{column('coverage').mean():.2%}, {column('coverage').min():.2%}",
        "held by the map: mean, least": f"{mapped.mean():.2%}, {mapped.min():.2%}",
        "farthest end from home": f"{column('home_error_m').max():.2f} m",
        "mean speed, of max_speed": f"{speeds.mean():.0%}",
        "decision: median, worst p99": f"{np.median(typical_ms):.1f}, {slow_ms.max():.0f} ms",
        "decision, of a whole-map pass": str(
            geometric([run["decision_ms_p50"] / run["whole_map_pass_ms"] for run in big])
        ),
        "most memory: planner, process": f"{column('planner_mb').max():.0f}, {column('peak_mb').max()} MB",
        "for 10 times the floor: decision, planner's memory": ", ".join(
            tenfold_growth(column("floor_m2"), column(name)) for name in ("decision_ms_p50", "planner_mb")
        ),
        "times real time: median, least": f"{np.median(factors):.0f}, {factors.min():.0f}",
    }


def tables(reports: list[Report], baseline: str) -> str:
    """Markdown: each contender's results, all against the baseline, and the first against the others."""
    groups = by_contender(reports)
    summaries = [summarise(runs) for runs in groups.values()]
    parts = [_table(["", *groups], [[row, *(summary[row] for summary in summaries)] for row in summaries[0]])]
    first, *others = groups
    pairs = [(name, baseline) for name in groups if name != baseline and baseline in groups]
    for other in others:
        if other != baseline and not other.startswith(f"{baseline}:"):
            pairs.append((other, first) if other.startswith(f"{first}:") else (first, other))
    if pairs:
        rows = [
            [f"{one} / {other}", *(str(ratio(groups[one], groups[other], key)) for key in RATIOS)]
            for one, other in pairs
        ]
        parts.append(_table(["mean ×/÷ spread (cases)", *RATIOS.values()], rows))
    return "\n\n".join(parts)


def draw_comparison(path: Path, reports: list[Report], baseline: str) -> None:
    """Distance against coverage, and the distance of every run, as ratios to the baseline."""
    from matplotlib.figure import Figure  # slow to import, and only needed here

    groups = by_contender(reports)
    reference = baseline if baseline in groups else next(iter(groups))
    figure = Figure(figsize=(11, 4.4), constrained_layout=True)
    trade, spread = figure.subplots(1, 2)
    family = []
    for row, (name, runs) in enumerate(groups.items()):
        point = (
            100 * np.mean([run["coverage"] for run in runs]),
            ratio(runs, groups[reference], "distance_m").mean,
        )
        is_kin = name.partition(":")[0] == reference
        colour = "grey" if is_kin else f"C{row}"
        family += [point] * is_kin
        trade.scatter(*point, color=colour, zorder=3)
        trade.annotate(
            name.rpartition(":")[2], point, xytext=(-4, 5), textcoords="offset points", ha="right", fontsize=8
        )
        each = [ratio([run], groups[reference], "distance_m") for run in runs]
        values = [one.mean for one in each if one.cases]
        spread.scatter(values, [row] * len(values), color=colour, alpha=0.4)
    trade.plot(*zip(*sorted(family), strict=True), color="grey", linewidth=1)
    trade.set_xlim(left=trade.get_xlim()[0] - 0.45 * np.ptp(trade.get_xlim()))  # room for the names
    trade.set(xlabel="mean coverage (%)", ylabel=f"mission distance, of {reference}")
    spread.set(
        xlabel=f"each mission's distance, of {reference}", yticks=range(len(groups)), yticklabels=list(groups)
    )
    spread.axvline(1, color="grey", linewidth=1)
    figure.savefig(path, dpi=110)


def _table(header: list[str], rows: list[list[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
