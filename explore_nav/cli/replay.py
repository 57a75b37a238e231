"""`explore_nav replay`: repeat a save's recorded decisions offline."""

import argparse
from pathlib import Path

from explore_nav.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits with 1 if any decision differs. Example: explore_nav replay out/demo"
    parser.add_argument("save", type=Path, metavar="SAVE", help="a save, or a folder: its newest is taken")
    parser.add_argument(
        "--picture", type=Path, default="replay.png", metavar="PNG", help="default: replay.png"
    )


def run(arguments: argparse.Namespace) -> int:
    # SciPy and matplotlib would slow --help.
    from explore_nav.cli.save_pictures import draw_decisions
    from explore_nav.planning.replay import repeat
    from explore_nav.planning.saves import read_save

    save = read_save(arguments.save)
    if not save.decisions:
        raise InputError(f"the save in {arguments.save} records no decision: the robot had not set off")
    repeats = []
    for decision in save.decisions:
        repeats.append(again := repeat(decision, save.learned))
        verdict = f"DIFFERS: the repeat {again.difference}" if again.difference else "agrees"
        print(f"{decision.time:8.1f} s  {decision.state}: {decision.reason}  [{verdict}]")
    agreeing = sum(not again.difference for again in repeats)
    print(f"{agreeing} of {len(repeats)} decisions agree")
    draw_decisions(arguments.picture, save.decisions, repeats, save.learned.home)
    print(f"picture: {arguments.picture}")
    return 0 if agreeing == len(repeats) else 1
