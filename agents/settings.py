"""What the agents' settings share."""

from collections.abc import Mapping
from typing import ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from ..common.errors import StillwebError, describe_invalid, unknown


class AgentSettings(BaseModel):
    """The base of an agent's settings. It is a pydantic model, so a subclass lists typed fields."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @classmethod
    def complete(cls, given: Mapping[str, object], profile: str = "gpu") -> Self:
        """Check the settings that a user gave, and fill in the rest.

        Args:
            given: Values by name. They may be strings, as on a command line.
            profile: `laptop`, `gpu`, or `none` in a run with no model. It may change the defaults.

        Returns:
            All the settings.

        Raises:
            StillwebError: A name is unknown, a value is invalid, or two values rule each other out.
        """
        if given and not cls.model_fields:
            raise StillwebError(f"The agent has no settings, but was given: {', '.join(given)}.")
        for name in (each for each in given if each not in cls.model_fields):
            raise unknown("setting", name, cls.model_fields)
        try:
            return cls.model_validate(dict(given))
        except ValidationError as error:
            raise StillwebError(f"In the agent's settings: {describe_invalid(error)}.") from error


class PaperSettings(AgentSettings):
    """Of an agent that follows a paper. What goes beyond the paper is a setting of its own."""

    _BEYOND_THE_PAPER: ClassVar[tuple[str, ...]]
    _LAPTOP: ClassVar[Mapping[str, object]]
    _PAPER: ClassVar[Mapping[str, object]] = {}
    protocol: Literal["stillweb", "paper"] = "stillweb"

    @classmethod
    def complete(cls, given: Mapping[str, object], profile: str = "gpu") -> Self:
        defaults = cls._LAPTOP if profile == "laptop" else {}
        if is_paper := given.get("protocol") == "paper":
            defaults = {**dict.fromkeys(cls._BEYOND_THE_PAPER, False), **cls._PAPER}
        settings = super().complete({**defaults, **given})
        if is_paper and (on := [name for name in cls._BEYOND_THE_PAPER if getattr(settings, name)]):
            raise StillwebError(f"protocol=paper rules out {' and '.join(on)}.")
        return settings
