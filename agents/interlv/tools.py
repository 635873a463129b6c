"""What the two tool sets share: crops, code and summaries."""

from typing import Annotated, Any, ClassVar

from pydantic import Field

from ...corpus.words import shorten
from ...simulator.images.boxes import pixel_box
from ..passages import whole_sentences
from ..toolbox import Result, Toolbox

Count = Annotated[int, Field(ge=1, le=20)]
Length = Annotated[int, Field(ge=1, le=20_000)]
Position = Annotated[int, Field(ge=0, le=10**9)]
Box = Annotated[list[int | float], Field(min_length=4, max_length=4)]

_LONGEST_CAPTION = 240
# The released tools take these. A frozen web has one locale, and no browser window.
_IGNORED = frozenset("country locale location hl gl viewport_width viewport_height timeout_ms".split())
# Other names that the released tools have for their picture.
_PICTURE_ARGUMENTS = ("image_url", "local_path")


class Tools(Toolbox):
    AGENT = "interlv"
    SEARCHES: ClassVar[tuple[str, str, str]]
    """The tools that search by text, from text to pictures, and by picture."""
    OTHERS: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls.NAMES = (*cls.SEARCHES, *cls.OTHERS, "image_crop", "python_eval", "summarize_text")

    def _respelled(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return {
            "image" if name in _PICTURE_ARGUMENTS else name: value
            for name, value in arguments.items()
            if name not in _IGNORED and value is not None
        }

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
        prompt = (instruction or "Sum up this text in 3 to 6 bullet points.") + (
            text and f"\n\nText:\n{text}"
        )
        return Result({"summary": self.model.reply(prompt, max_tokens=300, whole=False).prose})

    def _caption(self, text: str) -> str:
        """For the list of stored pictures, which is all that stays of a result once the next has come."""
        return shorten(text, 80) if self.version == 1 else whole_sentences(text, _LONGEST_CAPTION)

    def _rank(self, rank: int, wording: str) -> str:
        """A picture keeps its line when a later search finds it again, so a rank there would go stale."""
        return wording.format(rank) if self.version == 1 else ""
