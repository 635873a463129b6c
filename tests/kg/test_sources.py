import json
import logging
import re

import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

from helpers import BOATS, TESTS, chat_server, encoded, pennant, web_of, write, write_rows
from stillweb.evaluation import RunSettings, generate_tasks, run
from stillweb.kg.rdf import read_rdf
from stillweb.kg.rdflib_terms import key_of
from stillweb.simulator import Web, build

TRIPLES = (
    "Petrel\thome port\tOrvik\nHeron\thome port\tOrvik\nHeron\tlength\t13\n"
    '/m/0abc\thome port\tVelm\n/m/0abc\tlabel\tGrey Tern\nHeron\tlength\t"13 m"@en\n'
)


def facts(web, name):
    return {
        (fact.predicate_label, fact.object_label)
        for fact in web.graph.facts(name)
        if fact.object_kind in ("entity", "literal")
    }


@pytest.mark.parametrize(
    "saved",
    [TRIPLES, ("Head\tRelation\tTail\n" + TRIPLES).replace("\n", "\r\n").encode("utf-16")],
    ids=range(2),
)
def test_triples_and_a_picture_folder_are_a_searchable_web(tmp_path, saved):
    pictures = {
        "images/Heron.png": encoded(pennant("green")),
        "images/m.0abc/1.png": encoded(pennant("blue")),
    }
    web = web_of(tmp_path, files={"train.txt": saved, **pictures})
    assert facts(web, "Heron") == {("home port", "Orvik"), ("length", "13"), ("length", "13 m")}
    assert web.read(web.search("Orvik")[0].url).text == "Heron, Petrel, home port: Orvik."
    hit = web.reverse_search(pennant("blue"))[0]
    assert (hit.title, web.graph.entity("Grey Tern").pages) == ("Grey Tern", (hit.page_url,))
    assert web.read(web.read(hit.page_url).links[0].url).title == "Velm"


def test_entities_get_pages_whatever_their_iri_and_beside_real_pages_only_if_asked(tmp_path):
    graph = "@prefix : <https://kg.test/v#> . :Velm :keeper <urn:x:Ada>, [ <http://schema.org/name> 'Bo' ] ."
    web = web_of(tmp_path, files={"facts": graph})
    assert [web.read(web.graph.entity(name).pages[0]).title for name in ("Velm", "Ada", "Bo")] == [
        "Velm",
        "Ada",
        "Bo",
    ]
    own = graph + ":Velm <http://schema.org/url> <https://stillweb.test/0> ."
    for asked, titles in ((None, [""]), (True, ["", "Ada", "Bo"])):
        web = web_of(tmp_path, ["Velm's own page"], {"facts": own}, entity_pages=asked)
        assert sorted(hit.title for hit in web.search("Velm")) == titles


def test_a_plain_site_gets_a_graph_that_yields_tasks(tmp_path):
    files = {"index.html": "<title>Home - Wiki</title><p>Boats"}
    for (name, colour), keeper in zip(BOATS.items(), ("Ada", "Bo", "Cy", "Di"), strict=True):
        files[f"{colour}.png"] = encoded(pennant(colour, (120, 80)))
        files[f"{name}.html"] = (
            f"<title>{name} - Wiki</title><p>{keeper} is the skipper of the {name}.</p><table "
            "class='infobox'>"
            f"<tr><td colspan=2><img src='{colour}.png'><tr><th>Skipper:<td><a "
            f"href='{keeper}.html'>{keeper}</a>"
            "<sup class='reference'>[1]</sup><tr><th>Tonnage<td>1,200</table>"
        )
        stated = {"@type": "Person", "name": keeper, "birthPlace": {"name": "Orvik"}}
        files[f"{keeper}.html"] = (
            f"<title>About</title><script type='application/ld+json'>{json.dumps(stated)}</script><p>Hello"
        )
    web = web_of(tmp_path, files=files)
    assert facts(web, "Tern") == {("skipper", "Cy"), ("links to", "Cy"), ("tonnage", "1200")}
    assert facts(web, "Cy") == {("birth place", "Orvik")} and web.graph.entity("Cy").types == ("Person",)
    assert generate_tasks(tmp_path / "snapshot", "level1", 2, tmp_path / "tasks.jsonl").tasks == 2
    assert not web_of(tmp_path, files=files, derive_graph=False).graph.find("Tern")


def test_a_manuals_order_of_pages_yields_tasks_that_the_oracle_follows_by_links(tmp_path):
    files, titles = {}, ("Mooring", "Rigging", "Steering", "Weather")
    for number, (title, colour) in enumerate(zip(titles, BOATS.values(), strict=True)):
        files[f"{number}.png"] = encoded(pennant(colour, (120, 80)))
        links = f"<a href='{number - 1}.html'>Back</a><a rel=next href='{number + 1}.html'>Next</a>"
        files[f"{number}.html"] = (
            f"<title>{title}</title><nav>{links}</nav><p>Part {number}<img src='{number}.png'>"
        )
    web_of(tmp_path, files=files)
    generate_tasks(tmp_path / "snapshot", "ground", 3, tmp_path / "tasks.jsonl")
    result = run(
        tmp_path / "snapshot", tmp_path / "tasks.jsonl", tmp_path / "run", RunSettings(agent="oracle")
    )
    assert (result.episodes, result.metrics["recall_iou50"]) == (3, 1.0)


def test_the_documented_recipe_joins_interlvs_records_to_pictures_and_triples(data, tmp_path, caplog):
    recipe = next(
        each
        for each in re.findall(
            r"```toml\n(.*?)```", (TESTS.parent / "docs/sources.md").read_text("utf-8"), re.DOTALL
        )
        if "kgdb" in each
    )
    write(
        tmp_path / "interlv_search_kgdb.jsonl",
        (data / "interlv-kgdb/interlv_search_kgdb.jsonl.gz").read_bytes(),
    )
    write(tmp_path / "image/Q1000001.jpg", encoded(pennant("red"), "JPEG"))
    write(tmp_path / "triples.tsv", "Q1000001\tP175\tQ100188\nP175\tlabel\tperformer\n")
    report = build(
        write(tmp_path / "recipe.toml", recipe), tmp_path / "kb", image_encoder="none", strict=True
    )
    assert (report.pages, report.entities) == (14_943, 14_943)
    assert ("performer", "Cluj-Napoca") in facts(Web.open(tmp_path / "kb"), "Gold Cobra")
    rows = [
        {"question": "What colour is it?", "answer": "red", "entity_qid": qid}
        for qid in ("Q1000001", "Q100188")
    ]
    steps = []

    def respond(prompt, *request):
        return "<done>red</done>" if "Latest results" in prompt else "<query>Gold Cobra album</query>"

    with chat_server(respond) as url, caplog.at_level(logging.WARNING):
        settings = RunSettings(
            model="m", endpoint=url, image_ranker="basic", agent_settings={"memory": False}
        )
        result = run(
            tmp_path / "kb",
            write_rows(tmp_path / "level1.jsonl", rows),
            tmp_path / "run",
            settings,
            on_step=lambda _, step: steps.append(step),
        )
    assert "1 of 2 tasks have no picture" in caplog.text
    assert steps[0].calls[0].output["results"][0]["has_image"] and [
        mark.retrieved for mark in result.scores.marks
    ] == [True, False]


@given(st.lists(st.tuples(st.text(), st.sampled_from([None, "en", "pt-BR"])), max_size=4), st.booleans())
def test_plain_lines_of_n_triples_read_as_rdflib_reads_them(tmp_path_factory, literals, has_blank):
    graph, node = rdflib.Graph(), rdflib.URIRef("https://kg.test/é#a")
    for each in (node, *(rdflib.Literal(text, language) for text, language in literals), rdflib.Literal(1)):
        graph.add((node, node, each))
    path = write(
        tmp_path_factory.mktemp("nt") / "a.nt", graph.serialize(format="nt") + "_:a <a:b> _:a .\n" * has_blank
    )
    read = []
    read_rdf(path, "https://kg.test/", read.append)
    assert {each for each in read if each[0][0] != "B"} == {tuple(map(key_of, each)) for each in graph}
    assert len(read) == len(graph) + has_blank
