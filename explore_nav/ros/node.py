"""What all our nodes share: parameters, a loop that ticks, and an orderly end."""

import math
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from explore_nav.errors import InputError
from explore_nav.parameters import Parameters
from explore_nav.ros.node_parameters import declare_parameters

LONGEST_TICK_GAP_S = 0.2  # of wall time, so that a stopped clock can be noticed and reported
LONGEST_NAP_S = 0.02
MOST_REMEMBERED_ERRORS = 100


class Every:
    """Due at the first look, and then once in each period of wall time."""

    def __init__(self, period: float) -> None:
        self._period, self._last = period, -math.inf

    def is_due(self) -> bool:
        now = time.monotonic()
        if now - self._last < self._period:
            return False
        self._last = now
        return True


class TickingNode(Node):
    """`tick` runs every `period` seconds of `now()`, and goes on running while that clock stands still."""

    period = 0.1

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.parameters = declare_parameters(self, name, self.change_parameters)
        self.last_error = ""
        self._reported: set[str] = set()
        self._clock_reading = (0.0, -math.inf)  # the node's time, and the wall time when it last changed

    def now(self) -> float:
        return float(self.get_clock().now().nanoseconds) * 1e-9

    def tick(self, now: float) -> None:
        raise NotImplementedError

    def change_parameters(self, parameters: Parameters) -> None:
        """Raising InputError refuses the change."""
        self.parameters = parameters

    def close(self) -> None:
        """The last chance to publish."""

    def clock_trouble(self) -> str:
        if time.monotonic() - self._clock_reading[1] <= self.parameters.input_timeout:
            return ""
        return "use_sim_time is set and /clock does not advance: run the simulator, or set use_sim_time false"

    @contextmanager
    def surviving_bad_input(self) -> Iterator[None]:
        """Log each InputError once, and go on."""
        try:
            yield
        except InputError as error:
            self.last_error = str(error)
            if self.last_error not in self._reported and len(self._reported) < MOST_REMEMBERED_ERRORS:
                self._reported.add(self.last_error)
                self.get_logger().error(self.last_error)

    def spin(self, executor: SingleThreadedExecutor, should_stop: Callable[[], bool]) -> None:
        due, ticked_at, nap = -math.inf, -math.inf, 0.0
        while not should_stop():
            now, wall = self.now(), time.monotonic()
            if now != self._clock_reading[0]:
                self._clock_reading = now, wall
            early_by = due - now - 1e-4
            if not 0 < early_by <= self.period or wall - ticked_at >= max(
                LONGEST_TICK_GAP_S, 2 * self.period
            ):
                due = due + self.period if -self.period < early_by <= 0 else now + self.period
                nap, ticked_at = min((wall - ticked_at) / 5, LONGEST_NAP_S), wall
                self.tick(now)
            else:
                # /clock may come a thousand times a second, and waking for each would cost a core.
                time.sleep(min(nap, early_by))
            executor.spin_once(timeout_sec=min(max(due - self.now(), 0.0), self.period))


def run(make_node: Callable[[], TickingNode]) -> int:
    """Returns the exit status: 0 after a signal, 2 for bad input."""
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
