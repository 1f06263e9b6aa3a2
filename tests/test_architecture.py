import ast
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PEERS = {"igraph", "leidenalg", "karateclub", "gensim", "benchmarks"}


def collect_imports(directory, depth=0):
    names = set()
    for path in (ROOT / directory).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names |= {f"{node.module}.{alias.name}" for alias in node.names}
    if depth:
        names = {name for name in names if name.startswith("graphnmf.")}
    return {name.split(".")[depth] for name in names}


@pytest.mark.parametrize(
    ("directory", "required", "forbidden"),
    [
        ("graphnmf", "numba", {"dashboard", "pages", "streamlit", "plotly"}),
        ("dashboard", "graphnmf", {"pages"}),
        ("pages", "dashboard", {"pages"}),
    ],
)
def test_top_level_imports_are_one_directional(directory, required, forbidden):
    imported = collect_imports(directory)
    assert required in imported
    assert not imported & (forbidden | PEERS)


# A subpackage may import only from earlier layers.
LAYERS = [
    ["network"],
    ["io"],
    ["fitting", "generators"],
    ["schema", "attributes"],
    ["preprocessing"],
    ["evaluation", "layout"],
    ["communities", "links", "metapaths"],
    ["experiment"],
    ["sweeps"],
    ["plot"],
    ["cli"],
]


@pytest.mark.parametrize("level", range(len(LAYERS)))
def test_subpackages_import_only_lower_layers(level):
    for directory in LAYERS[level]:
        forbidden = {other for layer in LAYERS[level:] for other in layer} - {directory}
        imported = collect_imports(f"graphnmf/{directory}", depth=1)
        assert imported
        assert not imported & forbidden


def iter_runtime_imports(node):
    """Yield the dotted names imported under `node`, except in `if TYPE_CHECKING` blocks."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    is_typing_only = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if is_typing_only else ast.iter_child_nodes(node):
        yield from iter_runtime_imports(child)


def test_modules_have_no_import_cycle():
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "graphnmf").rglob("*.py")
    }
    dependencies = {
        module: {
            name if name in paths else name.rpartition(".")[0]
            for name in iter_runtime_imports(ast.parse(path.read_text("utf-8")))
        }
        for module, path in paths.items()
    }
    assert "graphnmf.io.reader" in dependencies["graphnmf.io.convert"]
    TopologicalSorter(dependencies).prepare()  # Raises CycleError, which lists the modules.


def test_package_import_loads_no_slow_library():
    script = "import sys, graphnmf; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert not {"streamlit", "sklearn", "networkx", "matplotlib"} & set(loaded)


@pytest.mark.parametrize("file", ["requirements.txt", "requirements-dev.txt"])
@pytest.mark.parametrize("python", ["3.11.0", "3.13.0"])
@pytest.mark.parametrize("system", ["linux", "darwin"])
def test_pinned_versions_satisfy_pyproject(file, python, system):
    def select_applicable(lines):
        target = {
            "python_full_version": python,
            "sys_platform": system,
            "platform_machine": "x86_64",
        }
        return [r for r in map(Requirement, lines) if not r.marker or r.marker.evaluate(target)]

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    lines = (ROOT / file).read_text("utf-8").splitlines()
    pins = select_applicable(line for line in lines if not line.startswith("#"))
    for dependency in select_applicable(project["dependencies"]):
        versions = [
            next(iter(pin.specifier)).version
            for pin in pins
            if canonicalize_name(pin.name) == canonicalize_name(dependency.name)
        ]
        assert versions, dependency
        assert all(pinned in dependency.specifier for pinned in versions), dependency
