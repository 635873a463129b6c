"""What the agents' settings share."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from ..common.errors import StillwebError, describe_invalid, unknown


class AgentSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @classmethod
    def _parse(cls, defaults: Mapping[str, object], given: Mapping[str, object]) -> Self:
        for name in given:
            if name not in cls.model_fields:
                raise unknown("setting", name, cls.model_fields)
        try:
            return cls.model_validate({**defaults, **given})
        except ValidationError as error:
            raise StillwebError(f"In the agent's settings: {describe_invalid(error)}.") from error


class PaperSettings(AgentSettings):
    """Of an agent that follows a paper. What goes beyond the paper is a setting of its own."""

    protocol: Literal["stillweb", "paper"] = "stillweb"

    def _rule_out_for_paper(self, *names: str) -> None:
        if self.protocol == "paper" and (on := [name for name in names if getattr(self, name)]):
            raise StillwebError(f"protocol=paper rules out {' and '.join(on)}.")
