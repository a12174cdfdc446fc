"""The real model, servers and processes together."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from deploy.local.demo import EXAMPLES
from deploy.local.sandbox import open_sandbox
from model.runtime import TOLERANCE
from tests.stream.support import PATIENCE

ANSWERS, CATALOG = EXAMPLES / "answers.jsonl", EXAMPLES / "catalog.jsonl"


def test_the_procfile_runs_both_workers_and_they_agree_with_amif_score(
    kafka_servers, elasticsearch_url, redis_url
):
    servers = {"kafka_servers": kafka_servers, "elasticsearch_url": elasticsearch_url}
    with open_sandbox(**servers, redis_url=redis_url, profile="fast", precision="fp32") as sandbox:
        del sandbox.variables["metrics_port"]  # As by default, each finds a port of its own.
        sandbox.amif("init")
        sandbox.amif("index", CATALOG)
        programs, log_file = Path(sys.executable).parent, sandbox.folder / "honcho.log"
        environment = sandbox.environment
        environment["PATH"] = f"{programs}:{environment['PATH']}"
        command = [programs / "honcho", "--env", "/dev/null", "start"]
        with (
            log_file.open("w") as log,
            subprocess.Popen(command, cwd=EXAMPLES.parent, env=environment, stdout=log) as honcho,
        ):
            try:
                sandbox.amif("publish", ANSWERS)
                sandbox.amif("replay", ANSWERS)
                scored = sandbox.amif("score", ANSWERS, "--catalog", CATALOG).stdout
                sandbox.wait_until_done(5 * PATIENCE)
                sandbox.wait_until_done(5 * PATIENCE, replay=True)
            finally:
                honcho.terminate()
        verdicts, logs = list(sandbox.outputs()), log_file.read_text()

    from_file = {verdict["answer_id"]: verdict for verdict in map(json.loads, scored.splitlines())}
    assert {(verdict["answer_id"], verdict["source"]) for verdict in verdicts} == {
        (answer_id, source) for answer_id in from_file for source in ("live", "replay")
    }
    for verdict in verdicts:
        twin = from_file[verdict["answer_id"]]
        assert verdict["verdict_id"] == twin["verdict_id"]
        for head in ("probabilities", "grounding_probabilities"):
            assert verdict[head] == pytest.approx(twin[head], abs=TOLERANCE["fp32"])
        assert verdict["question"] not in logs
    assert logs.count('"event": "worker_stopping"') == 2
