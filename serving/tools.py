"""The web's tools with their schemas: for function calling, MCP and the JSON API alike."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import to_jsonable_python

from ..common.canonical import compact_json
from ..common.errors import StillwebError, Unavailable, describe_invalid, unknown
from ..corpus.records import Page
from ..kg import Entity, Fact
from ..simulator import Hit, ImageHit, Web
from .http.limits import MAX_K, MAX_OFFSET
from .services.pictures import known_name

__all__ = ["call_tool", "tool_schemas"]

Count = Annotated[int, Field(ge=1, le=MAX_K, description="How many results.")]
Offset = Annotated[int, Field(ge=0, le=MAX_OFFSET, description="How many results to skip.")]
Picture = Annotated[str, Field(description="A picture's handle or URL, as an earlier result gave it.")]


class Tool(BaseModel):
    """A subclass's fields are the arguments, and its docstring is what a model reads."""

    model_config = ConfigDict(extra="forbid")
    name: ClassVar[str]

    def run(self, web: Web) -> Any:
        raise NotImplementedError


class WebSearch(Tool):
    """Search web pages. The query may use "phrases", site:host and -word."""

    name = "web_search"
    query: str
    k: Count = 10
    offset: Offset = 0

    def run(self, web: Web) -> list[Hit]:
        return web.search(self.query, self.k, offset=self.offset)


class ReadPage(Tool):
    """Read a page as Markdown, with its links and pictures."""

    name = "read_page"
    url: str

    def run(self, web: Web) -> Page:
        return web.read(self.url)


class SearchImages(Tool):
    """Find pictures that fit a description."""

    name = "search_images"
    query: str
    k: Count = 10
    offset: Offset = 0

    def run(self, web: Web) -> list[ImageHit]:
        return web.search_images(self.query, self.k, offset=self.offset)


class ReverseSearch(Tool):
    """Find pictures that look like a given one, and the pages that show them."""

    name = "reverse_search"
    image: Picture
    k: Count = 10
    offset: Offset = 0

    def run(self, web: Web) -> list[ImageHit]:
        return web.reverse_search(known_name(web, self.image), self.k, offset=self.offset)


class Handle(BaseModel):
    image: str
    image_url: str
    width: int
    height: int

    @classmethod
    def of(cls, web: Web, image: str) -> "Handle":
        width, height = web.image(image).size
        return cls(image=web.upload(image), image_url=web.image_url(image), width=width, height=height)


class Crop(Tool):
    """Cut a box out of a picture. Other tools take the handle that this gives."""

    name = "crop"
    image: Picture
    box: Annotated[list[float], Field(min_length=4, max_length=4, description="x1, y1, x2, y2")]
    units: Literal["pixels", "fraction", "thousandths"] = "pixels"

    def run(self, web: Web) -> Handle:
        return Handle.of(web, web.crop(known_name(web, self.image), self.box, self.units))


class FindEntities(Tool):
    """Find entities of the knowledge graph by name."""

    name = "find_entities"
    query: str
    k: Count = 10

    def run(self, web: Web) -> list[Entity]:
        return web.graph.find(self.query, self.k)


class EntityFacts(Tool):
    """List what the knowledge graph says of an entity, or with `incoming`, what points to it."""

    name = "entity_facts"
    entity: Annotated[str, Field(description="Its id or exact name.")]
    incoming: bool = False
    k: Count = MAX_K
    offset: Offset = 0

    def run(self, web: Web) -> list[Fact]:
        return web.graph.facts(self.entity, incoming=self.incoming)[self.offset : self.offset + self.k]


class Sparql(Tool):
    """Run a SPARQL query on the knowledge graph."""

    name = "sparql"
    query: str

    def run(self, web: Web) -> list[dict[str, str]]:
        return web.graph.sparql(self.query)


TOOLS: dict[str, type[Tool]] = {tool.name: tool for tool in Tool.__subclasses__()}


def parameters_of(tool: type[BaseModel]) -> dict[str, Any]:
    schema = tool.model_json_schema()
    properties = {
        name: {key: value for key, value in each.items() if key != "title"}
        for name, each in schema["properties"].items()
    }
    return {
        "type": "object",
        "properties": properties,
        "required": schema["required"],
        "additionalProperties": False,
    }


def tool_schemas(style: Literal["openai", "responses", "anthropic"] = "openai") -> list[dict[str, Any]]:
    """The value for `tools=` in OpenAI's Chat Completions or Responses API, or Anthropic's Messages API."""
    if style not in ("openai", "responses", "anthropic"):
        raise unknown("style", style, ("openai", "responses", "anthropic"))
    key = "input_schema" if style == "anthropic" else "parameters"
    plain = [
        {"name": name, "description": tool.__doc__, key: parameters_of(tool)} for name, tool in TOOLS.items()
    ]
    if style == "responses":
        return [{"type": "function", **each, "strict": False} for each in plain]
    return plain if style == "anthropic" else [{"type": "function", "function": each} for each in plain]


def run_tool(web: Web, tools: Mapping[str, type[Tool]], name: str, arguments: object) -> Any:
    if name not in tools:
        raise unknown("tool", name, tools)
    try:
        parse = tools[name].model_validate_json if isinstance(arguments, str) else tools[name].model_validate
        return to_jsonable_python(parse(arguments).run(web))  # type: ignore[arg-type]
    except ValidationError as error:
        raise StillwebError(f"In the arguments of {name}: {describe_invalid(error)}.") from error


def call_tool(web: Web, name: str, arguments: Mapping[str, Any] | str) -> str:
    """The result as JSON text. A mistake of the model's comes back as {"error": ...}, for it to mend."""
    try:
        result = run_tool(web, TOOLS, name, arguments)
    except Unavailable:
        raise
    except StillwebError as error:
        result = {"error": str(error)}
    return compact_json(result)
