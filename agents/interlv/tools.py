"""What the two tool sets share: calling a tool by name, crops, code and summaries."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, ClassVar

from pydantic import Field, ValidationError, validate_call

from ...corpus.errors import StillwebError, Unavailable
from ...simulator import Web
from ...simulator.images.boxes import pixel_box
from ..episode import ToolCall
from ..model import Model
from . import prompts
from .actions import Action
from .gallery import Gallery, InvalidAction

Count = Annotated[int, Field(ge=1, le=20)]
Length = Annotated[int, Field(ge=1, le=20_000)]
Position = Annotated[int, Field(ge=0, le=10**9)]
Box = Annotated[list[int | float], Field(min_length=4, max_length=4)]

# The released tools take these. A frozen web has one locale, and no browser window.
_IGNORED = frozenset("country locale location hl gl viewport_width viewport_height timeout_ms".split())
# Other names that the released tools have for their picture.
_PICTURE_ARGUMENTS = ("image_url", "local_path")


@dataclass(frozen=True)
class Result:
    output: dict[str, Any]
    pages: tuple[str, ...] = ()
    images: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()


@cache
def _validated(method: Callable[..., Result]) -> Callable[..., Result]:
    return validate_call(config={"coerce_numbers_to_str": True})(method)


class Tools:
    """A tool is a method; its signature and docstring are what the model reads."""

    SEARCHES: ClassVar[tuple[str, str, str]]
    """The tools that search by text, from text to pictures, and by picture."""
    OTHERS: ClassVar[tuple[str, ...]] = ()

    def __init__(self, web: Web, model: Model, gallery: Gallery) -> None:
        self.web = web
        self.model = model
        self.gallery = gallery
        self.names = [*self.SEARCHES, *self.OTHERS, "image_crop", "python_eval", "summarize_text"]

    def parameters(self, name: str) -> list[inspect.Parameter]:
        return list(inspect.signature(getattr(self, name)).parameters.values())

    def described(self, name: str) -> str:
        listed = (
            each.name if each.default is each.empty else f"{each.name}={each.default!r}"
            for each in self.parameters(name)
        )
        return f"{name}({', '.join(listed)}): {inspect.getdoc(getattr(self, name))}"

    def call(self, action: Action) -> ToolCall:
        """The model's mistakes go back to it. A missing model or index fails the episode instead."""
        try:
            result = self._run(action)
        except Unavailable:
            raise
        except StillwebError as error:
            return ToolCall(
                action.tool, action.arguments, error=str(error), valid=not isinstance(error, InvalidAction)
            )
        self.gallery.bring_forward(result.images)
        return ToolCall(action.tool, action.arguments, **vars(result))

    def _run(self, action: Action) -> Result:
        if action.problem:
            raise InvalidAction(action.problem)
        if action.tool not in self.names:
            raise InvalidAction(
                f"There is no tool {action.tool[:80]!r}. The tools are: {', '.join(self.names)}."
            )
        arguments = {
            "image" if name in _PICTURE_ARGUMENTS else name: value
            for name, value in action.arguments.items()
            if name not in _IGNORED and value is not None
        }
        known = {each.name for each in self.parameters(action.tool)}
        try:
            if arguments.keys() <= known:
                return _validated(getattr(type(self), action.tool))(self, **arguments)
            wrong = sorted(arguments.keys() - known)
        except ValidationError as error:
            # pydantic's wording changes between releases, and this text goes on the tape.
            wrong = sorted({str(finding["loc"][0]) for finding in error.errors()})
        raise InvalidAction(
            f"Missing, unknown or unusable: {', '.join(wrong)}. Use {self.described(action.tool)}"
        )

    def image_crop(self, image: str, bbox: Box) -> Result:
        """Cut out [x1, y1, x2, y2], each 0 to 1000, and store it as a new picture."""
        source = self.gallery.handle(image)
        size, crop = self.web.image(source).size, self.web.crop(source, bbox, "thousandths")
        output = {
            "bbox_1000": bbox,
            "bbox_pixels": list(pixel_box(bbox, "thousandths", size)),
            "image_size": list(size),
            "registered_image": self.gallery.add_crop(image, crop, bbox),
        }
        return Result(output, images=(crop,))

    def python_eval(self, code: str) -> Result:
        """Run plain Python, with no files, network or clock."""
        return Result(self.model.run_python(code))

    def summarize_text(self, text: str, instruction: str = "") -> Result:
        """Condense a text, as the instruction says."""
        return Result({"summary": self.model.ask(prompts.summary(text, instruction), max_tokens=300)})
