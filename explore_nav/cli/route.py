"""`explore_nav route`: the way between two places of a saved run, by D and A with the learned costs."""

import argparse
import json
from pathlib import Path

import numpy as np

from explore_nav.cli.options import add_parameter_options, parameters_from
from explore_nav.errors import InputError
from explore_nav.maps.path import arc_lengths
from explore_nav.maps.pose import Pose
from explore_nav.parameters import DECLARATIONS, FARTHEST_M

ROUTING = ("robot_radius", "safety_margin", "boundary", "keep_out", "max_distance_from_home")
PRINTED_EVERY_M = 1.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Parameters default to the run's own. Example: explore_nav route out/demo --to 9 3"
    parser.add_argument("save", type=Path, metavar="SAVE", help="a save, or a folder: its newest is taken")
    for flag, name in (("--from", "start"), ("--to", "goal")):
        parser.add_argument(flag, dest=name, nargs=2, type=float, metavar=("X", "Y"), help="default: home")
    parser.add_argument("--picture", type=Path, metavar="PNG", help="default: route.png, or none with --json")
    parser.add_argument("--json", action="store_true", help="print length_m, cost_m and every point")
    add_parameter_options(parser, but=tuple(name for name in DECLARATIONS if name not in ROUTING))


def run(arguments: argparse.Namespace) -> int:
    ends = arguments.start, arguments.goal
    if not any(ends):
        raise InputError("give --to X Y, --from X Y or both")
    if not all(abs(number) <= FARTHEST_M for end in ends for number in end or ()):
        raise InputError(f"--from and --to must lie within {FARTHEST_M:,} m of the map's origin")
    # SciPy would slow --help and refusals.
    from explore_nav.planning.replay import find_route
    from explore_nav.planning.saves import read_save
    from explore_nav.planning.tasks import place_name

    save = read_save(arguments.save)
    parameters = parameters_from(arguments, save.parameters)
    start, goal = (Pose(*end) if end else save.learned.home for end in ends)
    points, cost = find_route(save.learned, parameters, start, goal)

    lengths = arc_lengths(points)
    summary = f"{lengths[-1]:.1f} m from {place_name(start.position)} to {place_name(goal.position)}"
    picture = arguments.picture or (None if arguments.json else Path("route.png"))
    if picture:
        from explore_nav.cli.save_pictures import draw_route  # matplotlib is slow to import

        draw_route(picture, save.learned, parameters, points, summary)
    if arguments.json:
        figures = {"length_m": round(lengths[-1], 2), "cost_m": round(cost, 2)}
        print(json.dumps(figures | {"points": points.round(3).tolist()}))
    else:
        print(f"{summary}; D = {cost:.1f} m with the learned costs")
        shown = np.unique(lengths[:-1] // PRINTED_EVERY_M, return_index=True)[1]
        for index in (*shown, -1):
            print(f"{lengths[index]:7.1f} m  {place_name(points[index])}")
        print(f"picture: {picture}")
    return 0
