"""`explore_nav map-info`: how a map file is read."""

import argparse
import json
from pathlib import Path

import numpy as np

from explore_nav.maps.files import load_map
from explore_nav.maps.grid import FREE, OCCUPIED, UNKNOWN


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("map", type=Path, metavar="MAP.yaml", help="a map in map_server's format")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> int:
    grid = load_map(arguments.map)
    height, width = grid.cells.shape
    kinds = {"free": FREE, "occupied": OCCUPIED, "unknown": UNKNOWN}
    counts = {kind: int(np.count_nonzero(grid.cells == value)) for kind, value in kinds.items()}
    counts["intermediate"] = grid.cells.size - sum(counts.values())
    if arguments.json:
        layout = {"width": width, "height": height, "resolution": grid.resolution, "origin": grid.origin}
        print(json.dumps(layout | counts))
        return 0
    side = grid.resolution
    print(f"{'size':<13}{width} x {height} cells of {side:g} m ({width * side:.2f} x {height * side:.2f} m)")
    print(f"{'origin':<13}x {grid.origin.x:g} m, y {grid.origin.y:g} m, yaw {grid.origin.yaw:g} rad")
    for kind, count in counts.items():
        print(f"{kind:<13}{count:,} cells ({count * side * side:,.1f} m2)")
    return 0
