"""The web's tools with their schemas: for function calling, MCP and the JSON API alike."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_jsonable_python

from ..common.canonical import compact_json
from ..common.errors import StillwebError, Unavailable, describe_invalid, unknown
from ..common.tool import Tool, by_name
from ..corpus.records import Page
from ..kg import Entity, Fact
from ..simulator import Hit, ImageHit, Web
from .http.limits import MAX_K, MAX_OFFSET
from .services.pictures import known_name

__all__ = ["call_tool", "tool_schemas"]

Count = Annotated[int, Field(ge=1, le=MAX_K, description="How many results.")]
Offset = Annotated[int, Field(ge=0, le=MAX_OFFSET, description="How many results to skip.")]
Picture = Annotated[str, Field(description="A picture's handle or URL, as an earlier result gave it.")]


def web_search(web: Web, query: str, k: Count = 10, offset: Offset = 0) -> list[Hit]:
    """Search web pages. The query may use "phrases", site:host and -word."""
    return web.search(query, k, offset=offset)


def read_page(web: Web, url: str) -> Page:
    """Read a page as Markdown, with its links and pictures."""
    return web.read(url)


def search_images(web: Web, query: str, k: Count = 10, offset: Offset = 0) -> list[ImageHit]:
    """Find pictures that fit a description."""
    return web.search_images(query, k, offset=offset)


def reverse_search(web: Web, image: Picture, k: Count = 10, offset: Offset = 0) -> list[ImageHit]:
    """Find pictures that look like a given one, and the pages that show them."""
    return web.reverse_search(known_name(web, image), k, offset=offset)


class Handle(BaseModel):
    image: str
    image_url: str
    width: int
    height: int

    @classmethod
    def of(cls, web: Web, image: str) -> "Handle":
        width, height = web.image(image).size
        return cls(image=web.upload(image), image_url=web.image_url(image), width=width, height=height)


def crop(
    web: Web,
    image: Picture,
    box: Annotated[list[float], Field(min_length=4, max_length=4, description="x1, y1, x2, y2")],
    units: Literal["pixels", "fraction", "thousandths"] = "pixels",
) -> Handle:
    """Cut a box out of a picture. Other tools take the handle that this gives."""
    return Handle.of(web, web.crop(known_name(web, image), box, units))


def find_entities(web: Web, query: str, k: Count = 10) -> list[Entity]:
    """Find entities of the knowledge graph by name."""
    return web.graph.find(query, k)


def entity_facts(
    web: Web,
    entity: Annotated[str, Field(description="Its id or exact name.")],
    incoming: bool = False,
    k: Count = MAX_K,
    offset: Offset = 0,
) -> list[Fact]:
    """List what the knowledge graph says of an entity, or with `incoming`, what points to it."""
    return web.graph.facts(entity, incoming=incoming)[offset : offset + k]


def sparql(web: Web, query: str) -> list[dict[str, str]]:
    """Run a SPARQL query on the knowledge graph."""
    return web.graph.sparql(query)


TOOLS = by_name(
    web_search, read_page, search_images, reverse_search, crop, find_entities, entity_facts, sparql
)


def tool_schemas(style: Literal["openai", "responses", "anthropic"] = "openai") -> list[dict[str, Any]]:
    """Describe the web's tools for function calling.

    Args:
        style: `openai` for Chat Completions, `responses` for the Responses API, or `anthropic`.

    Returns:
        The value for that API's `tools=`.

    Raises:
        StillwebError: The style is unknown.
    """
    if style not in ("openai", "responses", "anthropic"):
        raise unknown("style", style, ("openai", "responses", "anthropic"))
    key = "input_schema" if style == "anthropic" else "parameters"
    plain = [
        {"name": name, "description": tool.description, key: tool.schema()} for name, tool in TOOLS.items()
    ]
    if style == "responses":
        return [{"type": "function", **each, "strict": False} for each in plain]
    return plain if style == "anthropic" else [{"type": "function", "function": each} for each in plain]


def run_tool(web: Web, tools: Mapping[str, Tool], name: str, arguments: object) -> Any:
    if name not in tools:
        raise unknown("tool", name, tools)
    model = tools[name].arguments
    try:
        given = (
            model.model_validate_json(arguments)
            if isinstance(arguments, str)
            else model.model_validate(arguments)
        )
        return to_jsonable_python(tools[name].run(web, given))
    except ValidationError as error:
        raise StillwebError(f"In the arguments of {name}: {describe_invalid(error)}.") from error


def call_tool(web: Web, name: str, arguments: Mapping[str, Any] | str) -> str:
    """Run a tool that a model called.

    Args:
        web: The web to answer from.
        name: The tool's name, from `tool_schemas`.
        arguments: Its arguments, as a dictionary or as JSON text.

    Returns:
        The result as JSON text. A mistake of the model's comes back as `{"error": ...}`, for it to mend.

    Raises:
        Unavailable: The tool needs an index or an encoder that is not there.
    """
    try:
        result = run_tool(web, TOOLS, name, arguments)
    except Unavailable:
        raise
    except StillwebError as error:
        result = {"error": str(error)}
    return compact_json(result)
