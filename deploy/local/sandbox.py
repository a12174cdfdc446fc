"""Topics, an index and real `amif` processes under a throwaway name: for the demo and the tests."""

import json
import os
import subprocess
import sys
import tempfile
import urllib.request
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from prometheus_client.parser import text_string_to_metric_families
from redis import Redis as RedisClient

from deploy.local.downloads import ServerError
from deploy.local.process import HOST, START_SECONDS, Server, eventually
from deploy.local.servers import Kafka, OpenSearch, Redis, borrowed
from worker.errors import UserError
from worker.kafka.connection import connect
from worker.kafka.offsets import GroupProgress, group_progress
from worker.kafka.reading import read_topic
from worker.kafka.topics import partitions_of, topic_names
from worker.settings import PREFIX, Settings

AMIF = (str(Path(sys.executable).with_name("amif")),)
LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class WorkerProcess(subprocess.Popen[bytes]):
    def __init__(self, command: Sequence[str], environment: dict[str, str], log_file: Path) -> None:
        self.log_file = log_file
        with log_file.open("w") as log:
            super().__init__(command, env=environment, stdout=log, stderr=log)

    def events(self, name: str) -> list[dict[str, Any]]:
        lines = self.log_file.read_text().splitlines()
        return [json.loads(line) for line in lines if f'"event": "{name}"' in line]

    def get(self, path: str) -> str:
        port = self.events("worker_starting")[0]["metrics_port"]
        with LOOPBACK.open(f"http://{HOST}:{port}{path}", timeout=60) as reply:
            return str(reply.read().decode())

    def metric(self, name: str) -> float:
        """Summed over its labels."""
        families = text_string_to_metric_families(self.get("/metrics"))
        return sum(s.value for family in families for s in family.samples if s.name == name)

    def wait_for(self, event: str = "partitions_assigned") -> None:
        eventually(lambda: self.poll() is not None or self.events(event), START_SECONDS)
        if not self.events(event):
            raise ServerError(f"the worker did not start:\n{self.log_file.read_text()}")


class Sandbox:
    def __init__(self, folder: Path, overrides: dict[str, str]) -> None:
        name = f"amif-{uuid.uuid4().hex[:8]}"
        self.folder = folder
        self.workers: list[WorkerProcess] = []
        self.variables = {
            "answers_topic": f"{name}.answers",
            "replay_topic": f"{name}.replay",
            "verdicts_topic": f"{name}.verdicts",
            "dead_letter_topic": f"{name}.dead",
            "consumer_group": name,
            "evidence_index": name,
            "metrics_port": "0",
            **overrides,
        }
        """The settings, by field name, as they would stand in the environment."""

    @property
    def settings(self) -> Settings:
        """Those that the Kafka tools need."""
        plain = {
            name: value for name, value in self.variables.items() if value[:1] not in ("[", "{")
        }
        return Settings.model_validate(plain)

    @property
    def environment(self) -> dict[str, str]:
        inherited = {name: v for name, v in os.environ.items() if not name.startswith(PREFIX)}
        ours = {PREFIX + name.upper(): value for name, value in self.variables.items()}
        return inherited | ours | {"XDG_STATE_HOME": str(self.folder)}

    def amif(self, *arguments: str | Path, check: bool = True) -> subprocess.CompletedProcess[str]:
        command = [*AMIF, *arguments]
        result = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        if check and result.returncode:
            raise ServerError(f"`amif {arguments[0]}` failed: {result.stderr}")
        return result

    def start_worker(self, *arguments: str, program: Sequence[str] = AMIF) -> WorkerProcess:
        log_file = self.folder / f"worker-{len(self.workers)}.log"
        worker = WorkerProcess([*program, "worker", *arguments], self.environment, log_file)
        self.workers.append(worker)
        return worker

    def progress(self, *, replay: bool = False) -> GroupProgress:
        settings = self.settings
        with connect(settings) as admin:
            partitions = partitions_of(admin, settings.input_topic(replay=replay))
            return group_progress(admin, settings.group(replay=replay), partitions)

    def left(self, *, replay: bool = False) -> int:
        """Offsets of the input topic that the workers have not committed."""
        progress = self.progress(replay=replay)
        return sum(map(progress.left, progress.ends))

    def wait_until_done(self, seconds: float = 180, *, replay: bool = False) -> None:
        def all_gone() -> bool:
            return bool(self.workers) and all(worker.poll() is not None for worker in self.workers)

        eventually(lambda: all_gone() or not self.left(replay=replay), seconds, every=0.5)
        if left := self.left(replay=replay):
            logs = "".join(worker.log_file.read_text()[-2000:] for worker in self.workers)
            raise ServerError(f"{left} records were left unscored\n{logs}")

    def outputs(self, *, dead: bool = False) -> Iterator[dict[str, Any]]:
        """All that the verdict topic, or the dead-letter topic, holds now."""
        settings = self.settings
        topic = settings.dead_letter_topic if dead else settings.verdicts_topic
        return (json.loads(record.value or b"") for record in read_topic(settings, topic))

    def forget_questions(self) -> None:
        with RedisClient.from_url(self.variables["redis_url"]) as redis:
            for key in redis.scan_iter("amif:*", 1000):
                redis.unlink(key)

    def erase(self) -> None:
        for worker in self.workers:
            worker.kill()
            worker.wait()
        settings = self.settings
        with suppress(UserError), connect(settings) as admin:
            admin.delete_topics(topic_names(settings), raise_errors=False)
        if url := self.variables.get("elasticsearch_url"):
            index = urllib.request.Request(f"{url}/{settings.evidence_index}", method="DELETE")
            with suppress(OSError):
                LOOPBACK.open(index, timeout=10).close()


@contextmanager
def open_sandbox(**variables: str) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="amif-") as folder:
        sandbox = Sandbox(Path(folder), variables)
        try:
            yield sandbox
        finally:
            sandbox.erase()


@contextmanager
def sandbox_on_local_servers(**variables: str) -> Iterator[Sandbox]:
    with (
        borrowed(OpenSearch, Kafka, Redis) as (search, kafka, redis),
        open_sandbox(**addresses(search, kafka, redis), **variables) as sandbox,
    ):
        yield sandbox


def addresses(*servers: Server) -> dict[str, str]:
    return {server.setting: server.address for server in servers}
