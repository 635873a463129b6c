"""Several processes behind one port.

This process accepts the connections and deals them out in turn. If the workers shared the listener, the
first to wake would take all that were waiting, and keep them for as long as the clients do.
"""

import asyncio
import multiprocessing
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import cycle
from multiprocessing import reduction
from typing import Any, NoReturn

from ...common.errors import StillwebError
from .listening import GRACE_SECONDS, server_for

_GLANCE_SECONDS = 0.2


class Worker:
    """A process that serves until its pipe is closed, which also happens if this process is killed."""

    def __init__(self, application: Callable[[], Any]) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_work, args=(application, theirs))
        with theirs:
            self.process.start()

    def await_start(self) -> None:
        try:
            trouble = self.pipe.recv()
        except (EOFError, OSError):
            self.report_end()
        if trouble:
            raise StillwebError(trouble)

    def take(self, connection: socket.socket) -> None:
        if sys.platform == "win32":
            self.pipe.send_bytes(connection.share(self.process.pid))
        else:
            reduction.send_handle(self.pipe, connection.fileno(), self.process.pid)

    def report_end(self) -> NoReturn:
        self.process.join(GRACE_SECONDS)
        raise StillwebError(f"A worker ended with the status {self.process.exitcode}, so the server stops.")


@contextmanager
def started(applications: Sequence[Callable[[], Any]]) -> Iterator[list[Worker]]:
    """A worker for each function, which it calls to make its ASGI application. All are ready to serve."""
    workers: list[Worker] = []
    patience = 0  # One that is still starting has no request to finish.
    try:
        # They inherit this. A terminal gives Ctrl-C to them too, but it is this process that ends them.
        before = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            workers.extend(map(Worker, applications))
        finally:
            signal.signal(signal.SIGINT, before)
        for worker in workers:
            worker.await_start()
        patience = GRACE_SECONDS + 1
        yield workers
    finally:
        _stop(workers, time.monotonic() + patience)


def _stop(workers: list[Worker], deadline: float) -> None:
    try:
        for worker in workers:
            worker.pipe.close()
        for worker in workers:
            worker.process.join(max(deadline - time.monotonic(), 0))
    finally:
        for worker in workers:
            worker.process.kill()
            worker.process.join()


def deal(listener: socket.socket, workers: list[Worker]) -> None:
    """Until a signal interrupts it, or a worker ends. Then the listener is closed."""
    listener.settimeout(_GLANCE_SECONDS)
    in_turn = cycle(workers)
    with listener:
        while True:
            # A client may have left already. A worker may have too, which shows just below.
            with suppress(OSError, RuntimeError), listener.accept()[0] as connection:
                next(in_turn).take(connection)
            for worker in workers:
                if not worker.process.is_alive():
                    worker.report_end()


def _work(application: Callable[[], Any], pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        server = server_for(application())
    except (StillwebError, OSError) as error:
        with suppress(OSError):
            pipe.send(str(error))
        return
    # uvicorn would take a Ctrl-C that comes just after the pipe closed for a second one, and quit at once.
    server.handle_exit = lambda *signalled: setattr(server, "should_exit", True)
    server.config.load()
    with asyncio.Runner() as runner:
        threading.Thread(target=_adopt, args=(pipe, server, runner.get_loop()), daemon=True).start()
        runner.run(server.serve(sockets=[]))


def _adopt(pipe: Any, server: Any, loop: asyncio.AbstractEventLoop) -> None:
    config = server.config
    protocol = partial(
        config.http_protocol_class, config=config, server_state=server.server_state, app_state={}
    )
    try:
        with suppress(EOFError, ConnectionError):
            pipe.send("")
            while not server.should_exit:
                if connection := _received(pipe):
                    asyncio.run_coroutine_threadsafe(loop.connect_accepted_socket(protocol, connection), loop)
    finally:
        server.should_exit = True


def _received(pipe: Any) -> socket.socket | None:
    """None if this process has too many files open just now."""
    try:
        if sys.platform == "win32":
            return socket.fromshare(pipe.recv_bytes())
        return socket.socket(fileno=reduction.recv_handle(pipe))
    except ConnectionError:
        raise
    except (OSError, RuntimeError):
        time.sleep(_GLANCE_SECONDS)
        return None
