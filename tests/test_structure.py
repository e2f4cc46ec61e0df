import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ORDER = [
    "geometry",
    "pages",
    "data",
    "line",
    "evaluation",
    "layers",
    "networks",
    "config",
    "engine",
    "studies",
    "cli",
]


@pytest.mark.parametrize("package", ORDER)
def test_a_package_imports_only_from_those_before_it(package):
    later = tuple(f"mmdefect.{name}" for name in ORDER[ORDER.index(package) + 1 :])
    imports = [
        (path.name, node.module)
        for path in (ROOT / "mmdefect" / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom)
    ]
    assert imports and [each for each in imports if each[1].startswith(later)] == []
