"""CI runs no benchmark, so this is what notices when the code moves under one."""

import ast
import pkgutil
from importlib import import_module

from tests.support import CHECKOUT

OUR_PACKAGES = ("voicelab", "rerank", "calls", "reviews", "tests", "benchmarks")


def names_imported_by(script):
    """Those imported inside functions too, which merely starting the script would not reach."""
    for node in ast.walk(ast.parse(script.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] in OUR_PACKAGES:
            yield from ((node.module, alias.name) for alias in node.names if alias.name != "*")


def exists(module, name):
    try:
        return hasattr(import_module(module), name) or bool(pkgutil.resolve_name(f"{module}.{name}"))
    except (ImportError, AttributeError):
        return False


def test_all_that_a_benchmark_imports_from_the_project_exists():
    scripts = (CHECKOUT / "benchmarks").rglob("*.py")
    imported = [(script.name, *name) for script in scripts for name in names_imported_by(script)]

    assert imported
    assert [(script, module, name) for script, module, name in imported if not exists(module, name)] == []
