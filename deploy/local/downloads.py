"""Fetches the servers' programs, once, into a cache folder."""

import asyncio
import fcntl
import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

POM = Path(__file__).with_name("pom.xml")
CONDA_PACKAGES = ("opensearch 3.5.*", "redis-server 8.*", "openjdk 25.*")
COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


class ServerError(Exception):
    """A local server could not be fetched or started. The message says which, and why."""


def cache_folder() -> Path:
    # OpenSearch refuses to run as root, and no other user can read root's home.
    if os.geteuid() == 0:
        return Path("/var/cache/amif-worker")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "amif-worker"


def conda_programs() -> Path:
    """The prefix that holds OpenSearch, Redis and a JDK."""
    return _fetch_once(
        "OpenSearch, Redis and a JDK from conda-forge",
        f"conda-{digest(str(CONDA_PACKAGES))}",
        partial(_install_conda, CONDA_PACKAGES),
    )


def kafka_jars() -> Path:
    return _fetch_once("Kafka from Maven Central", f"kafka-{digest(POM.read_text())}", _copy_jars)


def java_home() -> Path:
    return conda_programs() / "lib" / "jvm"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def _fetch_once(what: str, name: str, fetch: Callable[[Path], None]) -> Path:
    folder = cache_folder() / name
    complete = folder / ".complete"
    previous_mask = os.umask(0o022)  # The user that runs OpenSearch must be able to read it.
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                print(f"Fetching {what} into {folder}", flush=True)
                fetch(folder)
                complete.touch()
    except ServerError:
        raise
    except Exception as error:
        raise ServerError(
            f"could not fetch {what}: {error}\n"
            "`amif score` needs no servers: "
            ".venv/bin/amif score examples/answers.jsonl --catalog examples/catalog.jsonl"
        ) from error
    finally:
        os.umask(previous_mask)
    return folder


def _install_conda(packages: tuple[str, ...], prefix: Path) -> None:
    import rattler

    async def install() -> None:
        downloads = cache_folder() / "downloads"
        records = await rattler.solve(
            ["conda-forge"],
            packages,
            gateway=rattler.Gateway(downloads),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads, execute_link_scripts=False)

    asyncio.run(install())


def _copy_jars(folder: Path) -> None:
    # The machine's own Maven comes first: it knows the local mirrors and certificates.
    maven, environment = shutil.which("mvn"), dict(os.environ)
    if maven is None:
        prefix = _fetch_once("Maven from conda-forge", "maven", partial(_install_conda, ("maven",)))
        maven, environment["JAVA_HOME"] = str(prefix / "bin" / "mvn"), str(java_home())
    result = subprocess.run(
        [
            maven,
            "-B",
            "-q",
            "-f",
            shutil.copy(POM, folder),
            COPY_DEPENDENCIES,
            "-DoutputDirectory=.",
        ],
        env=environment,
        cwd=folder,
        capture_output=True,
        text=True,
    )
    if result.returncode:
        raise OSError((result.stdout + result.stderr).strip().partition("\n")[0])
