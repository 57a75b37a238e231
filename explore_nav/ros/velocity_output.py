"""cmd_vel, as the type of message that the base subscribes to."""

from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration

from explore_nav.driving.motion import STOP, Velocity
from explore_nav.ros.diagnosis import remap_hint
from explore_nav.ros.messages import header, type_name
from explore_nav.ros.node import Every, TickingNode

TOPIC = "cmd_vel"
KINDS = {"twist": Twist, "twist_stamped": TwistStamped}
DELIVERY_S = 0.5


class VelocityOutput:
    def __init__(self, node: TickingNode) -> None:
        self._node = node
        self._publisher: Any = None
        self._look = Every(0.5)
        self.trouble = ""

    def connect(self) -> None:
        """Make or change the publisher to suit the base, or set `trouble`."""
        if not self._look.is_due():
            return
        node, choice = self._node, self._node.parameters.cmd_vel_type
        name = node.resolve_topic_name(TOPIC)
        listened_for = {found.topic_type for found in node.get_subscriptions_info_by_topic(name)}
        offered = [key for key, kind in KINDS.items() if type_name(kind) in listened_for]
        if choice != "auto":
            self._publish_as(KINDS[choice])
        elif len(offered) == 1:
            self._publish_as(KINDS[offered[0]])

        if self._publisher and type_name(self._publisher.msg_type) in listened_for:
            self.trouble = ""
        elif len(offered) > 1:
            self.trouble = f"{name} has both Twist and TwistStamped subscribers: set cmd_vel_type"
        elif offered:
            self.trouble = f"the base takes {offered[0]} on {name}, not {choice}: change cmd_vel_type"
        else:
            remap = remap_hint(node, TOPIC, KINDS.values(), node.count_subscribers)
            self.trouble = f"no base subscribes to {name}: start the base's driver{remap}"

    def send(self, velocity: Velocity, stamp: float, frame: str) -> None:
        if self._publisher is None:
            return
        twist = Twist()
        twist.linear.x, twist.angular.z = float(velocity.forward), float(velocity.turn)
        is_stamped = self._publisher.msg_type is TwistStamped
        self._publisher.publish(
            TwistStamped(header=header(stamp, frame), twist=twist) if is_stamped else twist
        )

    def stop_for_good(self, stamp: float, frame: str) -> None:
        """Some bases keep to their last command for ever, so wait until the zero has arrived."""
        if self._publisher is not None:
            self.send(STOP, stamp, frame)
            self._publisher.wait_for_all_acked(Duration(seconds=DELIVERY_S))

    def _publish_as(self, kind: Any) -> None:
        if self._publisher is not None and self._publisher.msg_type is not kind:
            self._node.destroy_publisher(self._publisher)
            self._publisher = None
        self._publisher = self._publisher or self._node.create_publisher(kind, TOPIC, 1)
