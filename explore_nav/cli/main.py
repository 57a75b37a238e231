"""Pick the command, run it, and turn bad input into exit status 2."""

import argparse
import importlib
import os
import sys

from explore_nav.errors import InputError

# Each has a module here with add_arguments(parser) and run(arguments) -> exit status.
COMMANDS = {
    "sim": "run one mission in the built-in simulator",
    "bench": "compare strategies side by side over a folder of worlds",
    "route": "find the way between two places of a saved run",
    "replay": "repeat the recorded decisions of a saved run",
    "parameters": "list every parameter with its default, range and meaning",
    "map-info": "show the size and cell counts of a map file",
    "gridworld": "run Ring's grid-world experiment",
    "compress": "compare compressed all-goals labels with the dense matrix",
    "reach": "learn which states can be reached reliably when moves can fail",
}


def main(argv: list[str] | None = None) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are small, and idle threads spin
    words = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="explore_nav",
        description="Autonomous exploration for lidar robots.",
        epilog="Try: explore_nav sim --out out/demo",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if words[:1] == [name]:  # importing only the chosen command keeps start-up short
            module = importlib.import_module(f"explore_nav.cli.{name.replace('-', '_')}")
            module.add_arguments(command)
    arguments = parser.parse_args(words)
    try:
        return module.run(arguments)
    except (InputError, OSError) as error:
        print(f"explore_nav {arguments.command}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
