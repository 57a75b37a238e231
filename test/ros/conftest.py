"""Fixtures that start our nodes as separate processes, on loopback and in a DDS domain of their own."""

import fcntl
import itertools
import os
import signal
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

DOMAINS = range(20, 60)
TURNS = itertools.count(os.getpid())  # a killed node lingers in its domain

# No test may find, and drive, a real robot.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.pop("ROS_STATIC_PEERS", None)
os.environ.pop("ROS_DISCOVERY_SERVER", None)
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"

# A script's background job ignores SIGINT. `ros2 launch` would inherit that, and no test could end it.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def domain():
    """One that no other run of these tests holds."""
    for _ in DOMAINS:
        number = DOMAINS[next(TURNS) % len(DOMAINS)]
        with Path(tempfile.gettempdir(), f"explore_nav_domain_{os.getuid()}_{number}").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield number
            return
    pytest.fail("every DDS domain is in use")


@pytest.fixture
def rig(domain, tmp_path):
    from ros_rig import Rig

    rig = Rig(domain, tmp_path)
    yield rig
    logs = rig.close()
    print(logs)
    assert "Traceback" not in logs
    assert "incompatible QoS" not in logs


@pytest.fixture
def without_tf2():
    if find_spec("tf2_ros"):
        pytest.skip("tf2_ros is installed")
