"""What conditions there are, and how they are written."""

import os
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ...common.canonical import digest
from ...common.errors import StillwebError, describe_invalid
from ...corpus.readers.streams import read_toml
from ...corpus.urls import normalise_url, with_scheme
from ..text.registry import RANKERS

MILLION = 10**6


def _address(spelled: str) -> str:
    url = normalise_url(with_scheme(spelled))
    if url is None:
        raise ValueError(f"{spelled!r} is not a host or a URL")
    return url


def _or_only(field: str) -> BeforeValidator:
    """A bare number stands for the table's main field."""
    return BeforeValidator(lambda value: {field: value} if isinstance(value, int | float) else value)


Share = Annotated[float, Field(ge=0, le=1)]
Address = Annotated[str, AfterValidator(_address)]
OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str | Mapping) else value)
Tool = Literal["search", "read", "search_images", "reverse_search", "crop", "graph"]
FaultKind = Literal["rate_limit", "timeout", "empty"]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Hide(_Table):
    sites: Annotated[tuple[Address, ...], OneOrMany] = ()
    urls: Annotated[tuple[str, ...], OneOrMany] = ()
    """Of pages and pictures, or pictures' handles."""
    hop: int | None = None
    """In a run: each task's gold evidence at this hop, counted from 1, or from the end if negative."""


class Paywall(_Table):
    share: Share = 0
    sites: Annotated[tuple[Address, ...], OneOrMany] = ()


class Plant(_Table):
    url: Address
    title: str
    text: str
    rank: int = Field(default=1, ge=1)
    query: str = ""
    """It is a result for queries that have all these words. By default, any word of its title will do."""


class Faults(_Table):
    rate: Share = 0
    kinds: Annotated[tuple[FaultKind, ...], OneOrMany, Field(min_length=1)] = (
        "rate_limit",
        "timeout",
        "empty",
    )


class Conditions(_Table):
    seed: int = 0
    drift: Share = 0
    as_of: date | None = None
    hide: Hide = Hide()
    paywall: Annotated[Paywall, _or_only("share")] = Paywall()
    language: Annotated[tuple[Annotated[str, Field(pattern="^[a-z]{2,3}$")], ...], OneOrMany] = ()
    plant: Annotated[tuple[Plant, ...], OneOrMany] = ()
    faults: Annotated[Faults, _or_only("rate")] = Faults()
    degrade: Share = 0
    off: Annotated[tuple[Tool, ...], OneOrMany] = ()
    ranker: str | None = None
    k: int | None = Field(default=None, ge=1)

    def draw(self, *about: object) -> int:
        """A number below a million, which depends only on the seed and on what it is drawn for."""
        return int(digest([self.seed, *about])[:15], 16) % MILLION

    def happens(self, share: float, *about: object) -> bool:
        """What happens at one strength also happens at every greater one."""
        return share > 0 and self.draw(*about) < round(share * MILLION)

    def stated(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


def load_conditions(given: str | os.PathLike[str] | Mapping[str, Any]) -> Conditions:
    try:
        fields = dict(given) if isinstance(given, Mapping) else read_toml(Path(given), "conditions")
        conditions = Conditions.model_validate(fields)
    except ValidationError as error:
        raise StillwebError(f"In the conditions: {describe_invalid(error)}.") from error
    if conditions.ranker is not None:
        RANKERS[conditions.ranker]
    if conditions.hide.hop == 0:
        raise StillwebError("In the conditions: hide.hop counts from 1, or from -1 for the last.")
    return conditions
