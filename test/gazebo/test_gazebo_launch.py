"""gazebo.launch.py, with the real launch, tf2_ros, ros_gz_bridge and slam_toolbox."""

import signal

import pytest

pytest.importorskip("launch_ros")

from ament_index_python.packages import get_packages_with_prefixes
from gazebo_referee import REAL_TIME_FACTOR, Referee
from test_ros_launch import ros2, setup_script  # noqa: F401

from explore_nav.parameters import Parameters
from explore_nav.sim.world import open_world

if missing := {"ros_gz_bridge", "slam_toolbox", "tf2_ros"} - set(get_packages_with_prefixes()):
    pytest.skip(f"not installed: {', '.join(sorted(missing))}", allow_module_level=True)


@pytest.fixture
def launch(rig, ros2):  # noqa: F811
    """Starts the launch file, with a temporary folder that the test can look into."""
    temporary = rig.folder / "temporary"
    temporary.mkdir()
    rig.environment["TMPDIR"] = str(temporary)

    def start(**arguments):
        defaults = {"headless": True, "real_time_factor": REAL_TIME_FACTOR, "save_folder": rig.saves}
        words = [f"{name}:={value}" for name, value in (defaults | arguments).items()]
        return ros2("launch", "explore_nav", "gazebo.launch.py", *words)

    return start


def explore(rig, launch, place, **arguments):
    referee = Referee(rig, *open_world(Parameters(**place)))
    process = launch(**place, **arguments)
    referee.wait_for_end("complete")
    referee.assert_explored_and_home()
    assert "process has died" not in rig.log(process)
    assert temporary_worlds(rig)
    process.send_signal(signal.SIGINT)
    assert rig.wait_for_exit(process) == 0
    assert not temporary_worlds(rig)


def temporary_worlds(rig):
    return list(rig.folder.glob("temporary/explore_nav_*"))


def test_our_world_with_slam_toolbox(rig, launch):
    explore(rig, launch, {})


@pytest.mark.parametrize(
    ("building", "start", "slam"),
    [("perceptor_home", [9.025, 10.975, 1.0], True), ("webots_apartment", [1.925, 5.275], False)],
    ids=["slam_toolbox", "mapper"],
)
def test_a_converted_building_in_a_namespace(rig, launch, shared, building, start, slam):
    rig.watch_namespace("/robot1")
    place = {"world": str(shared / "worlds" / "standard" / f"{building}.yaml"), "start": start}
    explore(rig, launch, place, namespace="robot1", slam=slam)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"world": "missing.yaml"}, "missing.yaml"),
        ({"start": [-5, 0]}, "not on a free cell"),
        ({"real_time_factor": "fast"}, "real_time_factor must be a number"),
        ({"max_speed": 9}, "max_speed must be between"),
    ],
)
def test_bad_input_gives_one_error_and_starts_nothing(rig, launch, arguments, words):
    process = launch(**arguments)
    assert rig.wait_for_exit(process) != 0
    errors = [line for line in rig.log(process).splitlines() if "[ERROR]" in line]
    assert len(errors) == 1 and words in errors[0]
    assert "process started" not in rig.log(process) and not temporary_worlds(rig)
