"""ROS parameters and their descriptors, derived from the one declaration."""

from array import array
from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from explore_nav.errors import InputError
from explore_nav.parameters import DECLARATIONS, DEFAULTS, DRIVER, EXPLORER, Parameters, item_type

SHARED_WITH_DRIVER = [
    name for name, entry in DECLARATIONS.items() if {EXPLORER, DRIVER} <= set(entry.readers)
]


def declare_parameters(node: Node, reader: str, on_change: Callable[[Parameters], None]) -> Parameters:
    """Declare those that `reader` uses. Raises InputError for a bad value or a name that no node has."""
    # The public way to list overrides declares them all, and fails on an empty list.
    overrides = {
        name: _plain(parameter.value)
        for name, parameter in node._parameter_overrides.items()
        if not node.has_parameter(name) and not name.startswith("qos_overrides.")
    }
    for name, value in overrides.items():
        if value is None and DEFAULTS.get(name) == ():  # how ROS reads `[]`
            overrides[name] = ()
    current = Parameters().updated(overrides)
    if not isinstance(node.get_parameter("use_sim_time").value, bool):
        raise InputError("use_sim_time must be true or false")
    for name, declaration in DECLARATIONS.items():
        if reader in declaration.readers:
            node.declare_parameter(name, _plain(getattr(current, name)), _descriptor(name), True)

    def change(changes: list[Parameter]) -> SetParametersResult:
        nonlocal current
        try:
            changed = current.updated({p.name: _plain(p.value) for p in changes if p.name in DECLARATIONS})
            on_change(changed)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        current = changed
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(change)
    return current


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, tuple | array) else value


def _descriptor(name: str) -> ParameterDescriptor:
    declaration, kind = DECLARATIONS[name], item_type(name)
    descriptor = ParameterDescriptor(
        description=declaration.description + (f" Unit: {declaration.unit}." if declaration.unit else ""),
        additional_constraints=f"One of: {', '.join(declaration.choices)}." if declaration.choices else "",
        read_only=not declaration.live,
        dynamic_typing=True,  # so that 1 may stand for 1.0; Parameters checks the types
    )
    if declaration.limits:
        low, high = map(kind, declaration.limits)
        if kind is int:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    return descriptor
