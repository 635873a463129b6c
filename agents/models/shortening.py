"""Shorten a request that a model's context cannot hold. docs/models.md states the rule."""

from dataclasses import replace

from PIL import Image

from .base import Backend, Completion, Request, TooLong, TooManyPictures, Turn
from .usage import Usage

REMOVED = "[This earlier result was removed to make room.]"
_CUT = "\n[Text was removed here to make room.]\n"
_FEWER = "\n[Only the first {} of this message's pictures are attached.]"
_SHORTEST_TEXT, _SMALLEST_SIDE = 2000, 256


def generate_within_context(backend: Backend, request: Request) -> Completion | str:
    lost = Usage()
    while True:
        try:
            reply = backend.generate(request)
        except TooLong as error:
            lost = replace(lost + error.usage, shortened=1)
            turns = _shorter(list(request.turns()), isinstance(error, TooManyPictures))
            if turns is None:
                error.usage = replace(lost, shortened=0)
                raise
            request = replace(request, prompt=turns[-1].text, images=turns[-1].images, history=(*turns[:-1],))
        else:
            return reply if isinstance(reply, str) else replace(reply, usage=reply.usage + lost)


def _shorter(turns: list[Turn], needs_fewer_pictures: bool) -> list[Turn] | None:
    """None if nothing more can go."""
    users = [place for place, turn in enumerate(turns) if turn.role == "user"]
    replies = [place for place, turn in enumerate(turns) if turn.role == "assistant"]
    # The first is the question, and the model has not yet seen those after its last reply.
    earlier = [place for place in users[1:] if place < max(replies, default=0)]
    if needs_fewer_pictures:
        earlier = [place for place in earlier if turns[place].images]
    if older := _older_half([place for place in earlier if turns[place].text != REMOVED]):
        for place in older:
            kept = _first_pictures(turns[place], 0)
            turns[place] = kept if needs_fewer_pictures else replace(kept, text=REMOVED)
        return turns
    if needs_fewer_pictures:
        place = max(reversed(users), key=lambda each: len(turns[each].images))
        count = len(turns[place].images)
        if sum(len(turn.images) for turn in turns) <= 1:
            return None
        turns[place] = _first_pictures(turns[place], count - max(count // 4, 1))
        return turns
    halved = [turn if turn.role == "system" or turn.native else _halved(turn) for turn in turns]
    return None if list(map(_size, halved)) == list(map(_size, turns)) else halved


def _older_half(places: list[int]) -> list[int]:
    return places[: (len(places) + 1) // 2]


def _first_pictures(turn: Turn, count: int) -> Turn:
    text = turn.text.removesuffix(_FEWER.format(len(turn.images)))
    return replace(turn, text=text + _FEWER.format(count), images=turn.images[:count])


def _halved(turn: Turn) -> Turn:
    """A prompt says what is asked at its start and its end."""
    text, keep = turn.text, max(len(turn.text) // 2, _SHORTEST_TEXT)
    if len(text) > keep + len(_CUT):
        text = text[: keep * 2 // 3] + _CUT + text[-(keep // 3) :]
    return replace(turn, text=text, images=tuple(map(_half_the_area, turn.images)))


def _half_the_area(image: Image.Image) -> Image.Image:
    side, smaller = max(max(image.size) * 7 // 10, _SMALLEST_SIDE), image.copy()
    smaller.thumbnail((side, side), Image.Resampling.BICUBIC, reducing_gap=None)
    return smaller


def _size(turn: Turn) -> tuple[object, ...]:
    return len(turn.text), *(image.size for image in turn.images)
