"""The tools of levels 1 and 2, which see the snapshot as a knowledge base of entities."""

from typing import Any, NamedTuple

from ...corpus.records import Page
from ...corpus.words import one_line, shorten, spaced_words
from ...kg import Entity
from ...simulator import ImageHit
from ..passages import snippet_and_lead, without_repeats
from ..toolbox import Result
from .tools import Count, Length, Tools

GRAPH_TOOL = "local_graph_lookup"
_VALUES_A_RELATION = 15
_PICTURES_AN_ENTITY = 3
_PREPOSITIONS = ("at", "by", "for", "from", "in", "of", "on", "to", "with")


class Row(NamedTuple):
    entity: Entity | None
    record_id: str
    page: str
    image: str
    text: str
    score: int


class LocalTools(Tools):
    SEARCHES = ("local_text_search", "local_text_to_image_search", "local_image_search")
    OTHERS = (GRAPH_TOOL,)

    def local_text_search(self, query: str, top_k: Count = 5, max_text_chars: Length = 1200) -> Result:
        """Find entries by their text. Each comes with its picture, if it has one."""
        rows = []
        for hit in self.web.search(query, top_k):
            page = self.web.read(hit.url)
            entity = self._subject_of(page)
            pictures = [*(entity.images if entity else ()), *(image.image for image in page.images)]
            lead = one_line(page.text[: 2 * max_text_chars])
            if self.version > 1:
                lead = snippet_and_lead(hit.snippet, lead, max(max_text_chars - len(page.title) - 2, 1))
            elif not lead.startswith(hit.snippet):
                lead = f"{hit.snippet} ... {lead}"
            text = f"{page.title}: {lead}"
            rows.append(
                Row(entity, hit.id, hit.url, "".join(pictures[:1]), shorten(text, max_text_chars), hit.score)
            )
        return self._result({"query": query}, "score_t2t", rows)

    def local_text_to_image_search(
        self, query: str, top_k: Count = 5, max_text_chars: Length = 1200
    ) -> Result:
        """Find entries whose picture fits a description."""
        rows = [self._row(hit, max_text_chars) for hit in self.web.search_images(query, top_k)]
        return self._result({"query": query}, "score_t2i", rows)

    def local_image_search(self, image: str, top_k: Count = 5, max_text_chars: Length = 1200) -> Result:
        """Find entries whose picture looks like a stored one."""
        rows = [
            self._row(hit, max_text_chars)
            for hit in self.web.reverse_search(self.gallery.handle(image), top_k)
        ]
        return self._result({"query_image_provided": True}, "score_i2i", rows)

    def local_graph_lookup(self, entity: str, relation: str = "") -> Result:
        """The facts and pictures of an entity (a name or entity_id). Name a relation for all its values."""
        graph = self.web.graph
        namesakes = [] if "://" in entity else graph.find(entity, 4)
        found = namesakes[0] if namesakes else graph.entity(entity)
        relations: dict[str, list[tuple[str, str]]] = {}
        shows = dict[str, str]()
        for fact in graph.facts(found):
            if fact.object_kind == "image" and self.version > 1:
                shows.setdefault(fact.object_label, fact.predicate_label)
            if fact.object_kind in ("entity", "literal"):
                other = fact.object if fact.object_kind == "entity" else ""
                relations.setdefault(fact.predicate_label, []).append((fact.object_label, other))
        for fact in graph.facts(found, incoming=True):
            if (fact.subject_label, fact.subject) not in relations.get(fact.predicate_label, [])[:100]:
                relations.setdefault(self._reversed(fact.predicate_label), []).append(
                    (fact.subject_label, fact.subject)
                )
        asked = {
            name: values
            for name, values in relations.items()
            if relation and relation.lower() in name.lower()
        }
        shown = {
            name: values[: 200 if asked else _VALUES_A_RELATION]
            for name, values in (asked or relations).items()
        }
        pictures = {
            each: f"{shows.get(each, 'picture')} of {found.label}"
            for each in found.images[:_PICTURES_AN_ENTITY]
        }
        output: dict[str, Any] = {
            "entity_id": found.id,
            "label": found.label,
            "types": list(found.types),
            "facts": {name: [label for label, _ in values] for name, values in shown.items()},
            "values_left_out": {
                name: more for name in shown if (more := len(relations[name]) - len(shown[name]))
            },
            "other_matches": [{"entity_id": each.id, "label": each.label} for each in namesakes[1:]],
            "registered_images": [
                self.gallery.add(each, about, series="kb") for each, about in pictures.items()
            ],
        }
        if shows:
            output["pictures"] = dict(zip(output["registered_images"], pictures.values(), strict=True))
        neighbours = (other for values in shown.values() for _, other in values if other)
        return Result(output, images=tuple(pictures), entities=tuple(dict.fromkeys((found.id, *neighbours))))

    def _reversed(self, relation: str) -> str:
        """The name of a relation of which the entity is the value."""
        ends_openly = self.version > 1 and relation.rpartition(" ")[2] in _PREPOSITIONS
        return f"{relation} this entity" if ends_openly else f"is the {relation} of"

    def _subject_of(self, page: Page) -> Entity | None:
        """Many entities may link to a page; it is about the one that its title names."""
        linked = self.web.graph.linked_to(page.url, 10)
        title = spaced_words(page.title)
        named = [entity for entity in linked if spaced_words(entity.label) in title]
        return named[0] if named else linked[0] if len(linked) == 1 else None

    def _row(self, hit: ImageHit, length: int) -> Row:
        entity = next(iter(self.web.graph.linked_to(hit.image, 1)), None)
        parts = [hit.caption or hit.title]
        if entity:
            parts.insert(0, f"{entity.label}:")
            own = self.web.read(entity.pages[0]) if entity.pages else None
            if own and self._subject_of(own) == entity:
                lead = one_line(own.text[: 2 * length])
                parts.append(f"... {lead if self.version == 1 else without_repeats(parts[1], lead)}")
        return Row(entity, hit.id, hit.page_url, hit.image, shorten(" ".join(parts), length), hit.score)

    def _result(self, asked: dict[str, Any], score_key: str, rows: list[Row]) -> Result:
        results = []
        for rank, (entity, label, _, image, text, score) in enumerate(rows, 1):
            about = self._rank(rank, "rank {}: ") + self._caption(text)
            name = self.gallery.add(image, about, series="kb") if image else None
            results.append(
                {
                    "rank": rank,
                    "entity_id": entity.id if entity else label,
                    score_key: score,
                    "has_image": bool(image),
                    "text": text,
                    "image_id": name,
                }
            )
        registered = list(dict.fromkeys(row["image_id"] for row in results if row["image_id"]))
        return Result(
            {"source": "local_kb", **asked, "results": results, "registered_images": registered},
            pages=tuple(dict.fromkeys(row.page for row in rows if row.page)),
            images=tuple(dict.fromkeys(row.image for row in rows if row.image)),
            entities=tuple(dict.fromkeys(row.entity.id if row.entity else row.record_id for row in rows)),
        )
