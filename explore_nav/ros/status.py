"""Tell one status three ways: on its latched topic, on /diagnostics and in the log."""

import re
import time
from collections.abc import Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from explore_nav.ros.inbox import LATCHED
from explore_nav.ros.messages import header, status_message
from explore_nav.ros.node import Every, TickingNode

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
REPEAT_S = 0.5
LASTING_S = 1.0


class Journal:
    """Logs a line when its words change. Figures that change within it are no news."""

    def __init__(self, node: TickingNode) -> None:
        self._logger = node.get_logger()
        self._words = self._logged = ""
        self._since = 0.0

    def note(self, line: str, is_warning: bool, once_it_lasts: bool) -> None:
        words = re.sub(r"-?[\d.]+", "", line)
        if words != self._words:
            self._words, self._since = words, time.monotonic()
        if words == self._logged or (once_it_lasts and time.monotonic() - self._since < LASTING_S):
            return
        self._logged = words
        if line and is_warning:
            self._logger.warning(line)
        elif line:
            self._logger.info(line)


class StatusPublisher:
    def __init__(self, node: TickingNode, topic: str) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticStatus, topic, LATCHED)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._repeat, self._diagnose = Every(REPEAT_S), Every(2 * REPEAT_S)
        self._last: object = None

    def publish(self, level: bytes, state: str, reason: str, values: Mapping[str, str]) -> None:
        """At once if the level, state or reason is new, and otherwise as a heartbeat."""
        if not self._repeat.is_due() and (level, state, reason) == self._last:
            return
        self._last = level, state, reason
        name = f"{self._node.get_namespace().rstrip('/')}/{self._node.get_name()}"
        status = status_message(name, level, state, {"reason": reason, **values})
        self._publisher.publish(status)
        if self._diagnose.is_due():
            self._diagnostics.publish(DiagnosticArray(header=header(self._node.now(), ""), status=[status]))
