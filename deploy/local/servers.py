"""Kafka, OpenSearch and Redis, each as one small node."""

import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

from deploy.local import downloads
from deploy.local.process import HOST, Server, free_port

AnyServer = TypeVar("AnyServer", bound=Server)

# The quick compiler alone and a serial collector leave the cores to the worker.
LIGHT_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xms128m")


def java(*arguments: str) -> list[str]:
    return [str(downloads.java_home() / "bin" / "java"), *LIGHT_JVM, *arguments]


class Kafka(Server):
    name = "Kafka"
    default_port = 9092
    setting = "kafka_servers"
    # An ApiVersions request whose correlation id, which the reply repeats, spells "amif".
    greeting = b"\x00\x00\x00\x0a\x00\x12\x00\x00amif\x00\x00"
    expected_reply = b"amif\x00\x00"

    def __init__(self, folder: Path, port: int) -> None:
        super().__init__(folder, port)
        self.listeners = {"PLAINTEXT": port}
        """A port for each security protocol."""
        self.properties: Mapping[str, object] = {}
        self.format_arguments: Sequence[str] = ()

    @property
    def address(self) -> str:
        return f"{HOST}:{self.port}"

    def prepare(self) -> list[str]:
        controller = f"{HOST}:{free_port()}"
        listeners = ",".join(f"{name}://{HOST}:{port}" for name, port in self.listeners.items())
        properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{listeners},CONTROLLER://{controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": ",".join(
                ["CONTROLLER:PLAINTEXT", *(f"{name}:{name}" for name in self.listeners)]
            ),
            "log.dirs": "data",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 2,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "log.cleaner.dedupe.buffer.size": 8 << 20,
            "log.cleaner.backoff.ms": 2000,
            "num.network.threads": 2,
            "num.io.threads": 2,
            **self.properties,
        }
        config = self.folder / "server.properties"
        config.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
        jvm = java("-Xmx512m", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")
        jvm += ["-cp", f"{downloads.kafka_jars()}/*"]
        if not (self.folder / "data" / "meta.properties").exists():
            format_storage = ["kafka.tools.StorageTool", "format", "-t", "amif-local-cluster-000"]
            result = subprocess.run(
                [*jvm, *format_storage, "-c", config, *self.format_arguments],
                cwd=self.folder,
                capture_output=True,
                text=True,
            )
            if result.returncode:
                raise downloads.ServerError(f"Kafka could not format its storage: {result.stderr}")
        return [*jvm, "kafka.Kafka", str(config)]


class OpenSearch(Server):
    name = "OpenSearch"
    default_port = 9200
    setting = "elasticsearch_url"
    greeting = b"GET /_cluster/health?wait_for_status=yellow&timeout=1s HTTP/1.0\r\n\r\n"
    expected_reply = b" 200 OK"
    refuses_root = True

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.port}"

    def prepare(self) -> list[str]:
        package = downloads.conda_programs() / "libexec" / "opensearch"
        # A home of its own, because the package's is read-only and lacks `plugins`.
        for name in ("config", "logs", "plugins", "tmp"):
            (self.folder / name).mkdir(exist_ok=True)
        for name in ("bin", "lib", "modules"):
            (self.folder / name).unlink(missing_ok=True)
            (self.folder / name).symlink_to(package / name)
        shutil.copy(package / "config" / "log4j2.properties", self.folder / "config")
        (self.folder / "config" / "opensearch.yml").write_text(
            "discovery.type: single-node\n"
            f"network.host: {HOST}\n"
            f"http.port: {self.port}\n"
            f"transport.port: {free_port()}\n"
            "cluster.routing.allocation.disk.threshold_enabled: false\n"
        )
        return java(
            "-Xmx1g",
            f"-javaagent:{package}/agent/opensearch-agent.jar",
            f"-Djava.io.tmpdir={self.folder}/tmp",
            f"-Dopensearch.path.home={self.folder}",
            f"-Dopensearch.path.conf={self.folder}/config",
            "-Dopensearch.distribution.type=tar",
            "-Dio.netty.noUnsafe=true",
            "-Dlog4j2.disable.jmx=true",
            "-Djava.locale.providers=SPI,CLDR",
            "--enable-native-access=ALL-UNNAMED",
            "-cp",
            f"{package}/lib/*",
            "org.opensearch.bootstrap.OpenSearch",
        )


class Redis(Server):
    name = "Redis"
    default_port = 6379
    setting = "redis_url"
    greeting = b"ECHO amif\r\n"
    expected_reply = b"$4\r\namif"
    arguments: Sequence[str] = ()
    """More options for `redis-server`."""

    @property
    def address(self) -> str:
        return f"redis://{HOST}:{self.port}/0"

    def prepare(self) -> list[str]:
        program = downloads.conda_programs() / "bin" / "redis-server"
        as_a_cache = ["--save", "", "--maxmemory", "1gb", "--maxmemory-policy", "allkeys-lru"]
        return [
            str(program),
            "--bind",
            HOST,
            "--port",
            str(self.port),
            *as_a_cache,
            *self.arguments,
        ]


SERVERS: tuple[type[Server], ...] = (OpenSearch, Kafka, Redis)


def standing(kind: type[AnyServer]) -> AnyServer:
    """This checkout's `make up` server, running or not. Its data stays between runs."""
    checkout = downloads.digest(str(Path(__file__).resolve()))
    folder = downloads.cache_folder() / f"servers-{checkout}" / kind.name.lower()
    server = kind(folder, kind.default_port)
    server.detached = True
    return server


@contextmanager
def private(kind: type[AnyServer]) -> Iterator[AnyServer]:
    """A server on a free port, not yet started, which is killed and erased afterwards."""
    downloads.conda_programs()
    with tempfile.TemporaryDirectory(dir=downloads.cache_folder(), prefix="private-") as folder:
        server = kind(Path(folder), free_port())
        try:
            yield server
        finally:
            server.stop(signal.SIGKILL)


@contextmanager
def borrowed(*kinds: type[Server]) -> Iterator[list[Server]]:
    """Ready servers: those of `make up` where they run, private ones otherwise."""
    with ExitStack() as stack:
        servers = []
        for kind in kinds:
            server = standing(kind)
            if not server.running():
                server = stack.enter_context(private(kind))
                server.launch()
            servers.append(server)
        for server in servers:
            server.wait_until_ready()
        yield servers
