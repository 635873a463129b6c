import json
import random

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import SITE, web_of, write
from stillweb.corpus import NotFound
from stillweb.kg.blank_nodes import name_blank_nodes
from stillweb.simulator import Web, build


def test_an_entity_links_to_its_page_and_picture(harbour):
    (petrel,) = harbour.graph.find("PETREL")
    assert (petrel.id, petrel.types, petrel.pages) == (
        "https://kg.test/Petrel",
        ("Ferry",),
        (SITE + "petrel.html",),
    )
    assert petrel.images == (harbour.read(petrel.pages[0]).images[0].image,)
    assert harbour.graph.linked_to(petrel.images[0]) == harbour.graph.linked_to(petrel.pages[0]) == [petrel]


def test_find_prefers_labels_then_aliases_then_parts(tmp_path):
    turtle = """@prefix r: <http://www.w3.org/2000/01/rdf-schema#> .
    @prefix s: <http://www.w3.org/2004/02/skos/core#> .
    <a> r:label "New Guinea" . <b> r:label "Conakry"; s:altLabel "Guinée"@fr, "Guinea" .
    <c> r:label "Guinea" .
    <d> r:label "Guineafowl" . <Mount_Nimba> <in> <c> ."""
    graph = web_of(tmp_path, files={"g.ttl": turtle}).graph
    assert [entity.label for entity in graph.find("guinea")] == ["Guinea", "Conakry", "New Guinea"]
    assert [entity.label for entity in graph.find("GUINEE") + graph.find("nimba")] == [
        "Conakry",
        "Mount Nimba",
    ]
    assert graph.find("") == graph.find("zzz \ud800") == []
    with pytest.raises(NotFound, match="Close: 'New Guinea'"):
        graph.facts("New")


def test_facts_in_both_directions(harbour):
    facts = {
        (fact.predicate_label, fact.object_label, fact.object_kind) for fact in harbour.graph.facts("Petrel")
    }
    assert facts >= {("length", "12", "literal"), ("port", "Orvik", "entity"), ("type", "Ferry", "other")}
    incoming = harbour.graph.facts("Port of Orvik", incoming=True)
    assert [fact.subject_label for fact in incoming] == ["Heron", "Petrel", "Skua", "Tern"]


def test_paths_equal_networkx_on_the_whole_graph(tmp_path):
    whole = networkx.gnm_random_graph(30, 45, seed=1)
    turtle = "".join(f"<n{a}> <to> <n{b}> .\n" for a, b in whole.edges)
    graph, checked = web_of(tmp_path, files={"g.ttl": turtle}).graph, 0
    for start, end in zip(range(15), range(15, 30), strict=True):
        if whole.degree[start] and whole.degree[end] and networkx.has_path(whole, start, end):
            routes = [route for route in networkx.all_shortest_paths(whole, start, end) if len(route) <= 5]
            expected = {frozenset(f"n{node}" for node in route) for route in routes}
            paths = graph.paths(f"n{start}", f"n{end}", k=100)
            assert {
                frozenset(x for fact in path for x in (fact.subject_label, fact.object_label))
                for path in paths
            } == expected
            assert graph.paths(f"n{start}", f"n{end}", predicates=["other"]) == []
            checked += bool(paths)
    assert checked >= 5


@given(
    st.sets(st.tuples(st.integers(0, 6), st.sampled_from("pq"), st.integers(0, 8)), max_size=12),
    st.integers(),
)
def test_blank_node_names_depend_on_content_alone(edges, seed):
    def named(names):
        triples = [(names[s], f"I{p}", names[o]) for s, p, o in sorted(edges)]
        return set(name_blank_nodes(random.Random(names[0]).sample(triples, len(triples))))

    blanks = [f"B{number}" for number in range(7)]
    first = named([*blanks, "Ix", "Iy"])
    assert first == named([*random.Random(seed).sample(blanks, 7), "Ix", "Iy"])
    assert len(first) == len(edges)


@pytest.mark.parametrize(("name", "count"), [("ext-bib", 169), ("ext-auto", 189)])
def test_every_syntax_gives_one_snapshot(data, tmp_path, name, count):
    reports = {build(path, tmp_path / "out") for path in (data / "formats/rdf").glob(f"{name}.*")}
    assert len(reports) == 1
    assert Web.open(tmp_path / "out").graph.sparql("SELECT (COUNT(*) AS ?n) {?s ?p ?o}") == [
        {"n": str(count)}
    ]


def test_rdf_reads_nothing_but_its_file(tmp_path):
    secret = write(tmp_path / "secret.txt", "hidden words")
    context = write(tmp_path / "context.json", '{"@context": {"name": "https://kg.test/name"}}')
    write(
        tmp_path / "in/remote.jsonld", json.dumps({"@context": [context.as_uri()], "@id": "x", "name": "y"})
    )
    write(tmp_path / "in/half.ttl", "<a> <b> <c> . <broken")
    write(
        tmp_path / "in/entity.rdf",
        f'<!DOCTYPE r [<!ENTITY e SYSTEM "{secret.as_uri()}">]><r:RDF xmlns:k="https://kg.test/" '
        'xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<r:Description r:about="x"><k:p>[&e;]</k:p></r:Description></r:RDF>',
    )
    report = build(tmp_path / "in", tmp_path / "out")
    assert [(each.file, each.reason[:16]) for each in report.skipped] == [
        ("in/half.ttl", "not valid turtle"),
        ("in/remote.jsonld", "its JSON-LD cont"),
    ]
    assert Web.open(tmp_path / "out").graph.sparql("SELECT ?s ?o {?s ?p ?o}") == [
        {"s": "https://stillweb.test/x", "o": "[]"}
    ]
