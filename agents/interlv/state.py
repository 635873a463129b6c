"""What the agent knows at one moment of an episode."""

from dataclasses import dataclass, field

from PIL import Image

from ..episode import Question, ToolCall
from ..gallery import Stored
from .settings import Settings
from .tools import Tools


@dataclass
class State:
    question: Question
    settings: Settings
    tools: Tools
    budget: int
    calls: list[ToolCall] = field(default_factory=list)
    unseen: int = 0
    """How many of the newest calls came after the model's last turn."""
    memory: str = ""
    reasoning: str = ""
    """What the model said in its last turn, before it acted."""

    def recent_calls(self) -> list[ToolCall]:
        """The short-term memory. It never hides a result that the model has not seen yet."""
        return self.calls[-max(3 if self.settings.memory else 1, self.unseen) :]

    def attached(self) -> list[Stored]:
        """The question's own pictures always, then the newest."""
        newest = self.tools.gallery.newest(None)
        given = [each for each in self.tools.gallery.stored.values() if each.handle in self.question.images]
        return given + [each for each in newest if each not in given][: self.settings.max_images]

    def pixels(self, pictures: list[Stored]) -> list[Image.Image]:
        return [self.tools.web.image(each.handle) for each in pictures]
