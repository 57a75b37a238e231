"""Look at the ROS graph to say why a topic is silent, and what would mend it."""

import difflib
from collections.abc import Iterable
from typing import Any

from rclpy.node import Node

from explore_nav.ros.inbox import type_name

DECOYS = ("visualization", "costmap", "mask", "reliable_area")  # the right type, but never the mend


def why_silent(node: Node, topic: str, kind: Any, source: str, may_remap: bool = True) -> str:
    """`source` is what ought to publish the topic."""
    name, wanted = node.resolve_topic_name(topic), type_name(kind)
    publishers = node.get_publishers_info_by_topic(name)
    if any(publisher.topic_type == wanted for publisher in publishers):
        return f"{name} has a publisher but is silent: check {source}"
    if publishers:
        return f"{name} carries {publishers[0].topic_type}, not {wanted}: remap {topic}"
    others = [
        other
        for other, types in node.get_topic_names_and_types()
        if wanted in types and node.count_publishers(other) and not any(word in other for word in DECOYS)
    ]
    remap = f", or remap {topic}:={most_alike(name, others)}" if others and may_remap else ""
    return f"no node publishes {name}: start {source}{remap}"


def most_alike(name: str, others: Iterable[str]) -> str:
    return difflib.get_close_matches(name, list(others), n=1, cutoff=0.0)[0]
