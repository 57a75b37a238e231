"""Look at the ROS graph to say why a topic is silent, and what would mend it."""

import difflib
from collections.abc import Callable, Iterable
from typing import Any

from rclpy.node import Node

from explore_nav.ros.messages import type_name

DECOYS = ("visualization", "costmap", "mask", "reliable_area")  # the right type, but never the mend


def why_silent(node: Node, topic: str, kind: Any, source: str, may_remap: bool = True) -> str:
    """`source` is what ought to publish the topic."""
    name, wanted = node.resolve_topic_name(topic), type_name(kind)
    publishers = node.get_publishers_info_by_topic(name)
    if any(publisher.topic_type == wanted for publisher in publishers):
        return f"{name} has a publisher but is silent: check {source}"
    if publishers:
        return f"{name} carries {publishers[0].topic_type}, not {wanted}: remap {topic}"
    remap = remap_hint(node, topic, [kind], node.count_publishers) if may_remap else ""
    return f"no node publishes {name}: start {source}{remap}"


def remap_hint(node: Node, topic: str, kinds: Iterable[Any], count_peers: Callable[[str], int]) -> str:
    """A clause that names the likeliest other topic, if any has one of these types and a peer."""
    wanted = set(map(type_name, kinds))
    others = [
        other
        for other, types in node.get_topic_names_and_types()
        if wanted & set(types) and count_peers(other) and not any(word in other for word in DECOYS)
    ]
    return f", or remap {topic}:={most_alike(node.resolve_topic_name(topic), others)}" if others else ""


def most_alike(name: str, others: Iterable[str]) -> str:
    return difflib.get_close_matches(name, list(others), n=1, cutoff=0.0)[0]
