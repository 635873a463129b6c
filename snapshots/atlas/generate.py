"""Put the atlas together from the pinned packages."""

from ...common.progress import progress
from ...corpus.hidden import QuestionPicture, VisualFact
from ...corpus.pictures import handle_of
from ...corpus.records import Document, PictureFile
from ..world import World, WorldSource
from .factbook import read_places
from .facts import parse_facts
from .flags import appearance, draw_flag
from .graph import collect_things, place_iri, place_triples
from .sites import PlacePages, front_pages, thing_page


def generate_atlas() -> World:
    text = WorldSource("The World Factbook", "Public domain", "US Central Intelligence Agency")
    flags = WorldSource("Twemoji flags", "CC BY 4.0", "Twitter, Inc. and other contributors to Twemoji")
    hidden = WorldSource("OpenMoji flags (question pictures)", "CC BY-SA 4.0", "OpenMoji, openmoji.org")
    world = World([text, flags, hidden], [], [], [])
    places = read_places()
    by_code, facts = {place.code: place for place in places}, parse_facts(places)
    things = collect_things(places, facts)
    pages: list[Document] = []
    drawn: set[str] = set()
    # Where places share one flag, it is the most populous one's.
    for place in progress(
        sorted(places, key=lambda each: -(facts[each.code].population or 0)), "Drawing flags"
    ):
        flag, flag_url = draw_flag(place), None
        if flag and (handle := handle_of(flag.on_web)) not in drawn:
            drawn.add(handle)
            flag_url = f"https://flags.atlas.test/images/{handle.removeprefix('img_')}.png"
            flags.records.append(PictureFile(flag_url, flag_url, flag.on_web))
            entity = place_iri(place)
            world.question_pictures.append(QuestionPicture(entity, flag.for_questions))
            world.visual_facts += (VisualFact(entity, handle, *fact) for fact in appearance(place, flag))
        about = (place, facts[place.code], things[place.code], by_code, flag_url)
        pages += PlacePages(*about)
        world.triples += place_triples(*about)
    with_pages = {thing.url: thing for each in things.values() for thing in each if thing.kind != "Port"}
    pages += (thing_page(thing, facts) for thing in with_pages.values())
    text.records += [*pages, *front_pages(pages)]
    return world
