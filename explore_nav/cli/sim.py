"""`explore_nav sim`: one mission in the built-in simulator."""

import argparse
from pathlib import Path

from explore_nav.cli.options import add_parameter_options, parameters_from
from explore_nav.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "world",
        nargs="?",
        default="",
        metavar="WORLD.yaml",
        help="a map_server map; default: a generated building",
    )
    parser.add_argument(
        "--start", nargs="+", type=float, default=(), metavar="N", help="X Y [YAW]; default: in open floor"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write the trajectory, report, map and picture here"
    )
    parser.add_argument("--animate", action="store_true", help="also write DIR/run.gif")
    add_parameter_options(parser, but=("world", "start"))


def run(arguments: argparse.Namespace) -> int:
    parameters = parameters_from(arguments)
    parameters = parameters.updated(
        {"world": arguments.world or parameters.world, "start": arguments.start or parameters.start}
    )
    if arguments.animate and not arguments.out:
        raise InputError("--animate needs --out DIR")
    world, out = parameters.world, arguments.out
    if world and out and Path(world).resolve().with_suffix("") == out.resolve() / "map":
        raise InputError(f"the explored map would replace the world {world}; choose another --out")
    from explore_nav.cli.sim_run import simulate  # SciPy would slow --help and refusals

    return 0 if simulate(parameters, out, arguments.animate) else 1
