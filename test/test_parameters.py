"""Parameters are refused by name and never clamped, from code, flags and files alike."""

import argparse
import math

import pytest

from explore_nav.cli.options import add_parameter_options, parameters_from
from explore_nav.errors import InputError
from explore_nav.parameter_files import read_parameter_file
from explore_nav.parameters import DECLARATIONS, DEFAULTS, Parameters, item_type

FILE = """\
/**:
  ros__parameters:
    use_sim_time: true
    max_speed: 0.3
    patience: 20
/robot1:
  explorer:
    ros__parameters:
      max_speed: 0.4  # m/s
      return_home: false
      strategy: nearest
slam_toolbox:
  ros__parameters:
    resolution: 0.05
simulator:
  ros__parameters:
    start: [1, 2.5]
"""
VALUES = {"max_speed": 0.4, "patience": 20, "return_home": False, "strategy": "nearest", "start": (1, 2.5)}


def from_flags(*words):
    parser = argparse.ArgumentParser()
    add_parameter_options(parser)
    return parameters_from(parser.parse_args(words))


def write(tmp_path, content):
    path = tmp_path / "params.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_the_defaults_suit_an_unknown_small_robot():
    assert (Parameters().robot_radius, Parameters().max_speed) == (0.22, 0.2)


def test_every_number_is_taken_at_its_limits_and_refused_past_them():
    for name, declaration in DECLARATIONS.items():
        if item_type(name) in (int, float) and not isinstance(DEFAULTS[name], tuple):
            low, high = declaration.limits
            for value in (low, high):
                assert getattr(Parameters(**{name: value}), name) == value
            for value in (low - 1, high + 1, math.nan, math.inf, True, "1", None):
                with pytest.raises(InputError, match=name):
                    Parameters(**{name: value})


@pytest.mark.parametrize(
    "values",
    [
        {"strategy": "fastest"},
        {"lidar_beams": 100.5},
        {"return_home": 1},
        {"faults": "drift"},
        {"faults": ["drift", "gremlins"]},
        {"start": [1.0]},
        {"start": [1.0, math.nan]},
    ],
    ids=str,
)
def test_a_bad_value_is_refused_by_name(values):
    with pytest.raises(InputError, match=next(iter(values))):
        Parameters().updated(values)


def test_an_unknown_name_is_refused_with_the_likely_one():
    with pytest.raises(InputError, match=r"'max_sped'.*'max_speed'"):
        Parameters().updated({"max_sped": 0.3})


def test_flags_override_the_file_and_a_nodes_section_the_wildcard(tmp_path):
    flags = "--patience", "30", "--faults", "drift", "slip", "--seed", "7"
    expected = Parameters(**VALUES | {"patience": 30, "faults": ("drift", "slip"), "seed": 7})
    assert from_flags("--params-file", str(write(tmp_path, FILE)), *flags) == expected


@pytest.mark.parametrize("flags", [("--max-speed", "0,3"), ("--max-speed", "9"), ("--return-home", "maybe")])
def test_a_bad_flag_is_refused_by_name(flags):
    with pytest.raises(InputError, match=flags[0][2:].replace("-", "_")):
        from_flags(*flags)


@pytest.mark.parametrize(
    "content",
    [
        FILE.replace("\n", "\r\n"),
        FILE.encode("utf-8-sig"),
        FILE.encode("utf-16"),
        FILE.replace("0.4", "4e-1").replace("false", "False").replace("nearest", "'nearest'"),
        FILE + "    start_type_description_service: true\n    qos_overrides:\n      /clock: {depth: 1}\n",
    ],
    ids=["crlf", "bom", "utf-16", "other spellings", "ros2 param dump"],
)
def test_a_file_means_the_same_however_it_was_saved(tmp_path, content):
    assert read_parameter_file(write(tmp_path, content)) == VALUES | {"use_sim_time": True}


@pytest.mark.parametrize(
    ("node", "namespace", "speeds", "wanted"),
    [
        ("explorer", "/a", {"explorer": 0.3}, 0.3),
        ("explorer", "/a", {"/a/explorer": 0.4, "/explorer": 0.3, "/b/explorer": 0.5}, 0.4),
        ("explorer", "/", {"/*": 0.3, "/a/**": 0.4, "driver": 0.5}, 0.3),
        ("driver", "/a/b", {"/a/**": 0.4, "/**": 0.3}, 0.4),
        ("driver", "/a", {"/**/explorer": 0.4, "/a/**": 0.3}, 0.4),
        ("driver", "/a", {"/*/driver": 0.5, "/a/explorer": 0.4}, 0.5),
    ],
)
def test_a_node_takes_the_section_that_names_it_best(tmp_path, node, namespace, speeds, wanted):
    text = "".join(f"{name}:\n  ros__parameters: {{max_speed: {speed}}}\n" for name, speed in speeds.items())
    assert read_parameter_file(write(tmp_path, text), node, namespace) == {"max_speed": wanted}


def test_a_file_for_another_robot_is_refused(tmp_path):
    with pytest.raises(InputError, match="no section is for the namespace /b"):
        read_parameter_file(write(tmp_path, "/a/**:\n  ros__parameters: {max_speed: 0.3}"), "driver", "/b")


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("", "no ros__parameters"),
        ("max_speed: 0.3", "no ros__parameters"),
        (FILE.replace("patience", "patiense"), "did you mean 'patience'"),
        (FILE.replace("0.4", "0,4"), "max_speed must be a number"),
        (FILE.replace("0.4", "40"), "max_speed must be between"),
        (FILE.replace("0.4", ""), "max_speed must be a number"),
        (FILE.replace("0.3", "30"), "max_speed must be between"),
        (FILE.replace("[1, 2.5]", "[[1], 2.5]"), "start must be a number"),
        (FILE.replace("    patience", "\tpatience"), "not valid YAML"),
        (FILE + "    max_speed: 0.5\n", "max_speed is given as both"),
        (FILE + "    start: [3, 4]\n", "start is given as both"),
        (FILE + "driver:\n  ros_parameters:\n    robot_radius: 0.4\n", "driver.*ros__parameters"),
        (FILE + "driver:\n  ros__parameters:\n  robot_radius: 0.4\n", "driver.*ros__parameters"),
        (FILE + "driver:\n  ros__parameters:\n    robot_radius:0.4\n", "driver.*ros__parameters"),
        (f"# m/s²\n{FILE}".encode("cp1252"), "save it as UTF-8"),
        (FILE.replace("true", "maybe"), "use_sim_time must be true or false"),
        (FILE + "#" * 1_000_000, "too large"),
    ],
    ids=lambda value: value if len(value) < 30 else "file",
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, content, named):
    with pytest.raises(InputError, match=rf"params\.yaml.*{named}"):
        read_parameter_file(write(tmp_path, content))
