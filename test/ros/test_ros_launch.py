"""The launch files, run by the real `ros2 launch` from a colcon build of this repository."""

import os
import shutil
import signal
import subprocess

import pytest

pytest.importorskip("launch_ros")
if not (shutil.which("ros2") and shutil.which("colcon")):
    pytest.skip("ros2 or colcon is missing", allow_module_level=True)

from rcl_interfaces.srv import GetParameters
from ros_rig import ROOT
from ros_robot import Robot


@pytest.fixture(scope="module")
def setup_script(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    shutil.copytree(ROOT, workspace / "src", ignore=shutil.ignore_patterns(".*", "out", "*.egg-info"))
    subprocess.run(["colcon", "build"], cwd=workspace, check=True, capture_output=True, timeout=120)
    return os.fspath(workspace / "install" / "setup.bash")


@pytest.fixture
def ros2(rig, setup_script):
    return lambda *words: rig.run("bash", "-c", 'source "$0" && exec ros2 "$@"', setup_script, *words)


def test_sim_launch_explores_and_obeys_reset(rig, ros2):
    launch = ros2(
        "launch",
        "explore_nav",
        "sim.launch.py",
        "headless:=true",
        "time_scale:=3",
        f"save_folder:={rig.saves}",
    )
    rig.wait_for(lambda: float(rig.status["distance_m"]) > 1.0, "the robot to leave")
    call = ros2("service", "call", "/explorer/reset", "std_srvs/srv/Trigger")
    assert rig.wait_for_exit(call) == 0 and "success=True" in rig.log(call)
    rig.wait_for_state("home")
    launch.send_signal(signal.SIGINT)
    assert rig.wait_for_exit(launch) == 0 and rig.log(launch).count("finished cleanly") == 3


def test_explore_launch_ranks_arguments_over_the_file_over_the_preset(rig, ros2):
    robot = Robot(rig, namespace="/robot1")
    rig.watch_namespace("/robot1")
    file = rig.folder / "mine.yaml"
    file.write_text("/**/explorer:\n  ros__parameters: {max_speed: 0.25, patience: 20, robot_radius: 0.18}\n")
    arguments = ("robot:=turtlebot4", "namespace:=robot1", f"params_file:={file}", "patience:=30")
    ros2("launch", "explore_nav", "explore.launch.py", *arguments, f"save_folder:={rig.saves}")
    robot.wait_until_driving()
    values = rig.call(GetParameters, "explorer/get_parameters", names=["base_frame", "max_speed", "patience"])
    assert [value.string_value or value.double_value for value in values.values] == ["base_link", 0.25, 30.0]


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ("robot:=turtle", "robot must be one of"),
        ("max_speed:=fast", "max_speed must be a number"),
        ("params_file:=missing.yaml", "missing.yaml is not a file"),
        ("resume_from:=missing", "error: "),
    ],
)
def test_a_bad_argument_ends_the_launch(rig, ros2, argument, words):
    launch = ros2("launch", "explore_nav", "explore.launch.py", argument, f"save_folder:={rig.saves}")
    rig.wait_for_exit(launch)
    assert words in rig.log(launch)
