"""Parameters from text, and from files in ROS's layout. Commands and launch files both read them here."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from explore_nav.errors import InputError
from explore_nav.parameters import EXPLORER, NODES, Parameters, check_name, item_type

USE_SIM_TIME = "use_sim_time"
MAX_FILE_BYTES = 1_000_000
MAX_NAMESPACE_DEPTH = 8
_ROS_OWN = ("start_type_description_service", "qos_overrides")  # `ros2 param dump` writes these
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)
_WILDCARDS = {"**": "(/[^/]+)*", "*": "/[^/]+"}


class _Section(NamedTuple):
    name: tuple[str, ...]  # namespaces, then a node; any may be a wildcard
    entries: yaml.MappingNode

    def is_for(self, namespace: str) -> bool:
        """As in Nav2, a name without a namespace serves every robot."""
        pattern = "".join(_WILDCARDS.get(part) or f"/{re.escape(part)}" for part in self.name)
        names = [f"{prefix}/{node}" for prefix in ("", namespace.rstrip("/")) for node in NODES]
        return any(re.fullmatch(pattern, name) for name in names)

    def rank(self, node: str | None) -> tuple[int, int] | None:
        """The higher wins. None if the section is not for this node."""
        named = self.name[-1]
        if node is None:
            return int(named in NODES), 0
        if named in NODES and named not in (node, EXPLORER):
            return None
        namespaces = sum(part not in _WILDCARDS for part in self.name[:-1])
        return (named in NODES) + (named == node), namespaces


def read_parameter_file(path: Path, node: str | None = None, namespace: str = "/") -> dict[str, Any]:
    """The checked values, and `use_sim_time` if it is given. Other packages' nodes are passed over.

    For a `node` in `namespace`, its own section wins over the explorer's, and that over a wildcard's.
    Without one, the sections of all our nodes count as one.
    """
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over {MAX_FILE_BYTES:,} bytes, too large for a parameter file")
    ranked: dict[tuple[int, int], dict[str, Any]] = {}
    try:
        # Composed rather than loaded, since loading silently drops a section or a key that is repeated.
        sections = list(_our_sections(yaml.compose(path.read_bytes(), Loader=yaml.BaseLoader), ()))
        if not sections:
            raise InputError(f"there is no ros__parameters section under /** or {', '.join(NODES)}")
        if node and not (sections := [section for section in sections if section.is_for(namespace)]):
            raise InputError(f"no section is for the namespace {namespace}; use /**")
        for section in sections:
            if (rank := section.rank(node)) is not None:
                _gather(section.entries, ranked.setdefault(rank, {}))
    except yaml.reader.ReaderError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}: line {line} is not valid YAML: {error.problem}") from error
    except RecursionError as error:
        raise InputError(f"{path} is nested too deeply to be a parameter file") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return {name: value for rank in sorted(ranked) for name, value in ranked[rank].items()}


def value_from_text(name: str, text: Any) -> Any:
    """`text` may be a list of texts. Raises InputError for an unknown name or a bad value."""
    if name == USE_SIM_TIME:
        return boolean_from_text(name, text)
    check_name(name)
    return getattr(Parameters(**{name: _converted(item_type(name), text)}), name)


def boolean_from_text(name: str, text: Any) -> bool:
    if str(text).lower() not in _BOOLEANS:
        raise InputError(f"{name} must be true or false, not {text!r}")
    return _BOOLEANS[text.lower()]


def _our_sections(tree: yaml.Node | None, name: tuple[str, ...]) -> Iterator[_Section]:
    if not isinstance(tree, yaml.MappingNode) or len(name) > MAX_NAMESPACE_DEPTH:
        return
    is_ours = bool(name) and name[-1] in (*NODES, *_WILDCARDS)
    for key, branch in tree.value:
        if key.value == "ros__parameters" and isinstance(branch, yaml.MappingNode):
            if is_ours:
                yield _Section(name, branch)
        elif isinstance(branch, yaml.MappingNode) and not (is_ours and _holds_values(branch)):
            yield from _our_sections(branch, (*name, *filter(None, str(key.value).split("/"))))
        elif is_ours and branch.value:
            raise InputError(
                f"line {key.start_mark.line + 1}: the values for {name[-1]} must be 'name: value' lines, "
                "indented under ros__parameters"
            )


def _holds_values(tree: yaml.MappingNode) -> bool:
    """Unlike a namespace or a node, which hold only further sections."""
    return any(branch.value and not isinstance(branch, yaml.MappingNode) for _, branch in tree.value)


def _gather(entries: yaml.MappingNode, values: dict[str, Any]) -> None:
    for key, entry in entries.value:
        name = str(key.value)
        if name.partition(".")[0] not in _ROS_OWN:
            value = value_from_text(name, yaml.BaseLoader("").construct_document(entry))
            if values.setdefault(name, value) != value:
                raise InputError(f"{name} is given as both {values[name]} and {value}")


def _converted(kind: type, text: Any) -> Any:
    """What cannot be converted stays as it is, for Parameters to refuse by name."""
    if isinstance(text, list):
        return [_converted(kind, item) if isinstance(item, str) else None for item in text]
    if kind is str or not isinstance(text, str):
        return text
    if kind is bool:
        return _BOOLEANS.get(text.lower(), text)
    try:
        return float(text)
    except ValueError:
        return text
