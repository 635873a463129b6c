"""What a user may set for one model: `--model-option` and `--judge-option`."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from ...common.errors import StillwebError, describe_invalid, unknown

_SHAPE_REPLIES = {"reasoning_effort", "max_reply_tokens", "extra", "label"}
_PRICES = ("input_price", "output_price", "cached_price")
_APPLY = {
    "at an endpoint": (*_SHAPE_REPLIES, *_PRICES, "key_variable", "timeout"),
    "in this process": ("max_reply_tokens", "label", "batch"),
    "behind a relay": ("label",),
}


class ModelOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    reasoning_effort: str | None = Field(default=None, min_length=1)
    max_reply_tokens: int | None = Field(default=None, ge=1)
    """The limit of every reply, thoughts included, in place of the agent's own limits."""
    extra: dict[str, JsonValue] = Field(default_factory=dict)
    """Further fields of each request's body."""
    label: str | None = Field(default=None, min_length=1, max_length=200)
    """Tells this model from another of the same name."""
    key_variable: str | None = Field(default=None, pattern="^[A-Za-z_][A-Za-z0-9_]*$")
    timeout: float = Field(default=600, gt=0, le=86_400)
    input_price: float | None = Field(default=None, ge=0)
    """For a million tokens, as are the other prices."""
    output_price: float | None = Field(default=None, ge=0)
    cached_price: float | None = Field(default=None, ge=0)
    batch: int = Field(default=1, ge=1, le=1024)
    """How many sequences a model in this process may decode together."""

    @classmethod
    def parse(cls, given: Mapping[str, object] | None) -> Self:
        for name in (each for each in given or {} if each not in cls.model_fields):
            raise unknown("model option", name, cls.model_fields)
        try:
            options = cls.model_validate(dict(given or {}))
        except ValidationError as error:
            raise StillwebError(f"In the model's options: {describe_invalid(error)}.") from error
        if options.stated(*_PRICES) and None in (options.input_price, options.output_price):
            raise StillwebError("Rates of your own need both input_price and output_price.")
        if taken := sorted(options.extra.keys() & {"model", "messages", "tools", "stream"}):
            raise StillwebError(f"The option extra cannot set {taken[0]}, which Stillweb sets itself.")
        return options

    def stated(self, *names: str) -> dict[str, Any]:
        """Those of the options, or of all, that differ from their defaults."""
        return self.model_dump(include=set(names) or None, exclude_defaults=True)

    def identity(self) -> dict[str, Any]:
        """The options that make it another model, as far as its replies go."""
        return self.stated(*_SHAPE_REPLIES)

    def check_for(self, place: str) -> None:
        """An option that did nothing would make two runs seem to differ."""
        if idle := [name for name in self.stated() if name not in _APPLY[place]]:
            raise StillwebError(f"The option {idle[0]} does not apply to a model {place}.")
