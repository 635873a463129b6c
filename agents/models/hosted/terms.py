"""What a server takes, as learned from what it refuses."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ....corpus.words import shorten
from .wire import Rejection

NEWER_LIMIT = "max_completion_tokens"
_LEAST_CEILING = 256
_TOO_LONG = re.compile(
    r"context[ _](length|window|size|limit)|maximum (model|prompt) length|max_model_len"
    r"|(prompt|input|request|context|conversation|messages?)\b.{0,40}\btoo (long|large)"
    r"|too many (input )?tokens|(input|prompt) token.{0,40}exceed|reduce the length of",
    re.IGNORECASE,
)
_TOO_MANY_PICTURES = re.compile(
    r"at most [1-9]\d* image|too many images|(number of|maximum of \d+) images"
    r"|image count|exceeded.{0,20} images",
    re.IGNORECASE,
)
_FILTERED = re.compile("content_filter|content_policy|invalid_prompt|content management policy|was flagged")
_SPENT_ON_THOUGHT = re.compile("output limit was reached|higher max_tokens")
# Anthropic's messages name the part of this field.
_ALSO_CALLED = {"output_config": "effort"}


def is_passing(error: BaseException) -> bool:
    """Could the same request succeed later?"""
    if not isinstance(error, Rejection) or error.code == "insufficient_quota":
        return False
    # llama.cpp and Ollama answer 500 also to a request that they can never take.
    is_final = "image input" in error.said or is_too_long(error)
    return error.status in (0, 408, 409, 429) or (error.status >= 500 and not is_final)


def is_too_long(rejection: Rejection) -> bool:
    return rejection.status == 413 or bool(_TOO_LONG.search(f"{rejection.code} {rejection.said}"))


def has_too_many_pictures(rejection: Rejection) -> bool:
    return bool(_TOO_MANY_PICTURES.search(rejection.said))


def is_filtered(rejection: Rejection) -> bool:
    return bool(_FILTERED.search(f"{rejection.code} {rejection.said}"))


def is_cut_off(rejection: Rejection) -> bool:
    """OpenAI's reasoning models may answer so when the limit ends their thought."""
    return bool(_SPENT_ON_THOUGHT.search(rejection.said))


@dataclass(frozen=True)
class Terms:
    limit_field: str
    needs_limit: bool
    ceiling: int | None = None
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Each field that is not sent, with what the server said of it."""

    def allowed(self, fields: Mapping[str, Any], limit: int | None) -> dict[str, Any]:
        limits = {} if limit is None else {self.limit_field: min(limit, self.ceiling or limit)}
        return {name: value for name, value in {**limits, **fields}.items() if name not in self.left_out}

    def without(self, name: str, rejection: Rejection) -> "Terms":
        return replace(self, left_out={**self.left_out, name: shorten(rejection.said, 200)})

    def after(self, rejection: Rejection, sent: Mapping[str, Any]) -> "Terms | None":
        """The terms to try next. None if the rejection blames no field that could change."""
        if rejection.status not in (400, 422):
            return None
        name = _blamed(rejection, sent)
        wants_newer = NEWER_LIMIT in rejection.said and name in (None, "max_tokens")
        if wants_newer and self.limit_field == "max_tokens" and "max_tokens" in sent and not self.needs_limit:
            return replace(self, limit_field=NEWER_LIMIT)
        if name != self.limit_field:
            return None if name is None else self.without(name, rejection)
        # A model's name may hold a number too, as in gpt-4-0613.
        numbers = re.findall(
            r"(?<![\w-])[0-9]{3,7}(?![\w-])", re.sub("(?<=[0-9]),(?=[0-9])", "", rejection.said)
        )
        lower = [each for each in map(int, numbers) if _LEAST_CEILING <= each < sent[name]]
        if lower and min(lower) < (self.ceiling or sent[name]):
            return replace(self, ceiling=max(lower))
        return None if self.needs_limit else self.without(name, rejection)


def _blamed(rejection: Rejection, sent: Mapping[str, Any]) -> str | None:
    """The field that the error names, or else the first that its message does."""
    if (named := rejection.parameter.partition(".")[0]) in sent:
        return named
    places = {
        name: found.start()
        for name in sent
        if (
            found := re.search(
                rf"(?i)\b({re.escape(name)}|{_ALSO_CALLED.get(name, '(?!)')})\b", rejection.said
            )
        )
    }
    return min(places, key=places.__getitem__, default=None)
