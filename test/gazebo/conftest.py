"""test/ros's rig, with Gazebo too on loopback and in a partition of its own."""

import os
import runpy
import shutil
import sys
import uuid
from pathlib import Path

import pytest

DOMAINS = range(60, 80)
ROS_TESTS = Path(__file__).parents[1] / "ros"

sys.path.append(str(ROS_TESTS))
# A conftest cannot be imported by name. Running it also confines ROS to loopback.
rig = runpy.run_path(str(ROS_TESTS / "conftest.py"))["rig"]


@pytest.fixture
def domain(monkeypatch):
    if not shutil.which("gz"):
        pytest.skip("Gazebo is not installed")
    monkeypatch.setenv("GZ_IP", "127.0.0.1")
    monkeypatch.setenv("GZ_PARTITION", f"explore_nav_{uuid.uuid4().hex}")
    monkeypatch.delenv("GZ_RELAY", raising=False)
    monkeypatch.setenv("ROS_PYTHON_CHECK_FIELDS", "1")
    return DOMAINS[os.getpid() % len(DOMAINS)]
