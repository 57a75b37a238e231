"""Each package imports only the layers below it, and only `ros` imports ROS."""

import ast
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
COMMON = {"errors", "parameters"}
CORE = COMMON | {"allgoals", "reach", "maps", "planning", "driving"}
MAY_IMPORT = {
    "__init__": set(),
    "errors": set(),
    "parameters": COMMON,
    "parameter_files": COMMON,
    "allgoals": set(),
    "reach": set(),
    "maps": COMMON,
    "planning": COMMON | {"allgoals", "reach", "maps"},
    "driving": COMMON | {"maps"},
    "sim": CORE,
    "ros": CORE | {"sim", "parameter_files"},
    "cli": CORE | {"sim", "parameter_files"},
    "__main__": {"cli"},
}
LIBRARIES = {"matplotlib", "numpy", "PIL", "scipy", "tqdm", "yaml"} | sys.stdlib_module_names


def imported_names(source, package):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def forbidden_imports(path, source):
    """`path` is relative to the repository."""
    layer = path.with_suffix("").parts[1]

    def is_allowed(name):
        top, part, *_ = [*name.split("."), "__init__"]
        if top == "explore_nav":
            return part == layer or part in MAY_IMPORT[layer]
        return top in LIBRARIES or layer == "ros"

    return [name for name in imported_names(source, ".".join(path.parent.parts)) if not is_allowed(name)]


def test_every_module_keeps_to_its_layer():
    paths = [path.relative_to(ROOT) for path in (ROOT / "explore_nav").rglob("*.py")]
    assert {path.with_suffix("").parts[1] for path in paths} <= set(MAY_IMPORT), "add the new layer above"
    found = {str(path): forbidden_imports(path, (ROOT / path).read_bytes()) for path in paths}
    assert found and not {path: names for path, names in found.items() if names}


@pytest.mark.parametrize(
    ("layer", "source"),
    [
        ("allgoals", "from explore_nav.errors import InputError"),
        ("maps", "from explore_nav import sim"),
        ("driving", "from ..planning import mission"),
        ("cli", "def run():\n    import explore_nav.ros.driver_node"),
        ("sim", "from nav_msgs.msg import Path"),
        ("planning", "import numba"),
    ],
)
def test_the_check_notices_a_breach(layer, source):
    assert len(forbidden_imports(Path("explore_nav", layer, "module.py"), source)) == 1
