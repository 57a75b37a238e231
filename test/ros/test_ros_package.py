"""What ships beside the nodes agrees with them. These need no ROS."""

import ast
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from explore_nav.maps.pose import Pose
from explore_nav.parameter_files import read_parameter_file
from explore_nav.ros.pose_history import PoseHistory

ROOT = Path(__file__).parents[2]
ROSDEP_KEYS = {"PIL": "python3-pil", "tf2_ros": "tf2_ros_py"}
COMES_WITH_NAV2 = "nav2_msgs"


def test_every_import_is_declared_in_package_xml():
    dependencies = ElementTree.parse(ROOT / "package.xml").iter("exec_depend")
    declared = {entry.text for entry in dependencies if "condition" not in entry.attrib}
    imported = set()
    for file in [*(ROOT / "explore_nav").rglob("*.py"), *(ROOT / "launch").glob("*.py")]:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    imported -= {*sys.stdlib_module_names, "explore_nav", COMES_WITH_NAV2}
    assert not {name for name in imported if not {ROSDEP_KEYS.get(name, name), f"python3-{name}"} & declared}


def test_every_topic_in_the_rviz_file_is_one_of_the_nodes():
    manager = yaml.safe_load((ROOT / "config" / "explore.rviz").read_bytes())["Visualization Manager"]
    topics = {part["Topic"]["Value"] for part in manager["Displays"] + manager["Tools"] if "Topic" in part}
    source = "".join(file.read_text() for file in (ROOT / "explore_nav" / "ros").glob("*.py"))
    assert topics and not topics - set(re.findall(r'"([\w/]+)"', source))


@pytest.mark.parametrize("preset", sorted((ROOT / "config" / "robots").glob("*.yaml")), ids=lambda f: f.stem)
def test_the_presets_are_valid(preset):
    assert "robot_radius" in read_parameter_file(preset)


def test_a_scan_is_paired_with_the_odometry_at_its_stamp():
    history = PoseHistory()
    history.add(10.0, Pose(0.0, 0.0, 3.1))
    history.add(10.1, Pose(0.1, 0.0, -3.1))
    assert history.at(10.025) == pytest.approx((0.025, 0.0, 3.1208), abs=1e-3)
    assert history.at(10.15).x == pytest.approx(0.15)
    assert history.at(99.0).x == pytest.approx(0.3)
    assert history.at(0.0).x == 0.1
    history.add(2.0, Pose(5.0))
    assert history.at(10.05).x == 5.0
