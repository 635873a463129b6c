"""Answer a short search by words on the event loop: it takes less time than a change of thread."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING

from pydantic import ValidationError

from ..simulator import Web
from ..simulator.text.query import parse_query
from .http.access import has_token
from .http.messages import Request, Response
from .tools import WebSearch

if TYPE_CHECKING:
    from ..simulator.text.replies import Replies

_SEARCH = ("POST", "/api/web_search", "application/json")
_SHORT_BODY = 300


class QuickSearch:
    def __init__(self, web: Web, token: str | None) -> None:
        self._snapshot, self._token = web._snapshot, token
        self._is_plain = type(web) is Web and web._ranker == "bm25"
        if self._pays_off():
            self._replies.result()

    def answer(self, request: Request) -> Response | None:
        """None for a request that must go the usual way, which gives the same bytes."""
        if not (
            (request.method, request.path, request.headers.get("content-type")) == _SEARCH
            and len(request.body) <= _SHORT_BODY
            and self._pays_off()
            and self._replies.done()
            and (self._token is None or has_token(request, self._token))
        ):
            return None
        try:
            asked = WebSearch.model_validate_json(request.body)
        except ValidationError:
            return None
        hits = self._replies.result().of(parse_query(asked.query), asked.k, asked.offset)
        return Response(200, hits, "application/json") if hits else None

    def _pays_off(self) -> bool:
        return self._is_plain and self._snapshot.text_index.payoff.is_reached

    @cached_property
    def _replies(self) -> "Future[Replies]":
        """In a thread, since compiling the kernel would hold up the loop for seconds."""
        return ThreadPoolExecutor(1).submit(self._load)

    def _load(self) -> "Replies":
        from ..simulator.text.replies import Replies

        replies = Replies(self._snapshot)
        replies.of(parse_query(""), 1, 0)
        return replies
