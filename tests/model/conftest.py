from pathlib import Path

import pytest

from benchmarks.examples import examples_of
from model.checkpoint import Checkpoint
from model.judge import Judge
from model.runtime import Runtime

EVERYDAY = Path(__file__).parents[2] / "benchmarks" / "everyday"


@pytest.fixture(scope="session")
def shipped():
    return Checkpoint.load()


@pytest.fixture(scope="session")
def fast(shipped):
    return Judge(shipped, "fast", Runtime("cpu", "fp32"))


@pytest.fixture(scope="session")
def accurate(shipped):
    return Judge(shipped, "accurate", Runtime("cpu", "fp32"))


@pytest.fixture(scope="session", params=["fast", "accurate"])
def judge(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def everyday():
    """Answers labelled with their grounding, with evidence as retrieval finds it."""
    return examples_of(EVERYDAY / "answers.jsonl", EVERYDAY / "catalog.jsonl")
