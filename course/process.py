"""One submission in a process of its own, within limits."""

import json
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import psutil

from ..common.errors import NotFound, StillwebError, check_count
from .cases import Case, Part

_MOST_PRINTED = _LONGEST_MESSAGE = 2**20
_KEPT_OUTPUT = 1000
_PASSED_ON = ("PATH", "SYSTEMROOT", "PYTHONPATH", "PYTHONHOME", "PYTHONPYCACHEPREFIX", "APPDATA", "HOME")
_SETTINGS = {"PYTHONUTF8": "1", "PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Limits:
    seconds: int = 30
    """For each part, without the time that the tools take."""
    megabytes: int = 1024
    wrap: tuple[str, ...] = ()
    """A command that starts the process, such as a sandbox."""

    def __post_init__(self) -> None:
        check_count("seconds", self.seconds, 1)
        check_count("megabytes", self.megabytes, 100)


class Raised(Exception):
    """The submission failed in one case, and can go on to the next."""


class Stopped(Exception):
    """Its process has ended, or must."""


class Process:
    def __init__(self, file: Path, limits: Limits) -> None:
        self._limits, self._deadline, self._next_look = limits, time.monotonic() + limits.seconds, 0.0
        self._printed, self.output = 0, b""
        self._received: queue.Queue[bytes] = queue.Queue(1)
        self._to_send: queue.Queue[bytes | None] = queue.Queue()
        self._descendants: set[psutil.Process] = set()
        self._is_closed = False
        child = Path(__file__).with_name("child.py")
        self._process = psutil.Popen(
            [*limits.wrap, sys.executable, "-P", "-u", str(child), file.name, str(limits.megabytes)],
            cwd=file.parent,
            env={name: os.environ[name] for name in _PASSED_ON if name in os.environ} | _SETTINGS,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        # Each pipe has a thread, so that nothing that the submission does can block the grader.
        _pump(self._send, self._process.stdin)
        _pump(self._receive, self._process.stdout)
        self._drainer = _pump(self._drain, self._process.stderr)
        try:
            self._message()
        except Stopped as stop:
            self.close()
            said = self.output.decode(errors="replace").strip()
            raise StillwebError(f"Cannot start a submission's process: {stop} {said}") from None

    def call(self, part: Part, case: Case) -> Any:
        self._to_send.put(pickle.dumps((part.function, case.arguments, bool(part.tools))))
        calls = 0
        while "tool" in (message := self._message()):
            calls, started = calls + 1, time.monotonic()
            self._to_send.put(pickle.dumps(_tool_result(part, message, calls)))
            if calls <= part.most_calls:
                self._deadline += time.monotonic() - started
        if "stopped" in message:
            raise self._out_of_memory()
        if "value" not in message:
            raise Raised(str(message.get("error")))
        return message["value"]

    def close(self) -> None:
        self._is_closed = True
        self._memory()
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        for each in (self._process, *self._descendants):
            with suppress(psutil.Error):
                each.kill()
        with suppress(psutil.TimeoutExpired):
            self._process.wait(5)
        self._to_send.put(None)
        self._drainer.join(1)

    def _message(self) -> dict[str, Any]:
        line = None
        while line is None:
            self._check_limits()
            with suppress(queue.Empty):
                line = self._received.get(timeout=0.02)
        if not line:
            with suppress(psutil.TimeoutExpired):
                raise Stopped(f"Its process crashed, with exit status {int(self._process.wait(1) or 0)}.")
        with suppress(ValueError, RecursionError):
            if isinstance(message := json.loads(line), dict):
                return message
        raise Stopped("It gave a result of more than 1 MB, or broke its line to the grader.")

    def _check_limits(self) -> None:
        if self._printed > _MOST_PRINTED:
            raise Stopped("It printed more than 1 MB.")
        if time.monotonic() > self._deadline:
            raise Stopped(f"It ran for more than {self._limits.seconds} s.")
        if time.monotonic() > self._next_look:
            if self._memory() > self._limits.megabytes * 2**20:
                raise self._out_of_memory()
            self._next_look = time.monotonic() + 0.05

    def _out_of_memory(self) -> Stopped:
        return Stopped(f"It needed more than {self._limits.megabytes} MB of memory.")

    def _memory(self) -> int:
        total = 0
        with suppress(psutil.Error):
            self._descendants.update(self._process.children(recursive=True))
        for each in (self._process, *self._descendants):
            with suppress(psutil.Error):
                total += each.memory_info().rss
        return total

    def _send(self, pipe: IO[bytes]) -> None:
        for data in iter(self._to_send.get, None):
            pipe.write(data)
            pipe.flush()

    def _receive(self, pipe: IO[bytes]) -> None:
        line = None
        while not self._is_closed:
            line = pipe.readline(_LONGEST_MESSAGE) if line is None else line
            with suppress(queue.Full):
                self._received.put(line, timeout=0.1)
                line = None

    def _drain(self, pipe: IO[bytes]) -> None:
        while self._printed <= _MOST_PRINTED and (data := os.read(pipe.fileno(), 2**16)):
            self._printed += len(data)
            self.output = (self.output + data)[-_KEPT_OUTPUT:]
        # Kept open until the end, or the submission would see a broken pipe and not its limit.
        while self._printed > _MOST_PRINTED and not self._is_closed:
            time.sleep(0.02)


def _pump(work: Callable[[IO[bytes]], None], pipe: Any) -> threading.Thread:
    def run() -> None:
        with suppress(OSError), pipe:
            work(pipe)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


def _tool_result(part: Part, message: dict[str, Any], calls: int) -> Any:
    name = str(message["tool"])
    if name not in part.tools:
        return StillwebError(f"{name[:60]} is not a tool here. These are: {', '.join(part.tools)}.")
    if calls > part.most_calls:
        return StillwebError(f"A case may make {part.most_calls} tool calls at most.")
    try:
        return part.tools[name](*message["arguments"], **message["options"])
    except Exception as error:  # Whatever bad arguments cause is the submission's to handle.
        return (NotFound if isinstance(error, NotFound) else StillwebError)(str(error))
