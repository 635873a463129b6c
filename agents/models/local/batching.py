"""Answer the calls of several threads from one batch, which each joins as soon as there is room."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from traceback import clear_frames
from typing import Any

import torch

from ....simulator.encoders.devices import is_out_of_memory
from ..base import Completion, Request
from .decoding import Batch, Sequence, read_prompt
from .reply import Reply

Prepare = Callable[[Request], tuple[Reply, dict[str, Any]]]
_log = logging.getLogger("stillweb")


@dataclass(eq=False)
class _Call:
    request: Request
    prepare: Prepare
    largest_batch: int
    """Halved each time that a batch with this call in it fails."""
    outcome: Future[Completion] = field(default_factory=Future)

    def finish(self, outcome: Completion | BaseException) -> None:
        with suppress(InvalidStateError):  # Its caller has gone.
            if isinstance(outcome, Completion):
                self.outcome.set_result(outcome)
            else:
                clear_frames(outcome.__traceback__)  # They hold tensors.
                self.outcome.set_exception(outcome)


class Batching:
    def __init__(self, model: Any, most: int, threads: int) -> None:
        self._model, self._most, self._threads = model, most, threads
        self._waiting: deque[_Call] = deque()
        self._running: list[tuple[_Call, Sequence]] = []
        self._batch = Batch(model)
        self._lock = threading.Lock()
        self._has_worker = self._has_warned = False

    def generate(self, request: Request, prepare: Prepare) -> Completion:
        call = _Call(request, prepare, self._most)
        try:
            with self._lock:
                self._waiting.append(call)
                if not self._has_worker:
                    # It lives only while there is work, so nothing has to close it.
                    threading.Thread(target=self._work, name="stillweb-batch", daemon=False).start()
                    self._has_worker = True
            return call.outcome.result()
        finally:
            call.outcome.cancel()

    def _work(self) -> None:
        while True:
            with self._lock:
                if not (self._waiting or self._running):
                    self._has_worker = False
                    return
            joining = [self._waiting.popleft()] if self._has_room() else []
            try:
                torch.set_num_threads(self._threads)
                with torch.inference_mode():
                    if joining:
                        self._admit(*joining)
                    else:
                        self._step()
            except BaseException as error:  # Whatever it is, a caller is waiting to hear of it.
                calls = [call for call, _ in self._running]
                self._start_again([*calls, *joining], error)

    def _has_room(self) -> bool:
        if not self._waiting:
            return False
        calls = [self._waiting[0], *(call for call, _ in self._running)]
        return all(len(calls) <= call.largest_batch for call in calls)

    def _admit(self, call: _Call) -> None:
        if call.outcome.done():
            return
        try:
            sequence, cache = read_prompt(self._model, *call.prepare(call.request), call.request.seed)
        except Exception as error:
            if is_out_of_memory(error):
                raise  # It may fit in a smaller batch.
            call.finish(error)
            return
        if sequence.reply.is_over:
            call.finish(sequence.reply.completion())
        else:
            self._batch.add(sequence, cache)
            self._running.append((call, sequence))

    def _step(self) -> None:
        for (call, sequence), logits in zip(self._running, self._batch.step(), strict=True):
            try:
                sequence.extend(logits)
            except Exception as error:
                call.finish(error)
            else:
                if sequence.reply.is_over:
                    call.finish(sequence.reply.completion())
        rows = [row for row, (call, _) in enumerate(self._running) if not call.outcome.done()]
        self._running = [self._running[row] for row in rows]
        self._batch.keep(rows)

    def _start_again(self, calls: list[_Call], error: BaseException) -> None:
        """A failed step leaves the cache half written. Only a call that fails alone is at fault."""
        self._running, self._batch = [], Batch(self._model)
        if len(calls) == 1:
            calls[0].finish(error)
            return
        for call in reversed(calls):
            call.largest_batch = len(calls) // 2
            self._waiting.appendleft(call)
        if is_out_of_memory(error) and not self._has_warned:
            self._has_warned = True
            _log.warning(
                "%d sequences did not fit in memory, and start again in smaller batches. "
                "A lower batch option would save that work.",
                len(calls),
            )
