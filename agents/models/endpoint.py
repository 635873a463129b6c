"""A model behind an OpenAI-compatible endpoint."""

import base64
import os
import time
from typing import Any

import httpx
from PIL import Image

from ...corpus.errors import StillwebError, Unavailable
from ...corpus.pictures import to_png
from ...corpus.urls import normalise_url
from ...corpus.words import one_line, shorten
from .base import Request, Turn, public_name

TIMEOUT_SECONDS = 300
RETRY_DELAYS = (1, 4, 16)
_WORTH_RETRYING = (408, 409, 429, 500, 502, 503, 504)


class EndpointBackend:
    def __init__(self, name: str, url: str) -> None:
        if normalise_url(url) is None:
            raise StillwebError(f"An endpoint must look like http://localhost:8000/v1, not {url!r}.")
        self.identity: dict[str, Any] = {"name": public_name(name)}
        self.details: dict[str, Any] = {"runs": "at an endpoint", "repeatable": "by replay only"}
        self._name = name
        self._url = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._limit_field = "max_tokens"

    def generate(self, request: Request) -> str:
        response = self._post(request)
        if response.status_code == 400 and "max_completion_tokens" in response.text:
            self._limit_field = "max_completion_tokens"  # Newer hosted models refuse the older name.
            response = self._post(request)
        if response.status_code != 200:
            text = response.text.replace(self._key, "[key]") if self._key else response.text
            hint = " Set OPENAI_API_KEY." if response.status_code == 401 else ""
            raise Unavailable(
                f"The endpoint answered {response.status_code}: {shorten(one_line(text), 300)}{hint}"
            )
        try:
            return str(response.json()["choices"][0]["message"]["content"] or "")
        except (ValueError, LookupError, TypeError):
            raise Unavailable(
                "The endpoint's reply is not a chat completion. Does its URL end in /v1?"
            ) from None

    def _post(self, request: Request) -> httpx.Response:
        body = {
            "model": self._name,
            "messages": list(map(_message, request.turns())),
            self._limit_field: request.max_tokens,
            "temperature": request.temperature,
            "seed": request.seed,
        }
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        for delay in (*RETRY_DELAYS, None):
            try:
                response = httpx.post(self._url, json=body, headers=headers, timeout=TIMEOUT_SECONDS)
                if delay is None or response.status_code not in _WORTH_RETRYING:
                    break
            except httpx.HTTPError as error:
                if delay is None:
                    raise Unavailable(f"The endpoint cannot be reached ({type(error).__name__}).") from error
            time.sleep(delay)
        return response


def _message(turn: Turn) -> dict[str, Any]:
    parts = [*map(_image_part, turn.images), {"type": "text", "text": turn.text}]
    return {"role": turn.role, "content": parts if turn.role == "user" else turn.text}


def _image_part(image: Image.Image) -> dict[str, Any]:
    data = base64.b64encode(to_png(image)).decode()
    return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}
