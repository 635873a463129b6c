"""A tool that a model can call, derived from a function: its name, description, schema and validation."""

import inspect
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ConfigDict, create_model


class Tool:
    """The function's first parameter is what it works on. The others are the tool's arguments."""

    def __init__(self, function: Callable[..., Any], *, numbers_as_text: bool = False) -> None:
        self._function, signature = function, inspect.signature(function)
        self.name, self.description = function.__name__, inspect.getdoc(function)
        self.parameters, self.result = list(signature.parameters.values())[1:], signature.return_annotation
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default)
            for each in self.parameters
        }
        self.arguments: type[BaseModel] = create_model(
            self.name.title().replace("_", ""),
            __doc__=self.description,
            __config__=ConfigDict(extra="forbid", coerce_numbers_to_str=numbers_as_text),
            **fields,
        )

    def schema(self, *, with_titles: bool = False) -> dict[str, Any]:
        """The JSON Schema of its arguments."""
        whole = self.arguments.model_json_schema()
        for each in () if with_titles else whole["properties"].values():
            del each["title"]
        return {name: whole[name] for name in ("type", "properties", "required", "additionalProperties")}

    def run(self, subject: object, arguments: BaseModel) -> Any:
        return self._function(subject, **dict(arguments))


def by_name(*functions: Callable[..., Any]) -> dict[str, Tool]:
    return {each.name: each for each in map(Tool, functions)}
