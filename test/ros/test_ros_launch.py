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
    entries = (
        "max_speed: 0.25, patience: 20, boundary: [-50, -50, 50.5, -50, 0, 90], keep_out: [30 0 31 0 31 1]"
    )
    file.write_text(f"explorer:\r\n  ros__parameters: {{{entries}}}\r\n", encoding="utf-8-sig")
    arguments = ("robot:=turtlebot4", "namespace:=robot1", f"params_file:={file}", "patience:=30")
    ros2("launch", "explore_nav", "explore.launch.py", *arguments, f"save_folder:={rig.saves}")
    robot.wait_until_driving()
    names = ["base_frame", "max_speed", "patience", "boundary", "keep_out"]
    frame, speed, patience, boundary, areas = rig.call(
        GetParameters, "explorer/get_parameters", names=names
    ).values
    assert (frame.string_value, speed.double_value, patience.double_value) == ("base_link", 0.25, 30.0)
    assert boundary.double_array_value[2] == 50.5 and areas.string_array_value == ["30 0 31 0 31 1"]
    assert rig.call(GetParameters, "driver/get_parameters", names=["max_speed"]).values[0] == speed


def test_a_file_can_choose_the_clock_and_the_output(rig, ros2):
    file = rig.folder / "mine.yaml"
    file.write_text("/**:\n  ros__parameters: {use_sim_time: true, output: goal, save_folder: ''}\n")
    launch = ros2("launch", "explore_nav", "explore.launch.py", f"params_file:={file}")
    rig.wait_for_words("/clock does not advance")
    assert "driver_node" not in rig.log(launch)


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ("robot:=turtle", "robot must be one of"),
        ("max_speed:=fast", "max_speed must be a number"),
        ("params_file:=missing.yaml", "missing.yaml is not a file"),
        ("slam:=true slam_params_file:=missing.yaml", "missing.yaml is not a file"),
        ("resume_from:=missing", "error: "),
    ],
)
def test_a_bad_argument_ends_the_launch(rig, ros2, argument, words):
    launch = ros2(
        "launch", "explore_nav", "explore.launch.py", *argument.split(), f"save_folder:={rig.saves}"
    )
    rig.wait_for_exit(launch)
    assert words in rig.log(launch)
