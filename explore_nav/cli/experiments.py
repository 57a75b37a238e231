"""The options that the papers' experiments share."""

import argparse
from pathlib import Path

from explore_nav.errors import InputError

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")


def add_experiment_arguments(parser: argparse.ArgumentParser, plot_help: str) -> None:
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="random seed (default 0)")
    parser.add_argument("--plot", type=Path, metavar="FILE.png", help=plot_help)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def check_experiment_arguments(arguments: argparse.Namespace) -> None:
    if arguments.seed < 0:
        raise InputError(f"--seed cannot be negative: {arguments.seed}")
    if arguments.plot:
        prepare_picture("--plot", arguments.plot)


def prepare_picture(flag: str, path: Path) -> None:
    """Done first, so that a long run does not end in a picture that cannot be written."""
    if path.suffix.lower() not in PICTURE_SUFFIXES or path.is_dir():
        raise InputError(f"{flag} must be a file ending in {', '.join(PICTURE_SUFFIXES)}: {path}")
    path.parent.mkdir(parents=True, exist_ok=True)
