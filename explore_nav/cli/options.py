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


def values_from_text(texts: dict[str, str]) -> dict[str, Any]:
    for name in texts:
        check_name(name)
    return {
        name: _from_text(name, text.split(",") if isinstance(DEFAULTS[name], tuple) else text)
        for name, text in texts.items()
    }


def read_parameter_file(path: Path) -> dict[str, Any]:
    """The values for our nodes. A node's own section wins over a wildcard's; other nodes' are passed over."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over {MAX_FILE_BYTES:,} bytes, too large for a parameter file")
    for_all: dict[str, Any] = {}
    for_one: dict[str, Any] = {}
    try:
        # Composed rather than loaded, since loading silently drops a section or a key that is repeated.
        sections = list(_our_sections(yaml.compose(path.read_bytes(), Loader=yaml.BaseLoader), ""))
        if not sections:
            raise InputError(f"there is no ros__parameters section under /** or {', '.join(NODES)}")
        for node, section in sections:
            _gather(section, for_one if node in NODES else for_all)
        Parameters().updated(for_all).updated(for_one)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return for_all | for_one


def _our_sections(tree: yaml.Node | None, name: str) -> Iterator[tuple[str, yaml.MappingNode]]:
    if not isinstance(tree, yaml.MappingNode) or name.count("/") > MAX_NAMESPACE_DEPTH:
        return
    node = name.rpartition("/")[2]
    is_ours = node in NODES or "*" in node
    for key, branch in tree.value:
        if key.value == "ros__parameters" and isinstance(branch, yaml.MappingNode):
            if is_ours:
                yield node, branch
        elif isinstance(branch, yaml.MappingNode) and not (is_ours and _holds_values(branch)):
            yield from _our_sections(branch, f"{name}/{key.value}")
        elif is_ours and branch.value:
            raise InputError(
                f"line {key.start_mark.line + 1}: the values for {node} must be 'name: value' lines, "
                "indented under ros__parameters"
            )


def _holds_values(tree: yaml.MappingNode) -> bool:
    """Unlike a namespace or a node, which hold only further sections."""
    return any(branch.value and not isinstance(branch, yaml.MappingNode) for _, branch in tree.value)


def _gather(section: yaml.MappingNode, values: dict[str, Any]) -> None:
    for key, entry in section.value:
        name = str(key.value)
        if name != "use_sim_time":
            check_name(name)
            value = _from_text(name, yaml.BaseLoader("").construct_document(entry))
            if name in values and values[name] != value:
                raise InputError(f"{name} is given as both {values[name]} and {value}")
            values[name] = value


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
