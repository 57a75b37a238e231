"""What all our nodes share: parameters, and a loop that ticks."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rclpy.clock import Clock
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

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
    """`tick` runs every `period` seconds, and goes on running while simulated time stands still."""

    period = 0.1
    ticking_clock: Clock | None = None  # by default the node's own

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.parameters = declare_parameters(self, name, self.change_parameters)
        self.last_error = ""
        self._reported: set[str] = set()
        self._clock_reading = (0.0, -math.inf)  # the node's time, and the wall time when it last changed
        self._ticked_at, self._nap = -math.inf, 0.0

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
        try:
            yield
        except InputError as error:
            self.report_once(str(error))

    def report_once(self, error: str) -> None:
        self.last_error = error
        if error not in self._reported and len(self._reported) < MOST_REMEMBERED_ERRORS:
            self._reported.add(error)
            self.get_logger().error(error)

    def spin(self, executor: SingleThreadedExecutor, should_stop: Callable[[], bool]) -> None:
        timer = self.create_timer(self.period, self._tick, clock=self.ticking_clock)
        longest_gap = max(LONGEST_TICK_GAP_S, 2 * self.period)
        is_simulated = self.get_parameter("use_sim_time").value
        while not should_stop():
            # Given a timeout that varies, rclpy starts over at each call, and /clock would starve the rest.
            executor.spin_once(timeout_sec=LONGEST_TICK_GAP_S)
            if time.monotonic() - self._ticked_at >= longest_gap and not timer.is_ready():
                self._tick()
            elif self._clock_has_advanced() and is_simulated and not timer.is_ready():
                time.sleep(self._nap)  # /clock may come a thousand times a second
        self.destroy_timer(timer)

    def _tick(self) -> None:
        before, self._ticked_at = self._ticked_at, time.monotonic()
        self._nap = min((self._ticked_at - before) / 5, LONGEST_NAP_S)
        self._clock_has_advanced()
        self.tick(self.now())

    def _clock_has_advanced(self) -> bool:
        now = self.now()
        if now == self._clock_reading[0]:
            return False
        self._clock_reading = now, time.monotonic()
        return True
