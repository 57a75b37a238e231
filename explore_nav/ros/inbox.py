"""Subscriptions that are read at each tick.

Waking rclpy's executor costs several times more than the message itself. Reading at the tick also means
that what queued up during a long decision is seen before any input is judged stale.
"""

from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from explore_nav.ros.messages import type_name
from explore_nav.ros.node import Every

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def any_publisher(depth: int) -> QoSProfile:
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


class _NeverExecuted(MutuallyExclusiveCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class Inbox:
    def __init__(self, node: Node, kind: Any, topic: str, qos: QoSProfile) -> None:
        self._node, self._kind, self.qos = node, kind, qos
        self._subscription = node.create_subscription(
            kind, topic, lambda _: None, qos, callback_group=_NeverExecuted()
        )

    def take(self) -> list[Any]:
        """What has come since the last call, oldest first."""
        messages: list[Any] = []
        handle = self._subscription.handle
        with handle:
            while len(messages) < self.qos.depth and (taken := handle.take_message(self._kind, False)):
                messages.append(taken[0])
        return messages

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)


class MatchingInbox:
    """The latest message on a topic that may or may not be latched.

    No one profile hears both kinds in full, so it subscribes once it sees what the publishers offer.
    """

    def __init__(self, node: Node, kind: Any, topic: str) -> None:
        self._node, self._kind, self._topic = node, kind, topic
        self._inbox: Inbox | None = None
        self._look = Every(0.5)
        self.has_publisher = False

    def take(self) -> list[Any]:
        if self._look.is_due():
            self._match_publishers()
        return self._inbox.take() if self._inbox else []

    def _match_publishers(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(self._topic))
        offers = [found.qos_profile for found in publishers if found.topic_type == type_name(self._kind)]
        self.has_publisher = bool(offers)
        if not offers:
            return
        qos = any_publisher(1)
        if all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers):
            qos.reliability = ReliabilityPolicy.RELIABLE
        if all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers):
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        if self._inbox is None or self._inbox.qos != qos:
            if self._inbox:
                self._inbox.close()
            self._inbox = Inbox(self._node, self._kind, self._topic, qos)
