"""`Model`: one episode's access to the VLM, the segmenter, the sandbox and the record of steps."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from PIL import Image

from ..corpus.canonical import digest, encodable
from ..corpus.errors import StillwebError, Unavailable
from ..corpus.pictures import pixel_hash
from ..simulator.images.boxes import Box, pixel_box
from . import sandbox
from .episode import Step
from .masks import Mask, mask_row, parse_mask
from .models.base import Backend, Completion, Request, Segmenter, Turn, checked, fitted
from .models.conventions import Frame
from .tape import Tape

_KEYED = ("prompt", "max_tokens", "pattern", "temperature", "seed")


def _text(reply: Completion | str) -> str:
    return reply if isinstance(reply, str) else reply.text


class Model:
    """Runs make one for each episode. Every call goes through the run's tape."""

    def __init__(
        self,
        backend: Backend,
        tape: Tape,
        seed: object = 0,
        temperature: float = 0.0,
        on_step: Callable[[Step], None] | None = None,
        *,
        segmenter: Segmenter | None = None,
        boxes: str | None = None,
        exchanges: list[tuple[Turn, ...]] | None = None,
    ) -> None:
        self._exchanges = exchanges
        self._segmenter = segmenter
        self._boxes = boxes
        self._backend = backend
        self._tape = tape
        self._seed = seed
        self._temperature = temperature
        self._on_step = on_step
        self._calls = 0
        self.steps: list[Step] = []

    def ask(
        self,
        prompt: str,
        images: Sequence[Image.Image] = (),
        *,
        max_tokens: int = 512,
        pattern: str | None = None,
        choices: Sequence[str] | None = None,
    ) -> str:
        """The reply to one user message.

        A model in this process is held to `pattern`, a regular expression; an endpoint is not.
        With `choices`, the reply is always one of them: for an endpoint, the nearest to what it said.
        """
        if choices is not None:
            if not choices or pattern:
                raise StillwebError("Give at least one choice, and no pattern beside the choices.")
            pattern = f" ?{any_of(choices)}"
            max_tokens = max(len(choice.encode()) for choice in choices) + 2
        reply = self._chat([Turn("user", prompt, tuple(images))], max_tokens, pattern)
        return reply if choices is None else _nearest(reply, choices)

    def _chat(self, turns: Sequence[Turn], max_tokens: int, pattern: str | None) -> str:
        """The reply to a conversation that ends with a user's turn."""
        self._calls += 1
        seed = int(digest([self._seed, self._calls])[:7], 16)
        *history, last = (
            Turn(each.role, encodable(each.text), tuple(map(fitted, each.images))) for each in turns
        )
        request = Request(
            last.text, last.images, max_tokens, pattern, self._temperature, seed, tuple(history)
        )
        key = {name: vars(request)[name] for name in _KEYED} | {
            "kind": "model",
            "model": self._backend.identity,
            "images": [pixel_hash(image) for image in request.images],
        }
        if history:
            # Its turns are on the tape already, as earlier prompts and replies.
            key["history"] = digest(
                [[each.role, each.text, *map(pixel_hash, each.images)] for each in history]
            )
        reply = str(self._tape.call(key, lambda: _text(self._backend.generate(request)))).strip()
        if self._exchanges is not None:
            self._exchanges.append((*request.turns(), Turn("assistant", reply)))
        return reply

    def segment(self, image: Image.Image, box: Sequence[float]) -> Mask:
        """The segmenter's best mask for a box, in pixels."""
        image = checked(image)
        prompt = pixel_box(box, "pixels", image.size)
        return parse_mask(
            self._segmented(image, {"box": prompt}, lambda sam: mask_row(sam.mask(image, prompt)))
        )

    def _objects(self, image: Image.Image, grid: int) -> list[tuple[Box, int]]:
        found = self._segmented(image, {"grid": grid}, lambda sam: sam.objects(image, grid))
        return [(tuple(box), quality) for box, quality in found]

    def _segmented(self, image: Image.Image, prompt: dict[str, Any], work: Callable[[Segmenter], Any]) -> Any:
        segmenter = self._segmenter
        if segmenter is None:
            raise Unavailable(
                "There is no segmenter. Name one with --segmenter, or open_model(segmenter=...)."
            )
        key = {"kind": "segmenter", "segmenter": segmenter.identity, "image": pixel_hash(image)} | prompt
        return self._tape.call(key, lambda: work(segmenter))

    def _frame(self, image: Image.Image) -> Frame:
        return Frame(image, self._boxes)

    def run_python(self, code: str) -> dict[str, Any]:
        """Run code in the sandbox: `stdout` and `locals`, and `value` or `error` where there is one."""
        code = encodable(code)
        return dict(self._tape.call({"kind": "sandbox", "code": code}, lambda: sandbox.run_python(code)))

    def record(self, step: Step) -> None:
        """Add a step to the episode. It is kept even if the episode fails later."""
        self.steps.append(step)
        if self._on_step:
            self._on_step(step)


def any_of(texts: Sequence[str]) -> str:
    """A pattern that Python and llguidance read alike; `re.escape` escapes more than llguidance allows."""
    return "(?:" + "|".join(re.sub(r"([\\.+*?()|\[\]{}^$&~#-])", r"\\\1", text) for text in texts) + ")"


def _nearest(reply: str, choices: Sequence[str]) -> str:
    from difflib import SequenceMatcher

    if reply in choices:
        return reply
    said = reply.lower()
    if named := [
        choice for choice in choices if re.search(rf"(?<!\w){re.escape(choice.lower())}(?!\w)", said)
    ]:
        return min(named, key=lambda choice: (said.index(choice.lower()), -len(choice)))
    return max(choices, key=lambda choice: SequenceMatcher(None, said, choice.lower()).ratio())
