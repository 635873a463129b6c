import re
import shutil
import tomllib

import pytest

from helpers import TESTS
from stillweb.common.canonical import digest
from stillweb.corpus import NotFound, StillwebError
from stillweb.corpus.hidden import question_pictures, visual_facts
from stillweb.corpus.pictures import handle_of
from stillweb.simulator import Web
from stillweb.simulator.builder import built_in as worlds
from stillweb.simulator.storage.snapshot import locate
from stillweb.snapshots.atlas import EXPECTED_ID, PACKAGES


@pytest.fixture(scope="module")
def pages(atlas):
    stored = atlas._snapshot.corpus.pages
    return [stored.page(number) for number in range(len(stored))]


def test_the_id_and_results_are_pinned(atlas):
    queries = (
        "highest point of Peru",
        "landlocked copper exporter",
        '"Ring of Fire" -Japan',
        "São Tomé capital",
    )
    results = [[vars(hit) for hit in atlas.search(query)] for query in queries]
    assert (atlas.id, digest(results)[:16]) == (EXPECTED_ID, "32c044ad0e7edaff")


def test_the_packages_that_shape_it_are_pinned():
    dependencies = tomllib.loads((TESTS.parent / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {f"{name}=={version}" for name, version in PACKAGES.items()} <= set(dependencies)


def test_the_graph_holds_what_an_atlas_should(atlas):
    facts = {(fact.predicate_label, fact.object_label) for fact in atlas.graph.facts("Republic of Peru")}
    assert facts >= {
        ("capital", "Lima"),
        ("borders", "Chile"),
        ("main language", "Quechua"),
        ("currency", "nuevo sol"),
        ("highest point", "Nevado Huascaran"),
        ("key port", "Iquitos"),
        ("main export partner", "China"),
    }


def test_every_link_leads_to_a_page_and_sites_link_to_each_other(pages):
    sites = {page.url: page.site for page in pages}
    assert {link.url for page in pages for link in page.links} == set(sites)
    assert len({page.site for page in pages if any(sites[link.url] != page.site for link in page.links)}) == 5


def test_question_flags_are_not_on_the_web(atlas):
    entities = {fact.entity: fact.image for fact in visual_facts(locate("atlas"))}
    assert len(entities) > 225
    for entity, on_web in entities.items():
        (drawing,) = question_pictures(locate("atlas"), entity)
        assert atlas.graph.entity(entity).images == (on_web,)
        with pytest.raises(NotFound):
            atlas.image(handle_of(drawing))


def test_no_tool_tells_what_a_flag_looks_like(atlas, pages, tmp_path):
    facts = visual_facts(locate("atlas"))
    colours = {fact.entity.rpartition("/")[2]: fact.value for fact in facts if fact.attribute == "colours"}
    assert (colours["japan"], colours["germany"]) == ("red, white", "black, red, yellow")
    literals = [
        row["o"] for row in atlas.graph.sparql("SELECT DISTINCT ?o { ?s ?p ?o FILTER isLiteral(?o) }")
    ]
    public = "\n".join([*literals, *(page.text for page in pages if page.site != "flags.atlas.test")])
    assert re.findall(r"(?i).*\bflags?\b.*", public) == ["flag"]
    assert not [fact for fact in facts if fact.attribute == "description" and fact.value[:60] in public]
    assert all(len(page.text) < 80 for page in pages if page.site == "flags.atlas.test")
    shutil.copytree(locate("atlas"), tmp_path / "copy", ignore=shutil.ignore_patterns("hidden"))
    assert Web.open(tmp_path / "copy").search("flag of Japan") == atlas.search("flag of Japan")


def test_a_flag_drawn_with_other_pixels_is_an_error(atlas):
    flag = atlas.image(atlas.graph.entity("Peru").images[0])
    flag.putpixel((0, 0), (1, 2, 3))
    with pytest.raises(StillwebError, match="resvg-py=="):
        worlds.StoredVectors().encode([flag], "image")
