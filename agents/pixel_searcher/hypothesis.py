"""What the first phase hands to the second."""

from dataclasses import dataclass

from ...corpus.words import folded_words, spaced_words
from ..models.json_replies import Reply

UNKNOWN = "unknown"
_NO_NAMES = ("", UNKNOWN, "none", "null", "n a", "name", "entity", "entity name", "text")
_FILLERS = ("the", "and", "edition", "model", "series")


@dataclass(frozen=True)
class Hypothesis:
    """The entity that a question is taken to point at."""

    name: str
    category: str = "object"
    """What there is to see, such as "flag" or "phone"."""
    entity_type: str = "object"
    cues: tuple[str, ...] = ()
    confidence: float = 0.5

    def __str__(self) -> str:
        cues = f"; cues: {', '.join(self.cues)}" * bool(self.cues)
        return f"{self.name} ({self.category}{cues})"

    @property
    def is_known(self) -> bool:
        """False if the search named no entity."""
        return self.name != UNKNOWN

    def differs_from(self, other: "Hypothesis") -> bool:
        """For Stillweb's own use."""
        return folded_words(self.name) != folded_words(other.name)


NOBODY = Hypothesis(UNKNOWN, confidence=0.1)


def hypothesis_in(reply: Reply) -> Hypothesis | None:
    name = reply.text("entity_name")
    if " ".join(folded_words(name)) in _NO_NAMES:
        return None
    category, entity_type = (
        reply.text(key).lower() or "object" for key in ("visual_category", "entity_type")
    )
    return Hypothesis(
        name, category, entity_type, reply.texts("key_cues", 5), reply.number("confidence", 1, 0.5)
    )


def is_attested(name: str, results: str) -> bool:
    """The lexical gate: the results hold the name, or enough of its words."""
    found = spaced_words(results)
    words = [
        word for word in folded_words(name) if (len(word) > 1 or word.isdigit()) and word not in _FILLERS
    ]
    needs = all if len(words) >= 3 or any(map(str.isdigit, name)) else any
    return spaced_words(name) in found or (bool(words) and needs(f" {word} " in found for word in words))
