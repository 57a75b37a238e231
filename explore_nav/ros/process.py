"""The life of a node's process: its arguments, its signals and an orderly end."""

import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from explore_nav.errors import InputError
from explore_nav.ros.node import TickingNode

USAGE = """usage: ros2 run explore_nav {} [--ros-args [--params-file YAML] [-p NAME:=VALUE]...]

`ros2 run explore_nav explore_nav parameters` lists the parameters."""


def run(make_node: Callable[[], TickingNode]) -> int:
    """Returns the exit status: 0 after a signal, 2 for bad input."""
    if {"-h", "--help"} & set(sys.argv):  # rclpy would ignore it, and the robot would set off
        print(USAGE.format(Path(sys.argv[0]).stem))
        return 0
    signals: list[int] = []

    def note_signal(number: int, _frame: Any) -> None:
        signals.append(number)

    # rclpy's own handlers would shut the context down before a last zero command could be sent.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, note_signal)
    try:
        _start_ros()
        node = make_node()
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        rclpy.try_shutdown()
        return 2
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        node.spin(executor, lambda: bool(signals))
    finally:
        node.close()
        executor.shutdown()
        node.destroy_node()
        rclpy.try_shutdown()
    return 0


def _start_ros() -> None:
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        cause = " ".join(str(error).split(", at ")[0].split())
        mend = "; in a list, write every number with a decimal point" if "same type" in cause else ""
        raise InputError(cause + mend) from error
