from pathlib import Path

from setuptools import find_packages, setup

PACKAGE = "explore_nav"
NODES = ("explorer_node", "driver_node", "simulator_node", "mapper_node")
SHARED_FILES = [Path("package.xml"), *Path("launch").glob("*.launch.py"), *Path("config").rglob("*")]

setup(
    name=PACKAGE,
    version="0.1.0",
    description="Autonomous exploration for lidar robots: maps an unknown building and drives home.",
    maintainer="Explorenav maintainers",
    maintainer_email="maintainers@users.noreply.explorenav.example",
    license="Apache-2.0",
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={f"{PACKAGE}.planning": ["network.npz"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        *((str(Path("share", PACKAGE, file.parent)), [str(file)]) for file in SHARED_FILES if file.is_file()),
    ],
    python_requires=">=3.10",
    install_requires=["matplotlib>=3.5", "numpy>=1.21", "pillow>=9.0", "pyyaml>=5.3", "scipy>=1.8", "tqdm"],
    extras_require={
        "test": ["pytest"],  # colcon picks its test runner by this
        "parallel": ["pytest-xdist"],
        "training": ["torch"],
        "lint": ["mypy", "ruff", "types-PyYAML", "types-tqdm"],
    },
    entry_points={
        "console_scripts": [
            f"{PACKAGE} = {PACKAGE}.cli.main:main",
            *(f"{node} = {PACKAGE}.ros.{node}:main" for node in NODES),
        ]
    },
)
