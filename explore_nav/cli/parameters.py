"""`explore_nav parameters`: every parameter as a Markdown table. docs/parameters.md is its output."""

import argparse
import json

from explore_nav.parameters import DECLARATIONS, DEFAULTS

INTRODUCTION = """# Parameters

Each is a ROS parameter, a launch argument, a key of `--params-file` and, unless marked *ROS only*, a flag:
`robot_radius` is `--robot-radius`. A bad value or an unknown name is refused by name, never clamped.
*Live* ones can change during a run. `explore_nav parameters` prints this page.

| Name | Default | Allowed | Read by | Meaning |
|---|---|---|---|---|"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    print(INTRODUCTION)
    for name, declaration in DECLARATIONS.items():
        default = f"`{json.dumps(DEFAULTS[name])}` {declaration.unit}".strip()
        limits = "{:.10g} to {:.10g}".format(*declaration.limits) if declaration.limits else ""
        allowed = limits or ", ".join(f"`{choice}`" for choice in declaration.choices)
        notes = " *Live.*" * declaration.live + " *ROS only.*" * declaration.ros_only
        cells = (
            f"`{name}`",
            default,
            allowed,
            ", ".join(declaration.readers),
            declaration.description + notes,
        )
        print(f"| {' | '.join(cells)} |")
    return 0
