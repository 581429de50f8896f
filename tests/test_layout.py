"""The shape of the package: which folder may import which, and what a wheel holds."""

import ast
import tomllib
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
# A folder imports only those before it.
LAYERS = [
    "conf",
    "runtime",
    "data",
    "analysis",
    "tasks",
    "rewards",
    "export",
    "eval",
    "documents",
    "detector",
    "tracer",
    "reader",
    "vlm",
    "workflow",
    "labeling",
    "training",
    "slurm",
    "figures",
    "cli",
]
SOURCES = [path.relative_to(ROOT) for folder in LAYERS for path in (ROOT / folder).rglob("*.py")]
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]


def package_of(source):
    return ".".join(["diagramnet", *source.parent.parts])


def folders_imported_by(source):
    """Also those imported inside functions."""
    names = []
    for node in ast.walk(ast.parse((ROOT / source).read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package_of(source))
            names += [f"{module}.{alias.name}" for alias in node.names]
    return {name.split(".")[1] for name in names if name.startswith("diagramnet.")}


def test_folders_import_in_one_direction():
    imports = [(source, folder) for source in SOURCES for folder in folders_imported_by(source)]
    assert (Path("eval/score.py"), "data") in imports
    assert not [
        f"{source} imports {folder}"
        for source, folder in imports
        if LAYERS.index(folder) > LAYERS.index(source.parts[0])
    ]


def test_every_code_folder_has_its_place():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == set(LAYERS)


def test_every_package_is_listed():
    assert set(SETUPTOOLS["packages"]) == {package_of(source) for source in SOURCES}


def test_every_other_file_of_a_package_is_shipped():
    patterns = ["**/*.py", "**/*.pyc", "**/.*", *SETUPTOOLS["package-data"]["*"]]
    for folder in (ROOT / name for name in LAYERS):
        covered = {path for pattern in patterns for path in folder.glob(pattern)}
        assert not {path for path in folder.rglob("*") if path.is_file()} - covered
