import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml

from explore_nav.errors import InputError
from explore_nav.maps.grid import FREE, OCCUPIED, UNKNOWN, Grid
from explore_nav.maps.pose import Pose
from explore_nav.sim.gazebo_world import ROBOT_RADIUS_M, wall_boxes, world_sdf, write_world
from explore_nav.sim.world import World

CONFIG = Path(__file__).resolve().parents[1] / "config"
ROBOT = (CONFIG / "gazebo/robot.sdf").read_text()
ROOM = Grid(np.pad(np.zeros((40, 60), np.int8), 5, constant_values=OCCUPIED), 0.05)
START = Pose(1.0, 1.5, -2.0)


def random_grid(rng):
    """Blocks with speckles on top, at any resolution and origin, with at least one free cell."""
    blocks = rng.choice([FREE, OCCUPIED, UNKNOWN], rng.integers(1, 9, 2))
    cells = np.kron(blocks, np.ones(rng.integers(1, 6, 2))).astype(np.int8)
    speckles = rng.random(cells.shape) < rng.choice([0, 0.05, 0.5])
    cells[speckles] = rng.choice([FREE, 40, OCCUPIED], speckles.sum())
    cells.flat[rng.integers(cells.size)] = FREE
    origin = Pose(*rng.uniform(-50, 50, 2), rng.uniform(-math.pi, math.pi))
    return Grid(cells, rng.uniform(0.02, 0.3), origin)


def numbers(element, path):
    return np.array(element.findtext(path).split(), float)


def pose_of(element):
    x, y, _, roll, pitch, yaw = numbers(element, "pose")
    assert roll == pitch == 0
    return Pose(x, y, yaw)


def model(sdf, name):
    return ElementTree.fromstring(sdf).find(f"world/model[@name='{name}']")


def inside_walls(sdf, kind, points):
    walls = model(sdf, "walls")
    inside = np.zeros(points.shape[:-1], bool)
    for part in walls.iter(kind):
        local = pose_of(walls).compose(pose_of(part)).to_local(points)
        inside |= (abs(local) <= numbers(part, "geometry/box/size")[:2] / 2).all(axis=-1)
    return inside


@pytest.mark.parametrize("kind", ["collision", "visual"])
@pytest.mark.parametrize("seed", range(30))
def test_walls_enclose_exactly_the_free_cells(seed, kind):
    grid = random_grid(np.random.default_rng(seed))
    free = np.pad(grid.cells == FREE, 1)
    near_free = np.lib.stride_tricks.sliding_window_view(np.pad(free, 1), (3, 3)).any(axis=(2, 3))
    cells = np.stack(np.indices(free.shape), axis=-1) - 1
    sdf = world_sdf(grid, Pose(*grid.centre_of(cells[free][0])), ROBOT)

    for corner in [(-0.48, -0.48), (-0.48, 0.48), (0.48, -0.48), (0.48, 0.48)]:
        inside = inside_walls(sdf, kind, grid.centre_of(cells + corner))
        assert not inside[free].any()
        assert inside[near_free & ~free].all()


@pytest.mark.parametrize("seed", range(10))
def test_meshes_hold_the_same_boxes_and_face_outwards(seed, tmp_path):
    grid = random_grid(np.random.default_rng(seed))
    start = Pose(*grid.centre_of(np.argwhere(grid.cells == FREE)[0]))
    walls = model(world_sdf(grid, start, ROBOT, mesh_folder=tmp_path / "R&D"), "walls")
    assert pose_of(walls) == pytest.approx(grid.origin, abs=1e-4)

    boxes = []
    for part in walls.iter("collision"):
        lines = [line.split() for line in Path(part.findtext(".//uri")).read_text().splitlines()]
        corners = np.array([line[1:] for line in lines if line[0] == "v"], float)
        normals = np.array([line[1:] for line in lines if line[0] == "vn"], float)
        faces = np.array([[pair.split("//") for pair in line[1:]] for line in lines if line[0] == "f"], int)
        for box_faces in faces.reshape(-1, 5, 4, 2) - 1:
            quads, outwards = corners[box_faces[..., 0]], normals[box_faces[:, 0, 1]]
            low, high = quads.min(axis=(0, 1)), quads.max(axis=(0, 1))
            winding = np.cross(quads[:, 1] - quads[:, 0], quads[:, 2] - quads[:, 1])
            assert (np.sign(winding) == outwards).all()
            assert (((quads[:, 0] - (low + high) / 2) * outwards).sum(axis=1) > 0).all()
            boxes.append(tuple(np.rint(np.r_[low[1::-1], (high - low)[1::-1]] / grid.resolution)))
    assert sorted(boxes) == sorted(wall_boxes(grid.cells != FREE))


def test_straight_walls_and_a_table_take_one_box_each():
    solid = ROOM.cells != FREE
    assert len(wall_boxes(solid)) == 4
    solid[15:25, 20:40] = True
    assert len(wall_boxes(solid)) == 5


def test_a_grid_without_walls_is_fenced_in():
    assert len(wall_boxes(np.zeros((30, 20), bool))) == 4


def test_a_grid_without_free_cells_needs_no_boxes():
    assert wall_boxes(np.ones((30, 20), bool)) == []


@pytest.mark.parametrize(
    "robot", [ROBOT, '<sdf><model name="robot"><pose degrees="true">9 9 0 0 0 90</pose></model></sdf>']
)
def test_the_robot_stands_at_the_start(robot):
    placed = model(world_sdf(ROOM, START, robot), "robot")
    assert [pose.attrib for pose in placed.findall("pose")] == [{}]
    assert pose_of(placed) == pytest.approx(START)


def test_the_world_downloads_nothing():
    world = ElementTree.fromstring(world_sdf(ROOM, START, ROBOT))
    assert not {"include", "uri"} & {element.tag for element in world.iter()}


@pytest.mark.parametrize("factor", [0, 0.5, 4])
def test_the_real_time_factor_can_be_chosen(factor):
    world = ElementTree.fromstring(world_sdf(ROOM, START, ROBOT, real_time_factor=factor))
    assert numbers(world, "world/physics/real_time_factor") == factor


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"start": Pose(0.1, 0.1)}, "not on a free cell"),
        ({"start": Pose(-1.0, 1.0)}, "not on a free cell"),
        ({"start": Pose(1.0, 1.0, math.nan)}, "finite"),
        ({"robot_sdf": "<sdf>"}, "not valid XML"),
        ({"robot_sdf": "<sdf/>"}, "no <model>"),
        ({"real_time_factor": -1}, "real-time factor"),
        ({"real_time_factor": math.inf}, "real-time factor"),
    ],
)
def test_bad_input_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        world_sdf(**{"world": ROOM, "start": START, "robot_sdf": ROBOT, **changes})


def test_the_odometry_assumes_the_wheels_that_the_robot_has():
    robot = ElementTree.fromstring(ROBOT).find("model")
    drive = robot.find("plugin[@name='gz::sim::systems::DiffDrive']")
    radius, track = float(drive.findtext("wheel_radius")), float(drive.findtext("wheel_separation"))
    for side, y in [("left", track / 2), ("right", -track / 2)]:
        wheel = robot.find(f"link[@name='{side}_wheel']")
        assert numbers(wheel, "pose")[:3] == pytest.approx([0, y, radius])
        assert numbers(wheel, "collision/geometry/sphere/radius") == radius


def test_the_beams_circle_the_robot_and_miss_the_edges_of_the_rendered_cube():
    scan = ElementTree.fromstring(ROBOT).find(".//lidar/scan/horizontal")
    first, last = (math.degrees(float(scan.findtext(end))) for end in ("min_angle", "max_angle"))
    beams = np.linspace(first, last, int(scan.findtext("samples")))
    assert np.diff(beams, append=first + 360) == pytest.approx(1)
    assert abs(beams % 90 - 45).min() > 0.4


def test_the_robot_the_bridge_and_slam_agree_on_names():
    robot = ElementTree.fromstring(ROBOT)
    offered = {"/clock"} | {f"/{element.text}" for element in robot.iter() if element.tag.endswith("topic")}
    bridges = yaml.safe_load((CONFIG / "gazebo/bridge.yaml").read_text())
    slam = yaml.safe_load((CONFIG / "slam_toolbox.yaml").read_text())["/**"]["ros__parameters"]

    assert {bridge["gz_topic_name"] for bridge in bridges} <= offered
    assert {bridge["ros_topic_name"]: bridge["direction"] for bridge in bridges} == {
        **dict.fromkeys(["/clock", slam["scan_topic"], "odom", "tf"], "GZ_TO_ROS"),
        "cmd_vel": "ROS_TO_GZ",
    }
    assert slam["odom_frame"] == robot.findtext(".//frame_id")
    assert slam["base_frame"] == robot.findtext(".//child_frame_id")


def test_the_preset_and_the_start_check_fit_the_model():
    body = ElementTree.fromstring(ROBOT).findtext(".//collision[@name='body']//radius")
    preset = yaml.safe_load((CONFIG / "robots/gazebo.yaml").read_text())["/**"]["ros__parameters"]
    assert float(body) == preset["robot_radius"] == ROBOT_RADIUS_M


def test_a_graded_map_has_the_walls_that_the_simulator_gives_it(tmp_path):
    graded = Grid(np.where(ROOM.cells == FREE, 10, 60).astype(np.int8), ROOM.resolution)
    written = []
    for grid in (ROOM, graded):
        write_world(tmp_path, World(grid), START, ROBOT, 1.0)
        written.append({file: file.read_text() for file in tmp_path.iterdir()})
    assert written[0] == written[1]


def test_a_start_where_the_robot_would_overlap_a_wall_is_refused(tmp_path):
    with pytest.raises(InputError, match="too near a wall"):
        write_world(tmp_path, World(ROOM), Pose(0.4, 1.0), ROBOT, 1.0)
