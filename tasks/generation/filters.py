"""What a draft must pass to become a task."""

from collections import Counter
from dataclasses import replace

from ...agents import Model, Question
from ...agents.baselines.direct import direct
from ...corpus.urls import site_of
from ...corpus.words import folded_words
from ..evidence import Hop, mentions
from ..matching.match import matches
from ..oracle import TOP, Lost, Walk
from .aliases import Aliases
from .drafts import Draft
from .kinds import TaskKind
from .rims import EDGES
from .survey import Relation, Survey

FILTERS = (
    "duplicate",
    "name leaks",
    "not one answer",
    "answer dominates",
    "search reveals it",
    "oracle is lost",
    "one site",
    "model knows it",
)
_STEM = 5


class Rejected(Exception):
    """Its argument is one of `FILTERS`."""


class Filters:
    def __init__(
        self, survey: Survey, kind: str, spec: TaskKind, count: int, closed_book: Model | None
    ) -> None:
        self._survey = survey
        self._aliases = Aliases(survey)
        self._kind, self._spec = kind, spec
        self._closed_book = closed_book
        self._most_alike = -(-count // 4)
        self._answers: Counter[str] = Counter()
        self._seen: set[object] = set()

    def check(self, draft: Draft) -> Draft:
        """The draft with its answer's other forms and the oracle's pages. Cheap checks come first."""
        self._reject_if(draft.text in self._seen or _substance(draft) in self._seen, "duplicate")
        self._reject_if(any(map(self._leaks, (draft, *draft.options))), "name leaks")
        self._reject_if(any(map(self._is_ambiguous, (draft, *draft.options))), "not one answer")
        self._reject_if(self._answers[draft.answer] >= self._most_alike, "answer dominates")
        draft = replace(draft, aliases=self._aliases.of(draft)) if draft.hops else draft
        web, answers = self._survey.web, (draft.answer, *draft.aliases)
        # In a scene the answer is a region, which no snippet can hold.
        if draft.stage is None:
            shown = " ".join(f"{hit.title} {hit.snippet}" for hit in web.search(draft.question, TOP))
            self._reject_if(any(mentions(shown, answer) for answer in answers), "search reveals it")
        hops, *_ = [self._walked(each) for each in (draft, *draft.options)]
        sites = {site_of(url) for hop in hops for url in hop.pages}
        self._reject_if(len(sites) < self._spec.sites, "one site")
        if self._closed_book:
            question = f"What is {draft.riddle}?" if draft.riddle else draft.question
            images = (web.upload(draft.picture),) if draft.picture else ()
            guess = direct(Question("", question, images=images), web, self._closed_book).text
            self._reject_if(matches(guess, answers), "model knows it")
        return replace(draft, hops=tuple(map(self._with_own_page, hops)))

    def keep(self, draft: Draft) -> None:
        self._seen |= {draft.text, _substance(draft)}
        self._answers[draft.answer] += 1

    def _reject_if(self, condition: bool, name: str) -> None:
        if condition and name not in self._spec.skips:
            raise Rejected(name)

    def _walked(self, draft: Draft) -> tuple[Hop, ...]:
        if not draft.hops or "oracle is lost" in self._spec.skips:
            return draft.hops
        pictures = [draft.picture] * bool(draft.picture)
        try:
            answer, hops = Walk(self._survey.web, draft.text, self._kind, pictures=pictures).through(
                draft.hops
            )
        except Lost:
            raise Rejected("oracle is lost") from None
        self._reject_if(answer != draft.answer, "oracle is lost")
        return hops

    def _with_own_page(self, hop: Hop) -> Hop:
        """A hop over the graph can also be found on its entity's page."""
        if hop.pages or not hop.entity:
            return hop
        return replace(hop, pages=self._survey.profile(hop.entity).entity.pages[:1])

    def _leaks(self, draft: Draft) -> bool:
        hidden = [self._survey.profile(hop.entity).entity for hop in draft.hops if hop.entity]
        names = [draft.answer, *(name for entity in hidden for name in (entity.label, *entity.aliases))]
        # "Mexican pesos" names Mexico well enough.
        anchors = (self._survey.profile(anchor).label for anchor in draft.anchors)
        given = {word[:_STEM] for label in anchors for word in folded_words(label) if len(word) >= _STEM}
        stems = (word[:_STEM] for entity in hidden for word in folded_words(entity.label))
        return any(mentions(draft.text, name) for name in names) or not given.isdisjoint(stems)

    def _is_ambiguous(self, draft: Draft) -> bool:
        for hop in (each for each in draft.hops if each.source):
            values = self._survey.profile(hop.source).related.get(Relation(hop.relation, hop.reverse), [])
            if (
                hop.step in ("follow", "pick", "sift")
                and not hop.day
                and values != ([each.entity for each in hop.candidates] or [hop.entity])
            ):
                return True
        return any(map(self._has_doubtful_edge, draft.hops)) or not all(
            map(self._survey.has_own_name, draft.anchors)
        )

    def _has_doubtful_edge(self, hop: Hop) -> bool:
        """Does a thin border give the picture's edge another colour, or a rival's edge this one?"""
        if hop.origin != "pixels" or hop.attribute not in EDGES:
            return False
        rivals = (each.image for each in hop.candidates if each.entity != hop.entity)
        return self._survey.rim(hop.images[0], hop.attribute) != {hop.value} or any(
            hop.value in self._survey.rim(image, hop.attribute) for image in rivals
        )


def _substance(draft: Draft) -> object:
    """The same hops in other words are the same task."""
    hops = ((hop.step, hop.source, hop.relation, hop.entity, hop.attribute) for hop in draft.hops)
    return frozenset(hops) or draft.text
