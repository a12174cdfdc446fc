"""Sends answers through two workers while workers and servers fail, and counts what is lost.

python -m benchmarks.stream.faults DATA
python -m benchmarks.stream.faults DATA --acknowledge-early --answers 3000 --only kill_worker
"""

import random
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from typing import NamedTuple

from redis import Redis as RedisClient

from benchmarks.stream.audit import Audit, audit
from benchmarks.stream.traffic import Traffic, data_parser, finish, message, send
from deploy.local.downloads import ServerError
from deploy.local.process import Server, eventually
from deploy.local.sandbox import AMIF, Sandbox, WorkerProcess, addresses, open_sandbox
from deploy.local.servers import Kafka, OpenSearch, Redis, private
from model.runtime import TOLERANCE
from worker.kafka.records import Message

FAULTS = (
    "kill_worker",
    "add_and_remove_worker",
    "restart_kafka",
    "stop_search",
    "freeze_search",
    "stop_redis",
    "flush_redis",
)
EARLY_ACK_WORKER = (sys.executable, "-m", "benchmarks.stream.early_ack_worker")
BAD_VALUES = (b"", b"{cut short", b"[1, 2]", b"\x00\x00\x00\x00\x07\x06abc", b'{"answer_id": 1}')
BAD_SHARE = 0.01
PATIENCE_SECONDS = 300
MOST_RECOVERY_SECONDS = 30


class Cluster(NamedTuple):
    search: Server
    kafka: Server
    redis: Server


@contextmanager
def private_cluster() -> Iterator[Cluster]:
    with private(OpenSearch) as search, private(Kafka) as kafka, private(Redis) as redis:
        cluster = Cluster(search, kafka, redis)
        for server in cluster:
            server.launch()
        for server in cluster:
            server.wait_until_ready()
        yield cluster


class FaultRun:
    """Each fault gets an equal share of the answers: most before it strikes, the rest after."""

    def __init__(
        self,
        cluster: Cluster,
        sandbox: Sandbox,
        traffic: Traffic,
        *,
        seed: int,
        outage_seconds: float,
        program: Sequence[str] = AMIF,
    ) -> None:
        self._cluster = cluster
        self._sandbox = sandbox
        self._traffic = traffic
        self._random = random.Random(seed)
        self._outage_seconds = outage_seconds
        self._program = program
        self._answers = traffic.stream("good")
        self._workers: list[WorkerProcess] = []
        self._good: set[str] = set()
        self.bad: set[str] = set()
        self.recovery_seconds: defaultdict[str, list[float]] = defaultdict(list)

    def run(self, answers: int, faults: Sequence[str], rounds: int) -> Audit:
        self._traffic.set_up(self._sandbox)
        schedule = [f for _ in range(rounds) for f in self._random.sample(faults, len(faults))]
        for number, fault in enumerate(schedule):
            self._have_workers(2)
            share = (answers - len(self._good)) // (len(schedule) - number)
            after = share // 5
            getattr(self, fault)(share - after)
            seconds = self._time_recovery(after)
            self.recovery_seconds[fault].append(seconds)
            self._wait(lambda: not self._sandbox.left(), "the workers to catch up", every=0.5)
            print(f"{len(self._good):7,} done  {fault}: recovered in {seconds:.1f} s", flush=True)
        while self._workers:
            self._remove_worker(self._workers[0])
        verdicts, letters = self._sandbox.outputs(), self._sandbox.outputs(dead=True)
        return audit(self._good, self.bad, self._traffic.catalog, verdicts, letters)

    # A fault sends `load` answers to keep the workers busy, and returns when its server is back.

    def kill_worker(self, load: int) -> None:
        """At the worst moment: a stalled search makes sure that it holds unscored batches."""
        victim = self._random.choice(self._workers)
        self._flush_redis()
        with self._frozen(self._cluster.search):
            self._send(load)
            self._wait(lambda: victim.metric("amif_oldest_batch_age_seconds") > 1, "a stall")
            self._workers.remove(victim)
            victim.kill()

    def add_and_remove_worker(self, load: int) -> None:
        newcomer = self._start_worker()
        self._send(load // 2)
        newcomer.wait_for()
        self._send(load - load // 2)
        self._remove_worker(self._random.choice(self._workers))

    def restart_kafka(self, load: int) -> None:
        self._send(load)
        with self._stopped(self._cluster.kafka):
            self._sit_out()

    def stop_search(self, load: int) -> None:
        self._send(load)
        with self._stopped(self._cluster.search):
            self._flush_redis()  # Or the cache might hide the outage.
            self._sit_out()

    def freeze_search(self, load: int) -> None:
        self._send(load)
        with self._frozen(self._cluster.search):
            self._flush_redis()
            self._sit_out()

    def stop_redis(self, load: int) -> None:
        self._send(load)
        with self._stopped(self._cluster.redis):
            self._sit_out()

    def flush_redis(self, load: int) -> None:
        self._send(load)
        self._flush_redis()

    def _time_recovery(self, answers: int) -> float:
        """Until every partition with a backlog, that of these new answers too, commits again."""
        started, before = time.monotonic(), self._sandbox.progress().positions
        self._send(answers)

        def recovered() -> bool:
            now = self._sandbox.progress()
            return all(now.positions[tp] > before[tp] or not now.left(tp) for tp in before)

        self._wait(recovered, "recovery", every=0.5)
        return time.monotonic() - started

    def _send(self, answers: int) -> None:
        topic, messages = self._sandbox.settings.answers_topic, []
        for answer in islice(self._answers, answers):
            self._good.add(answer["answer_id"])
            messages.append(message(topic, answer))
        while len(self.bad) < len(self._good) * BAD_SHARE:
            key = f"bad-{len(self.bad)}"
            self.bad.add(key)
            record = Message(topic, key.encode(), self._random.choice(BAD_VALUES))
            messages.insert(self._random.randrange(len(messages) + 1), record)
        send(self._sandbox, messages)

    def _start_worker(self) -> WorkerProcess:
        self._workers.append(self._sandbox.start_worker(program=self._program))
        return self._workers[-1]

    def _have_workers(self, count: int) -> None:
        for worker in [self._start_worker() for _ in range(count - len(self._workers))]:
            worker.wait_for()

    def _remove_worker(self, worker: WorkerProcess) -> None:
        self._workers.remove(worker)
        worker.terminate()
        if worker.wait(PATIENCE_SECONDS):
            raise ServerError(f"a worker failed on SIGTERM:\n{worker.log_file.read_text()}")

    def _wait(self, condition: Callable[[], bool], what: str, every: float = 0.2) -> None:
        def met() -> bool:
            for worker in self._workers:
                if worker.poll() is not None:
                    raise ServerError(f"a worker gave up:\n{worker.log_file.read_text()}")
            return condition()

        if not eventually(met, PATIENCE_SECONDS, every):
            logs = "\n".join(worker.log_file.read_text()[-4000:] for worker in self._workers)
            raise ServerError(f"waited in vain for {what}:\n{logs}")

    def _sit_out(self) -> None:
        time.sleep(self._outage_seconds * self._random.uniform(0.5, 1.5))

    def _flush_redis(self) -> None:
        with RedisClient.from_url(self._cluster.redis.address) as client:
            client.flushall()

    @contextmanager
    def _stopped(self, server: Server) -> Iterator[None]:
        server.stop(self._random.choice([signal.SIGTERM, signal.SIGKILL]))
        yield
        server.start()

    @contextmanager
    def _frozen(self, server: Server) -> Iterator[None]:
        server.send(signal.SIGSTOP)
        try:
            yield
        finally:
            server.send(signal.SIGCONT)


def fault_sandbox(cluster: Cluster) -> AbstractContextManager[Sandbox]:
    # One thread each, as the workers share the cores.
    return open_sandbox(**addresses(*cluster), profile="fast", precision="fp32", threads="1")


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--answers", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=3, help="how often each fault strikes")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--outage", type=float, default=4, help="mean seconds a server stays down")
    parser.add_argument("--only", choices=FAULTS, action="append", help="can be repeated")
    parser.add_argument("--acknowledge-early", action="store_true", help="run a faulty worker")
    arguments = parser.parse_args()
    traffic = Traffic.from_data(arguments.data)

    with private_cluster() as cluster, fault_sandbox(cluster) as sandbox:
        program = EARLY_ACK_WORKER if arguments.acknowledge_early else AMIF
        run = FaultRun(
            cluster,
            sandbox,
            traffic,
            seed=arguments.seed,
            outage_seconds=arguments.outage,
            program=program,
        )
        result = run.run(arguments.answers, arguments.only or FAULTS, arguments.rounds)

    slowest = {fault: max(seconds) for fault, seconds in sorted(run.recovery_seconds.items())}
    figures: dict[str, object] = {
        "answers sent": arguments.answers,
        "bad records sent": len(run.bad),
        "lost": result.lost,
        "good records dead-lettered": result.good_dead_lettered,
        "verdicts that lack their evidence": result.without_evidence,
        "duplicates": result.duplicates,
        "largest difference between twins": f"{result.largest_difference:.1e}",
        **{f"slowest recovery: {fault}": f"{seconds:.1f} s" for fault, seconds in slowest.items()},
    }
    in_time = max(slowest.values()) < MOST_RECOVERY_SECONDS
    finish(figures, passed=result.passes(TOLERANCE["fp32"]) and in_time)


if __name__ == "__main__":
    main()
