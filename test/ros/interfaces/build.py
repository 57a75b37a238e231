"""Generate the action and install it beside the ROS wheels, in the environment that runs this."""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np

PREFIX = Path(sys.prefix)


def point_wheels_at_this_python():
    """Their CMake files name the include folders of the machine that built them."""
    folders = f'"{sysconfig.get_path("include")};{np.get_include()}"'
    for file in PREFIX.glob("share/*/cmake/*_generator_py*.cmake"):
        file.write_text(re.sub(r'"/opt/python/[^"]*"', folders, file.read_text()))


def cmake(*arguments):
    environment = os.environ | {
        "AMENT_PREFIX_PATH": str(PREFIX),
        "CMAKE_PREFIX_PATH": str(PREFIX),
        "PATH": f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}",
    }
    done = subprocess.run(["cmake", *arguments], env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout[-2000:] + done.stderr)


if __name__ == "__main__":
    if sys.prefix == sys.base_prefix:
        sys.exit("Run this through `make test-ros`: it changes the environment that it runs in.")
    point_wheels_at_this_python()
    with tempfile.TemporaryDirectory() as folder:
        options = (f"-DCMAKE_INSTALL_PREFIX={PREFIX}", f"-DPython3_EXECUTABLE={sys.executable}")
        cmake("-S", str(Path(__file__).parent), "-B", folder, "-DBUILD_TESTING=OFF", *options)
        cmake("--build", folder, "--parallel", "2", "--target", "install")
