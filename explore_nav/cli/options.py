"""Parameters from flags and from a file in ROS's layout."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from explore_nav.errors import InputError
from explore_nav.parameters import DECLARATIONS, DEFAULTS, NODES, Parameters, check_name, item_type

MAX_FILE_BYTES = 1_000_000
MAX_NAMESPACE_DEPTH = 8
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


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
    for name in DECLARATIONS:
        text = getattr(arguments, f"parameter_{name}", None)
        if text is not None:
            values[name] = _from_text(name, text)
    return (defaults or Parameters()).updated(values)


def read_parameter_file(path: Path) -> dict[str, Any]:
    """The values for our nodes. A node's own section wins over a wildcard's; other nodes' are passed over."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over {MAX_FILE_BYTES:,} bytes, too large for a parameter file")
    try:
        sections = list(_sections(yaml.load(path.read_bytes(), Loader=yaml.BaseLoader), ""))
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    ours = [(node, entries) for node, entries in sections if node in NODES or "*" in node]
    if not ours:
        raise InputError(f"{path} has no ros__parameters section under /** or {', '.join(NODES)}")
    for_all: dict[str, Any] = {}
    for_one: dict[str, Any] = {}
    try:
        for node, entries in ours:
            values = for_all if "*" in node else for_one
            for name in entries.keys() - {"use_sim_time"}:
                check_name(name)
                value = _from_text(name, entries[name])
                if values.setdefault(name, value) != value:
                    raise InputError(f"{name} is given as both {values[name]} and {value}")
        Parameters().updated(for_all | for_one)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return for_all | for_one


def _sections(tree: Any, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(tree, dict) and name.count("/") <= MAX_NAMESPACE_DEPTH:
        for key, branch in tree.items():
            if key == "ros__parameters":
                yield name.rpartition("/")[2], branch if isinstance(branch, dict) else {}
            else:
                yield from _sections(branch, f"{name}/{key}")


def _from_text(name: str, text: Any) -> Any:
    """What cannot be converted stays as it is, for Parameters to refuse by name."""
    if isinstance(text, list):
        return [_from_text(name, item) if isinstance(item, str) else None for item in text]
    if item_type(name) is str or not isinstance(text, str):
        return text
    if item_type(name) is bool:
        return _BOOLEANS.get(text.lower(), text)
    try:
        return float(text)
    except ValueError:
        return text
