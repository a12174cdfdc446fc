"""One server process on a loopback port."""

import fcntl
import os
import pwd
import signal
import socket
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from tenacity import Retrying, retry_if_not_result, stop_after_delay, wait_fixed

from deploy.local.downloads import ServerError

HOST = "127.0.0.1"
START_SECONDS = 300
STOP_SECONDS = 30


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def eventually(condition: Callable[[], object], seconds: float, every: float = 0.1) -> bool:
    """Whether `condition` came true in time."""
    polling = Retrying(
        retry=retry_if_not_result(bool),
        stop=stop_after_delay(seconds),
        wait=wait_fixed(every),
        retry_error_callback=lambda _: False,
    )
    return bool(polling(condition))


class Server(ABC):
    name: ClassVar[str]
    default_port: ClassVar[int]
    setting: ClassVar[str]
    """The setting that `address` is for."""
    greeting: ClassVar[bytes]
    """A request that only a ready server of this kind answers with `expected_reply` in it."""
    expected_reply: ClassVar[bytes]
    refuses_root: ClassVar[bool] = False
    detached = False
    """Whether it outlives a signal to the process group that started it."""

    def __init__(self, folder: Path, port: int) -> None:
        self.folder = folder
        self.port = port
        self.log_file = folder / "server.log"
        self._pid_file = folder / "pid"
        self._child: subprocess.Popen[bytes] | None = None

    @property
    @abstractmethod
    def address(self) -> str: ...

    @abstractmethod
    def prepare(self) -> list[str]:
        """Write the configuration into `folder`, and return the command that runs the server."""

    def answers(self) -> bool:
        try:
            with socket.create_connection((HOST, self.port), timeout=5) as connection:
                connection.sendall(self.greeting)
                return self.expected_reply in connection.recv(4096)
        except OSError:
            return False

    def running(self) -> bool:
        """Whether our process is alive. It holds a lock, so a reused pid is never taken for it."""
        try:
            with self._pid_file.open() as pid_file:
                fcntl.flock(pid_file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (BlockingIOError, FileNotFoundError) as error:
            return isinstance(error, BlockingIOError)
        return False

    def launch(self) -> None:
        try:
            socket.create_server((HOST, self.port)).close()
        except OSError as error:
            raise ServerError(f"{self.name} cannot use port {self.port}: {error}") from error
        self.folder.mkdir(parents=True, exist_ok=True)
        command = self.prepare()
        user = pwd.getpwnam("nobody") if self.refuses_root and os.geteuid() == 0 else None
        if user:
            for path in (self.folder, *self.folder.rglob("*")):
                os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)
        with self._pid_file.open("w") as pid_file, self.log_file.open("a") as log:
            fcntl.flock(pid_file, fcntl.LOCK_EX)
            self._child = subprocess.Popen(
                command,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[pid_file.fileno()],
                start_new_session=self.detached,
                user=user.pw_uid if user else None,
                group=user.pw_gid if user else None,
                extra_groups=[] if user else None,
            )
            pid_file.write(str(self._child.pid))

    def wait_until_ready(self) -> None:
        eventually(lambda: not self.running() or self.answers(), START_SECONDS)
        if not (self.running() and self.answers()):
            last_lines = "\n".join(self.log_file.read_text(errors="replace").splitlines()[-15:])
            raise ServerError(f"{self.name} did not start. {self.log_file} ends:\n{last_lines}")

    def start(self) -> None:
        self.launch()
        self.wait_until_ready()

    def send(self, signal_number: signal.Signals) -> None:
        if self.running():
            os.kill(int(self._pid_file.read_text()), signal_number)

    def stop(self, first_signal: signal.Signals = signal.SIGTERM) -> None:
        for signal_number in (first_signal, signal.SIGKILL):
            self.send(signal_number)
            if eventually(lambda: not self.running(), STOP_SECONDS):
                break
        if self._child:
            self._child.wait()
