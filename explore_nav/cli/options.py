"""Parameters as flags."""

import argparse
from pathlib import Path
from typing import Any

from explore_nav.parameter_files import USE_SIM_TIME, read_parameter_file, value_from_text
from explore_nav.parameters import DECLARATIONS, DEFAULTS, Parameters, item_type


def add_parameter_options(parser: argparse.ArgumentParser, but: tuple[str, ...] = ()) -> None:
    group = parser.add_argument_group("parameters")
    group.add_argument("--params-file", type=Path, metavar="YAML", help="in ROS's layout; flags override it")
    for name, declaration in DECLARATIONS.items():
        if declaration.ros_only or name in but:
            continue
        choices = f" One of: {', '.join(declaration.choices)}." if declaration.choices else ""
        default = f"{DEFAULTS[name]} {declaration.unit}".strip() if DEFAULTS[name] not in ((), "") else "none"
        group.add_argument(
            "--" + name.replace("_", "-"),
            dest=f"parameter_{name}",
            nargs="+" if isinstance(DEFAULTS[name], tuple) else None,
            metavar=item_type(name).__name__.upper(),
            help=f"{declaration.description}{choices} Default: {default}.".replace("%", "%%"),
        )


def parameters_from(arguments: argparse.Namespace, defaults: Parameters | None = None) -> Parameters:
    values = read_parameter_file(arguments.params_file) if arguments.params_file else {}
    values.pop(USE_SIM_TIME, None)
    for name in DECLARATIONS:
        text = getattr(arguments, f"parameter_{name}", None)
        if text is not None:
            values[name] = value_from_text(name, text)
    return (defaults or Parameters()).updated(values)


def values_from_text(texts: dict[str, str]) -> dict[str, Any]:
    """A list's items are parted by commas."""
    return {
        name: value_from_text(name, text.split(",") if isinstance(DEFAULTS.get(name), tuple) else text)
        for name, text in texts.items()
    }
