"""Load and save maps in map_server's format: a YAML file that names an image."""

import logging
import math
import os
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np
import yaml

from explore_nav.errors import InputError
from explore_nav.maps.grid import FREE, OCCUPIED, UNKNOWN, Grid
from explore_nav.maps.images import WHITE, read_image
from explore_nav.maps.pose import Pose

FREE_SHADE, UNKNOWN_SHADE, OCCUPIED_SHADE = 254, 205, 0  # what every map saver writes
MAX_YAML_BYTES = 65_536
_REQUIRED_KEYS = ("image", "resolution", "origin", "negate", "occupied_thresh", "free_thresh")
_MODES = ("trinary", "scale", "raw")
_TRUE_WORDS, _FALSE_WORDS = ("1", "true", "yes", "on"), ("0", "false", "no", "off")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Description:
    """What the YAML file says."""

    image: str
    resolution: float
    origin: Pose
    negate: bool
    occupied_thresh: float
    free_thresh: float
    mode: str


def load_map(path: str | Path) -> Grid:
    """Read a map as Nav2 does, except that a saver's grey for unknown never becomes free space.

    Raises InputError, in one line that names the file and the cause.
    """
    path = Path(path)
    try:
        description = _describe(_read_entries(path))
        shades, see_through = read_image(_find_image(description.image, path.parent))
        values = _value_of_each_shade(description)
        if description.mode != "raw" and values[UNKNOWN_SHADE] == FREE and _marks_unknown_in_grey(shades):
            values[UNKNOWN_SHADE] = UNKNOWN
            logger.warning(
                "%s: grey 205 is kept unknown; Nav2 reads it as free with free_thresh %g (use 0.196)",
                path,
                description.free_thresh,
            )
        cells = values[shades]
        if see_through is not None and description.mode != "raw":
            cells[see_through] = UNKNOWN
        return Grid(np.ascontiguousarray(cells[::-1]), description.resolution, description.origin)
    except (InputError, OSError) as error:
        raise InputError(f"{path}: {error}") from None


def save_map(grid: Grid, yaml_path: str | Path, occupied_from: int = 50) -> None:
    """Write `yaml_path` and a PGM beside it. Graded cells are split at `occupied_from`."""
    yaml_path = Path(yaml_path)
    image_path = yaml_path.with_suffix(".pgm")
    if image_path == yaml_path:
        raise InputError(f"{yaml_path}: name the map's YAML file, not its image")
    if grid.cells.size == 0:
        raise InputError(f"{yaml_path}: the map has no cells to save")
    shades = np.full(grid.cells.shape, UNKNOWN_SHADE, np.uint8)
    shades[grid.cells >= FREE] = FREE_SHADE
    shades[grid.cells >= occupied_from] = OCCUPIED_SHADE
    entries = {
        "image": image_path.name,
        "mode": "trinary",
        "resolution": float(grid.resolution),
        "origin": [float(part) for part in grid.origin],
        "negate": 0,
        "occupied_thresh": 0.65,
        "free_thresh": 0.196,  # just below grey 205's occupancy of 0.19608
    }
    height, width = grid.cells.shape
    yaml_path.parent.mkdir(parents=True, exist_ok=True)
    _write_whole(image_path, b"P5\n%d %d\n%d\n" % (width, height, WHITE) + shades[::-1].tobytes())
    _write_whole(
        yaml_path,
        yaml.safe_dump(
            entries, sort_keys=False, default_flow_style=None, allow_unicode=True, encoding="utf-8"
        ),
    )


def _write_whole(path: Path, content: bytes) -> None:
    """An interrupted save must not leave half a file in place of the last good one."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(content)
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _read_entries(path: Path) -> dict[str, yaml.Node]:
    """Values stay untyped nodes, so that an image named `2024.10` is text and `5e-2` can be a number."""
    if not path.is_file():
        raise InputError("this is not a file; name the map's YAML file" if path.exists() else "no such file")
    if path.stat().st_size > MAX_YAML_BYTES:
        raise InputError(f"a map's YAML file has at most {MAX_YAML_BYTES:,} bytes; is this its image?")
    try:
        root = yaml.compose(path.read_bytes(), yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"line {line} is not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise InputError("this is not UTF-8 text; name the map's YAML file, saved as UTF-8") from None
    except RecursionError:
        raise InputError("the YAML is nested too deeply to be a map") from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"expected a map's YAML file, with the keys {', '.join(_REQUIRED_KEYS)}")
    entries = {}
    for key_node, node in root.value:
        key = _text("a key", key_node)
        if key in entries:  # YAML readers disagree on which one wins
            raise InputError(f"line {key_node.start_mark.line + 1}: {key} is given twice; keep one")
        entries[key] = node
    return entries


def _describe(entries: dict[str, yaml.Node]) -> _Description:
    if missing := [key for key in _REQUIRED_KEYS if key not in entries]:
        raise InputError(f"missing {', '.join(missing)}")
    origin = entries["origin"]
    if not isinstance(origin, yaml.SequenceNode) or len(origin.value) != 3:
        raise _refusal("origin", origin, "[x, y, yaw]")
    description = _Description(
        image=_text("image", entries["image"]),
        resolution=_number("resolution", entries["resolution"]),
        origin=Pose(*(_number("origin", part) for part in origin.value)),
        negate=_choice("negate", entries["negate"], _FALSE_WORDS + _TRUE_WORDS) in _TRUE_WORDS,
        occupied_thresh=_number("occupied_thresh", entries["occupied_thresh"]),
        free_thresh=_number("free_thresh", entries["free_thresh"]),
        mode=_choice("mode", entries["mode"], _MODES) if "mode" in entries else "trinary",
    )
    if description.mode != "raw" and not 0 <= description.free_thresh <= description.occupied_thresh <= 1:
        raise InputError(
            "expected 0 <= free_thresh <= occupied_thresh <= 1, "
            f"not {description.free_thresh:g} and {description.occupied_thresh:g}"
        )
    return description


def _refusal(key: str, node: yaml.Node, wanted: str) -> InputError:
    found = f", not {node.value[:40]!r}" if isinstance(node, yaml.ScalarNode) else ""
    return InputError(f"line {node.start_mark.line + 1}: {key} must be {wanted}{found}")


def _text(key: str, node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode) or not node.value:
        raise _refusal(key, node, "a single value")
    return node.value


def _number(key: str, node: yaml.Node) -> float:
    try:
        number = float(_text(key, node))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise _refusal(key, node, "a number such as 0.05")
    return number


def _choice(key: str, node: yaml.Node, choices: tuple[str, ...]) -> str:
    word = _text(key, node).lower()
    if word not in choices:
        raise _refusal(key, node, f"one of {', '.join(choices)}")
    return word


def _find_image(name: str, folder: Path) -> Path:
    """Savers often write an absolute path, which breaks once the map is copied to another machine."""
    candidates = [folder / name]
    written = PureWindowsPath(name)  # understands both kinds of slash
    if written.root or name.startswith("~"):
        candidates.append(folder / written.name)
    for candidate in candidates:
        if candidate.is_file():
            return candidate
    raise InputError(f"its image {str(candidates[0])!r} does not exist")


def _value_of_each_shade(description: _Description) -> np.ndarray:
    """Cell values for shades 0 to 255, by the rules of Nav2's map_io.cpp from Jazzy on."""
    shades = np.arange(WHITE + 1)
    if description.mode == "raw":
        return np.where(shades <= OCCUPIED, shades, UNKNOWN).astype(np.int8)
    occupancy = (shades if description.negate else WHITE - shades) / WHITE
    values = np.full(len(shades), UNKNOWN, np.int8)
    if description.mode == "scale":
        band = (description.free_thresh, description.occupied_thresh)
        values[:] = np.rint(np.interp(occupancy, band, (FREE, OCCUPIED)))
    values[occupancy <= description.free_thresh] = FREE
    values[occupancy >= description.occupied_thresh] = OCCUPIED
    return values


def _marks_unknown_in_grey(shades: np.ndarray) -> bool:
    """Whether 205 stands out from the shades around it. In a drawing's soft edges it is just another grey."""
    nearby = shades[(shades >= UNKNOWN_SHADE - 5) & (shades <= UNKNOWN_SHADE + 5)]
    return int(np.count_nonzero(nearby == UNKNOWN_SHADE)) > len(nearby) / 4
