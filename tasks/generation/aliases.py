"""The other right answers to a draft."""

from collections import defaultdict
from functools import cached_property

from ...corpus.colours import ZONES
from ...corpus.words import folded_words
from ..evidence import mentions
from .drafts import Draft
from .names import forms_of, money_forms
from .survey import Profile, Survey
from .wording import in_words

_SHADES = {
    "yellow": ("golden yellow",),
    "blue": ("navy", "royal blue", "pale blue"),
    "red": ("bright red", "scarlet", "maroon"),
}


class Aliases:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey

    def of(self, draft: Draft) -> tuple[str, ...]:
        """Those that it has, then each derived form that neither its words nor another entity have."""
        last = draft.hops[-1]
        if last.attribute in ZONES:
            derived = list(_SHADES.get(draft.answer, ()))
        elif last.entity and last.label == draft.answer:
            derived = self._derived(self._survey.profile(last.entity))
        else:
            derived = []
        new = (each for each in derived if each != draft.answer and not mentions(draft.text, each))
        return tuple(dict.fromkeys((*draft.aliases, *new)))

    def _derived(self, own: Profile) -> list[str]:
        # With no type, the relations that lead to it say what it is, as "currency" does.
        kinds = [in_words(each) for each in own.entity.types or [r.label for r in own.related if r.reverse]]
        forms = forms_of(own.label, kinds)
        if any(mentions(kind, "currency") for kind in kinds):
            forms += self._as_money(own)
        sorts = ("", *own.entity.types)
        return [
            form
            for form in forms
            if all(self._bearers.get((sort, _key(form)), set()) <= {own.entity.id} for sort in sorts)
        ]

    def _as_money(self, own: Profile) -> list[str]:
        profile = self._survey.profile
        users = [profile(each) for r, others in own.related.items() if r.reverse for each in others]
        languages = [
            profile(each).label
            for user in users[:1]
            for relation, others in user.related.items()
            if mentions(in_words(relation.label), "language")
            for each in others
        ]
        return money_forms(own.label, [user.label for user in users], languages)

    @cached_property
    def _bearers(self) -> dict[tuple[str, str], set[str]]:
        """Who goes by each name. A stated name is under no type, and a derived one under its bearer's."""
        bearers: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for entity in map(self._survey.web.graph.entity, self._survey.entities):
            for name in (entity.label, *entity.aliases):
                bearers["", _key(name)].add(entity.id)
            forms = forms_of(entity.label, [in_words(each) for each in entity.types])
            # The last word of a name could mean it too, as "Guinea" could mean Papua New Guinea.
            forms += [form.rpartition(" ")[2] for form in forms]
            for sort in entity.types or ("",):
                for form in forms:
                    bearers[sort, _key(form)].add(entity.id)
        return bearers


def _key(name: str) -> str:
    return "".join(word for word in folded_words(name) if word != "the")
