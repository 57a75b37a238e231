"""A grid as a Gazebo world: walls made of boxes, and a robot. Needs neither ROS nor Gazebo."""

import math
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import numpy as np
from scipy import ndimage

from explore_nav.errors import InputError
from explore_nav.maps.grid import FREE, OCCUPIED, Grid
from explore_nav.maps.pose import Pose
from explore_nav.sim.world import World

ROBOT_RADIUS_M = 0.175  # as in config/gazebo/robot.sdf
WALL_HEIGHT_M = 0.8
# Gazebo publishes its clock at every step, and each message wakes every node that is on simulated time.
PHYSICS_STEP_S = 0.01
FLOOR_MARGIN_M = 1.0
# Gazebo pays for every shape at every step, but for a mesh's triangles only when the mesh is in range.
MESH_TILE_M = 4.0
# The four sides and the top of a box, as counter-clockwise corner numbers, by outward normal.
BOX_FACES = {
    "0 -1 0": (1, 2, 6, 5),
    "1 0 0": (2, 3, 7, 6),
    "0 1 0": (3, 4, 8, 7),
    "-1 0 0": (4, 1, 5, 8),
    "0 0 1": (5, 6, 7, 8),
}


class Box(NamedTuple):
    """A rectangle of cells. It may reach one cell past the grid on any side."""

    row: int
    column: int
    rows: int
    columns: int


def write_world(folder: Path, world: World, start: Pose, robot_sdf: str, real_time_factor: float) -> Path:
    """Write the world that the built-in simulator would use. Gazebo needs `folder` for as long as it runs.

    Raises InputError for a start, robot or factor that cannot be used.
    """
    grid = replace(world.grid, cells=np.where(world.solid, np.int8(OCCUPIED), np.int8(FREE)))
    _check_start(grid, start)
    if world.clearance(start.position, ROBOT_RADIUS_M) < ROBOT_RADIUS_M:
        raise InputError(f"the start ({start.x:g}, {start.y:g}) is too near a wall for the robot to fit")
    file = folder / "world.sdf"
    file.write_text(world_sdf(grid, start, robot_sdf, real_time_factor=real_time_factor, mesh_folder=folder))
    return file


def server_command(world_file: Path, *, has_display: bool) -> list[str]:
    """Runs the simulation, with no window. Without a display the lidar is rendered through EGL."""
    return ["gz", "sim", "-s", "-r", *([] if has_display else ["--headless-rendering"]), str(world_file)]


def world_sdf(
    world: Grid,
    start: Pose,
    robot_sdf: str,
    *,
    real_time_factor: float = 1.0,
    mesh_folder: Path | None = None,
) -> str:
    """An SDF world, in the grid's frame, with the model of `robot_sdf` standing at `start`.

    Whatever is not free is solid, and so is the outside of the grid. `real_time_factor` caps the
    simulation's speed; 0 lifts the cap. The text is self-contained, unless `mesh_folder` is given: then
    the same walls are written there as meshes, which simulate several times faster in a real building.

    Raises InputError for a start, robot or factor that cannot be used.
    """
    if not (math.isfinite(real_time_factor) and real_time_factor >= 0):
        raise InputError(
            f"the real-time factor must be a number from 0 (no limit) up, not {real_time_factor}"
        )
    _check_start(world, start)
    robot = _robot_at(robot_sdf, start)
    return f"""<?xml version="1.0"?>
<sdf version="1.8">
  <world name="building">
    <physics name="default" type="dart">
      <max_step_size>{PHYSICS_STEP_S}</max_step_size>
      <real_time_factor>{real_time_factor}</real_time_factor>
    </physics>
    <plugin filename="gz-sim-physics-system" name="gz::sim::systems::Physics"/>
    <plugin filename="gz-sim-user-commands-system" name="gz::sim::systems::UserCommands"/>
    <plugin filename="gz-sim-scene-broadcaster-system" name="gz::sim::systems::SceneBroadcaster"/>
    <plugin filename="gz-sim-contact-system" name="gz::sim::systems::Contact"/>
    <plugin filename="gz-sim-sensors-system" name="gz::sim::systems::Sensors">
      <render_engine>ogre2</render_engine>
    </plugin>
    <scene><ambient>0.7 0.7 0.7 1</ambient><shadows>false</shadows><grid>false</grid></scene>
    <light name="sun" type="directional">
      <diffuse>0.8 0.8 0.8 1</diffuse>
      <direction>-0.4 0.2 -0.9</direction>
    </light>
{_floor(world)}
{_walls(world, mesh_folder)}
    {robot}
  </world>
</sdf>
"""


def wall_boxes(solid: np.ndarray) -> list[Box]:
    """Few boxes that cover no free cell, and every solid cell that touches one, even by a corner.

    Nothing can see or reach the other solid cells, so boxes cover them only where that saves boxes.
    For the same reason boxes may overlap.
    """
    solid = np.pad(solid, 1, constant_values=True)
    bare = solid & ndimage.binary_dilation(~solid, np.ones((3, 3), bool))
    boxes = []
    for row, column in np.argwhere(bare).tolist():
        if not bare[row, column]:
            continue
        wide = _grow(solid, row, column)
        tall = _grow(solid.T, column, row)[::-1]
        rows, columns = max(wide, tall, key=lambda window: np.count_nonzero(bare[window]))
        covered = np.argwhere(bare[rows, columns])
        bare[rows, columns] = False
        first, size = covered.min(axis=0), np.ptp(covered, axis=0) + 1
        boxes.append(Box(rows.start + int(first[0]) - 1, columns.start + int(first[1]) - 1, *size.tolist()))
    return boxes


def _grow(solid: np.ndarray, row: int, column: int) -> tuple[slice, slice]:
    """The whole solid run along the row through a cell, extended over the following rows while it fits."""
    left = column + 1 - _run_length(solid[row, column::-1])
    right = column + _run_length(solid[row, column:])
    # The box's two sides bound its height cheaply, which spares reading the rest of a large map.
    limit = min(_run_length(solid[row:, left]), _run_length(solid[row:, right - 1]))
    height = _run_length(np.asarray(solid[row : row + limit, left:right].all(axis=1)))
    return slice(row, row + height), slice(left, right)


def _run_length(flags: np.ndarray) -> int:
    """How many of the first flags are set."""
    first_gap = int(flags.argmin())
    return len(flags) if flags[first_gap] else first_gap


def _check_start(world: Grid, start: Pose) -> None:
    if not all(math.isfinite(part) for part in start):
        raise InputError(f"the start pose must be finite, not {tuple(start)}")
    cell = world.cell_of(start.position)
    if not world.contains(cell) or world.cells[tuple(cell)] != FREE:
        raise InputError(f"the start ({start.x:g}, {start.y:g}) is not on a free cell of the world")


def _robot_at(robot_sdf: str, start: Pose) -> str:
    try:
        model = ElementTree.fromstring(robot_sdf).find("model")
    except ElementTree.ParseError as error:
        raise InputError(f"the robot's SDF is not valid XML: {error}") from error
    if model is None:
        raise InputError("the robot's SDF has no <model> inside its <sdf>")
    pose = model.find("pose")
    if pose is None:
        pose = ElementTree.SubElement(model, "pose")
    pose.clear()
    pose.text = _pose_text(start)
    return ElementTree.tostring(model, encoding="unicode").strip()


def _floor(world: Grid) -> str:
    length, width = (cells * world.resolution for cells in world.cells.shape[::-1])
    centre = world.origin.compose(Pose(length / 2, width / 2))
    size = f"{length + 2 * FLOOR_MARGIN_M:.4f} {width + 2 * FLOOR_MARGIN_M:.4f}"
    geometry = f"<geometry><plane><normal>0 0 1</normal><size>{size}</size></plane></geometry>"
    return _static_model("floor", centre, [_solid("floor", geometry, colour="0.85 0.85 0.82 1")])


def _walls(world: Grid, mesh_folder: Path | None) -> str:
    boxes = wall_boxes(world.cells != FREE)
    if mesh_folder is None:
        shapes = [_box_shape(box, world.resolution) for box in boxes]
    else:
        shapes = _mesh_shapes(boxes, world.resolution, mesh_folder)
    parts = [_solid(f"wall_{index}", shape, colour="0.35 0.42 0.52 1") for index, shape in enumerate(shapes)]
    return _static_model("walls", world.origin, parts)


def _box_shape(box: Box, resolution: float) -> str:
    y, x, width, length = (cells * resolution for cells in box)
    return (
        f"<pose>{_pose_text(Pose(x + length / 2, y + width / 2), z=WALL_HEIGHT_M / 2)}</pose>"
        f"<geometry><box><size>{length:.4f} {width:.4f} {WALL_HEIGHT_M}</size></box></geometry>"
    )


def _mesh_shapes(boxes: list[Box], resolution: float, folder: Path) -> list[str]:
    """Write one mesh for the boxes that start in each tile of the floor."""
    tiles = defaultdict(list)
    for box in boxes:
        tiles[box.row * resolution // MESH_TILE_M, box.column * resolution // MESH_TILE_M].append(box)
    folder.mkdir(parents=True, exist_ok=True)
    shapes = []
    for index, tile in enumerate(tiles.values()):
        path = folder.resolve() / f"wall_{index}.obj"
        path.write_text(_wavefront_obj(tile, resolution))
        shapes.append(f"<geometry><mesh><uri>{escape(str(path))}</uri></mesh></geometry>")
    return shapes


def _wavefront_obj(boxes: list[Box], resolution: float) -> str:
    lines = [f"vn {normal}" for normal in BOX_FACES]
    for index, box in enumerate(boxes):
        y, x, width, length = (cells * resolution for cells in box)
        outline = ((x, y), (x + length, y), (x + length, y + width), (x, y + width))
        lines += [f"v {x:.4f} {y:.4f} {z}" for z in (0, WALL_HEIGHT_M) for x, y in outline]
        for normal, corners in enumerate(BOX_FACES.values(), start=1):
            lines.append("f " + " ".join(f"{8 * index + corner}//{normal}" for corner in corners))
    return "\n".join(lines) + "\n"


def _solid(name: str, shape: str, colour: str) -> str:
    """The robot hits collisions, but the lidar sees only visuals, so each shape is both."""
    material = f"<material><ambient>{colour}</ambient><diffuse>{colour}</diffuse></material>"
    return (
        f'        <collision name="{name}">{shape}</collision>\n'
        f'        <visual name="{name}_visual">{shape}{material}</visual>\n'
    )


def _static_model(name: str, pose: Pose, parts: list[str]) -> str:
    return f"""    <model name="{name}">
      <static>true</static>
      <pose>{_pose_text(pose)}</pose>
      <link name="{name}">
{"".join(parts)}      </link>
    </model>"""


def _pose_text(pose: Pose, z: float = 0.0) -> str:
    return f"{pose.x:.4f} {pose.y:.4f} {z:g} 0 0 {pose.yaw:.7f}"
