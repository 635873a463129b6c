import pytest
import rdflib

from helpers import QUERIES, python, write_harbour
from stillweb.corpus import StillwebError

PREFIX = "PREFIX : <https://kg.test/> "


@pytest.mark.parametrize(
    "query",
    [
        "SELECT ?b ?n { ?b :length ?n FILTER(?n > 12) }",
        "SELECT ?b ?n { ?b rdfs:label ?l OPTIONAL { ?b :length ?n } }",
        "SELECT ?b { { ?b a :Port } UNION { ?b :length 13 } }",
        "SELECT ?b { ?b a :Ferry MINUS { ?b :length 13 } }",
        "SELECT ?b { ?b a :Ferry FILTER NOT EXISTS { ?b :refit/:year 2001 } }",
        "SELECT ?b { ?b a :Ferry FILTER EXISTS { { SELECT ?b { ?b :length 13 } } } }",
        "SELECT ?y (COUNT(*) AS ?n) { ?b :refit [ :year ?y ] } GROUP BY ?y HAVING(COUNT(*) > 1)",
        "SELECT (AVG(?n) AS ?mean) (MAX(?n) AS ?most) { ?b :length ?n }",
        "SELECT ?b ?n { ?b :length ?n { SELECT (MAX(?m) AS ?n) { ?x :length ?m } } }",
        "SELECT ?other { :Tern (:port|^:port)+ ?other }",
        "SELECT ?b ?n { VALUES ?n { 12 99 } ?b :length ?n }",
        "SELECT (REPLACE(?l, '(e)(.)', '$2$1') AS ?r) { ?b rdfs:label ?l FILTER REGEX(?l, '^[pt]E', 'i') }",
        "SELECT ?n { ?b :length ?n } ORDER BY DESC(?n) LIMIT 2",
    ],
)
def test_solutions_equal_those_of_rdflibs_own_store(harbour, tmp_path, query):
    reference = rdflib.Graph().parse(write_harbour(tmp_path).with_name("facts.ttl"))
    expected = [
        sorted((name, str(term)) for name, term in row.asdict().items())
        for row in reference.query(PREFIX + query)
    ]
    assert expected
    assert sorted(sorted(row.items()) for row in harbour.graph.sparql(PREFIX + query)) == sorted(expected)


def test_rows_and_their_columns_do_not_follow_the_hash_seed(harbour_folder):
    code = (
        "import sys, helpers; from stillweb.simulator import Web\n"
        "for query in helpers.QUERIES: print(Web.open(sys.argv[1]).graph.sparql(query))"
    )
    outputs = {python(code, harbour_folder, PYTHONHASHSEED=seed) for seed in (1, 2, 3)}
    assert len(outputs) == 1 and len(outputs.pop().splitlines()) == len(QUERIES)


def test_solutions_are_sorted_before_they_are_cut(harbour):
    everything = harbour.graph.sparql("SELECT ?o { ?s ?p ?o FILTER isIRI(?o) }")
    assert [row["o"] for row in everything] == sorted(row["o"] for row in everything)
    assert harbour.graph.sparql("SELECT ?o { ?s ?p ?o FILTER isIRI(?o) } OFFSET 2 LIMIT 5") == everything[2:7]
    assert list(harbour.graph.sparql("SELECT * { ?z ?a ?m }")[0]) == ["z", "a", "m"]
    constructed = harbour.graph.sparql(PREFIX + "CONSTRUCT WHERE { ?b :length ?n }")
    assert [row["object"] for row in constructed] == ["13", "12", "15", "14"]
    assert harbour.graph.sparql(PREFIX + "ASK { :Tern :length 99 }") == [{"ask": "false"}]


DOUBLING = "".join(f"BIND(CONCAT(?v{n}, ?v{n}) AS ?v{n + 1}) " for n in range(40))
SQUARING = "".join(f"BIND(?v{n} * ?v{n} AS ?v{n + 1}) " for n in range(40))
DIGITS = " ".join(map(str, range(30)))


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELECT * { SERVICE <http://127.0.0.1:9/> { ?s ?p ?o } }", "SERVICE"),
        ("SELECT * { FILTER EXISTS { SERVICE <http://127.0.0.1:9/> { ?s ?p ?o } } }", "SERVICE"),
        ("SELECT * FROM <http://127.0.0.1:9/g> { ?s ?p ?o }", "FROM"),
        ("LOAD <http://127.0.0.1:9/g>", "Cannot parse"),
        ("SELECT * { ?s ?p ?o } ORDER BY RAND()", "RAND"),
        ("SELECT (NOW() AS ?t) {}", "NOW"),
        ("SELECT (STRUUID() AS ?t) {}", "STRUUID"),
        ("CONSTRUCT { [] ?p ?o } { ?s ?p ?o }", "blank node"),
        ("SELECT * { ?s nowhere:p ?o }", "nowhere"),
        ("SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i } LIMIT 1", "steps of work"),
        ("SELECT * { " + "".join(f"VALUES ?{v} {{ {DIGITS} }} " for v in "abcde") + "}", "steps of work"),
        (f"SELECT ?v40 {{ BIND('ab' AS ?v0) {DOUBLING} }}", "steps of work"),
        (f"SELECT ?v40 {{ BIND(99 AS ?v0) {SQUARING} }}", "steps of work"),
        ("SELECT * " + "{" * 40 + "}" * 40, "nests"),
        ("#" * 10_001, "at most"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals_name_their_cause(harbour, query, cause):
    with pytest.raises(StillwebError, match=cause):
        harbour.graph.sparql(query, max_work=5000)


def test_a_backtracking_pattern_is_harmless(harbour):
    assert harbour.graph.sparql(f"ASK {{ FILTER REGEX('{'a' * 80}!', '^(a+)+$') }}") == [{"ask": "false"}]
