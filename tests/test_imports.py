"""Who may import whom."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
CLIENTS = ["kafka", "aiokafka", "redis", "elasticsearch", "elastic_transport"]
NOT_SHIPPED = ["deploy", "benchmarks", "examples", "tests"]
TRAINING = ["model.training", "model.evaluation"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path}: a relative import would escape these rules"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def within(name, packages):
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


@pytest.fixture(scope="module")
def modules():
    return {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): set(imports(path))
        for package in ("model", "retrieval", "worker")
        for path in (ROOT / package).rglob("*.py")
    }


@pytest.mark.parametrize(
    ("importers", "forbidden", "exempt"),
    [
        (["model"], ["retrieval", "worker", *CLIENTS], []),
        (["retrieval"], ["model", "worker", "torch"], []),
        (["model", "retrieval", "worker"], NOT_SHIPPED, []),
        (["model", "retrieval", "worker"], ["faust", "mode"], ["worker.stream"]),
        (["model", "worker"], TRAINING, [*TRAINING, "worker.cli"]),
    ],
)
def test_import_rule(modules, importers, forbidden, exempt):
    checked = [name for name in modules if within(name, importers) and not within(name, exempt)]
    assert checked
    assert not [(m, name) for m in checked for name in modules[m] if within(name, forbidden)]
