import csv
import json
import struct
import zlib

import numpy as np
import pytest
import yaml
from PIL import Image

from explore_nav.cli.main import main
from explore_nav.errors import InputError
from explore_nav.maps.files import load_map, save_map
from explore_nav.maps.grid import Grid
from explore_nav.maps.pose import Pose

SHADES = np.array([[0, 205, 254], [254, 254, 205]], np.uint8)
CELLS = [[0, 0, -1], [100, -1, 0]]
PGM = b"P5\n3 2\n255\n" + SHADES.tobytes()
ENTRIES = {
    "image": "m.pgm",
    "resolution": "0.05",
    "origin": "[1, -2, 0.5]",
    "negate": "0",
    "occupied_thresh": "0.65",
    "free_thresh": "0.196",
}


def write_map(folder, pgm=PGM, **changes):
    (folder / "m.pgm").write_bytes(pgm)
    lines = [f"{key}: {value}\n" for key, value in (ENTRIES | changes).items() if value is not None]
    (folder / "m.yaml").write_text("".join(lines))
    return folder / "m.yaml"


def assert_refused(path, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        load_map(path)
    assert str(path) in str(refusal.value) and "\n" not in str(refusal.value)


@pytest.mark.parametrize("name", ["map", "2024.10", "no", "a: b #c", "[1]", "étage 2", "*x"])
def test_saved_maps_reload_unchanged(tmp_path, name):
    grid = Grid(np.array(CELLS, np.int8), np.float32(0.05), Pose(np.float64(-1e-7), 2, 3.0))
    path = tmp_path / "new" / f"{name}.yaml"
    save_map(grid, path)
    loaded = load_map(path)
    assert (loaded.cells.tolist(), loaded.resolution, loaded.origin) == (CELLS, grid.resolution, grid.origin)
    entries = yaml.safe_load(path.read_bytes())
    assert entries["image"] == f"{name}.pgm"
    assert np.array_equal(Image.open(path.parent / entries["image"]), SHADES)
    assert entries["free_thresh"] < (255 - 205) / 255 < entries["occupied_thresh"]  # unknown in Nav2 too


def test_graded_cells_are_saved_split_at_half(tmp_path):
    save_map(Grid(np.array([[-1, 0, 49, 50, 100]], np.int8), 0.05), tmp_path / "m.yaml")
    assert load_map(tmp_path / "m.yaml").cells.tolist() == [[-1, 0, 0, 100, 100]]


def test_grey_stays_unknown_under_a_loose_threshold(tmp_path, caplog):
    assert load_map(write_map(tmp_path)).cells.tolist() == CELLS
    assert not caplog.records
    assert load_map(write_map(tmp_path, free_thresh=0.25)).cells.tolist() == CELLS
    assert len(caplog.records) == 1 and "205" in caplog.text


def test_grey_in_a_soft_edge_follows_the_thresholds(tmp_path, caplog):
    ramp = b"P5 64 1 255\n" + bytes(range(192, 256))
    assert not load_map(write_map(tmp_path, ramp, free_thresh=0.25)).cells.any()
    assert not caplog.records


@pytest.mark.parametrize(
    ("changes", "cells"),
    [
        ({"negate": "true"}, [0, -1, -1, 100]),
        ({"mode": "Scale", "free_thresh": 0, "occupied_thresh": 1}, [100, 80, 60, 0]),
        ({"mode": "raw", "negate": 1}, [0, 51, -1, -1]),
    ],
)
def test_modes(tmp_path, changes, cells):
    path = write_map(tmp_path, b"P2 4 1 255 0 51 102 255", **changes)
    assert load_map(path).cells.tolist() == [cells]


@pytest.mark.parametrize(
    "pgm",
    [
        b"P2\r\n# by GIMP\r\n3 2\r\n255\r\n0 205 254 # top\r\n254\r\n254 205",
        b"P5 3 2 65535\n" + (SHADES.astype(int) * 257).astype(">u2").tobytes(),
        b"P5 3 2 15\n" + bytes([0, 8, 15, 15, 15, 8]),
    ],
)
def test_kinds_of_pgm(tmp_path, pgm):
    assert load_map(write_map(tmp_path, pgm)).cells.tolist() == CELLS


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA", "16 bits"])
def test_kinds_of_png(tmp_path, mode):
    deep = Image.fromarray(SHADES.astype(np.uint16) * 257)
    (deep if mode == "16 bits" else Image.fromarray(SHADES).convert(mode)).save(tmp_path / "m.png")
    assert load_map(write_map(tmp_path, image="m.png")).cells.tolist() == CELLS


def test_transparent_pixels_are_unknown(tmp_path):
    Image.fromarray(SHADES).save(tmp_path / "m.png", transparency=254)
    assert load_map(write_map(tmp_path, image="m.png")).cells.tolist() == [[-1, -1, -1], [100, -1, -1]]


@pytest.mark.parametrize("image", ["/another/machine/m.pgm", r"C:\maps\m.pgm", "./m.pgm"])
def test_an_image_beside_the_yaml_is_found(tmp_path, image):
    assert load_map(write_map(tmp_path, image=image)).cells.tolist() == CELLS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_yaml_as_people_type_it(tmp_path, encoding):
    path = write_map(tmp_path, image="2024.10", resolution="5e-2", negate='"0"', note="[by, hand]")
    (tmp_path / "m.pgm").rename(tmp_path / "2024.10")
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    grid = load_map(path)
    assert (grid.cells.tolist(), grid.resolution, grid.origin) == (CELLS, 0.05, (1, -2, 0.5))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"resolution": None}, "missing resolution"),
        ({"resolution": "0,05"}, "line 2: resolution .* '0,05'"),
        ({"resolution": "-1"}, "resolution must be a positive"),
        ({"resolution": "1\nresolution: 2"}, "line 3: resolution is given twice"),
        ({"origin": "[0, 0]"}, r"origin must be \[x, y, yaw\]"),
        ({"origin": "[0, .nan, 0]"}, "origin must be a number"),
        ({"origin": "[0, 0"}, "not valid YAML"),
        ({"origin": "[" * 600}, "nested too deeply"),
        ({"negate": "maybe"}, "negate must be one of"),
        ({"mode": "binary"}, "mode must be one of"),
        ({"free_thresh": "0.9"}, "free_thresh"),
        ({"occupied_thresh": "65"}, "occupied_thresh"),
        ({"image": "gone.pgm"}, "gone.pgm' does not exist"),
        ({"image": ""}, "image must be"),
        ({"note": "x" * 70_000}, "at most 65,536 bytes"),
        ({"pgm": b""}, "not an image"),
        ({"pgm": PGM[:-2]}, "4 of 6 pixels"),
        ({"pgm": b"P5 0 0 255\n"}, "0 x 0"),
        ({"pgm": b"P2 2 1 255 0 x"}, "whole numbers"),
        ({"pgm": b"P2 2 1 255 0 300"}, "pixel of 300"),
        ({"pgm": b"P5 100000 100000 255\n"}, "limit"),
    ],
)
def test_broken_maps_are_refused_by_cause(tmp_path, changes, cause):
    assert_refused(write_map(tmp_path, **changes), cause)


@pytest.mark.parametrize(("side", "cause"), [(500, "cannot be read"), (10_000, "limit"), (90_000, "limit")])
def test_a_png_is_judged_by_its_header(tmp_path, side, cause):
    Image.fromarray(SHADES).save(tmp_path / "m.png")
    png = (tmp_path / "m.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    (tmp_path / "m.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:45])
    assert_refused(write_map(tmp_path, image="m.png"), cause)


def test_other_things_than_a_yaml_file_are_refused(tmp_path):
    write_map(tmp_path).write_text("")
    assert_refused(tmp_path / "m.yaml", "expected a map's YAML")
    assert_refused(tmp_path / "m.pgm", "name the map's YAML")
    assert_refused(tmp_path, "not a file")
    assert_refused(tmp_path / "gone.yaml", "no such file")


def test_map_info_prints_counts_or_one_error(tmp_path, capsys):
    assert main(["map-info", str(write_map(tmp_path))]) == 0
    assert "3 x 2 cells of 0.05 m" in capsys.readouterr().out
    assert main(["map-info", str(write_map(tmp_path, negate=None)), "--json"]) == 2
    output = capsys.readouterr()
    assert not output.out and output.err.count("\n") == 1


def test_counts_equal_nav2s_on_real_files(shared, capsys):
    folder = shared / "map-files"
    for row in csv.DictReader((folder / "index.csv").read_text().splitlines()):
        path = folder / row["yaml"]
        expected = {kind: int(row[kind]) for kind in ("free", "occupied", "unknown", "intermediate")}
        expected |= {"width": int(row["width_px"]), "height": int(row["height_px"])}
        if "205 loads as FREE" in row["unusual"]:
            grey = np.count_nonzero(np.asarray(Image.open(path.with_suffix(".pgm"))) == 205)
            expected |= {"free": expected["free"] - grey, "unknown": grey}
        assert main(["map-info", str(path), "--json"]) == 0
        printed = json.loads(capsys.readouterr().out)
        assert {key: printed[key] for key in expected} == expected, row["name"]
