"""The quick ways that the routes take give what the general ways give."""

from urllib.parse import urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import web_of
from stillweb.corpus.urls import normalise_url, site_of
from stillweb.corpus.words import folded_words
from stillweb.serving.http.messages import Request, json_response, quick_json_response
from stillweb.serving.services.router import Site
from stillweb.simulator import Web

_TEXTS = st.text(st.characters(max_codepoint=0xFF) | st.characters() | st.just("\ud800"))
_VALUES = st.recursive(
    _TEXTS | st.integers() | st.integers(-(10**15) + 1, 10**15 - 1).map(float) | st.booleans() | st.none(),
    lambda inner: st.lists(inner) | st.dictionaries(_TEXTS, inner),
    max_leaves=6,
)
_PIECES = st.lists(st.sampled_from([*"aaZ9//..-_~%?#:@ \té", "%41", ":80", "a" * 63]), max_size=6).map(
    "".join
)


@given(_VALUES)
def test_quick_json_has_the_same_bytes(value):
    assert quick_json_response(value) == json_response(value)


@settings(max_examples=400)
@given(st.sampled_from(["a.test", "a"]) | _PIECES, _PIECES)
def test_a_plain_url_is_read_as_the_parser_reads_it(host, path):
    url = f"http://{host}/{path}"
    assert normalise_url(url) == normalise_url(f" {url}")
    assert site_of(url) == (urlsplit(url).hostname or "")


@given(st.text(st.characters(max_codepoint=127)))
def test_ascii_has_the_same_words(text):
    assert folded_words(text) == folded_words(f"{text}…")


def test_a_panel_is_of_the_entity_that_a_search_by_name_puts_first(tmp_path):
    label, alias = "<http://www.w3.org/2000/01/rdf-schema#label>", "<http://schema.org/alternateName>"
    facts = f"""<urn:a> {label} "Old Port" . <urn:b> {label} "Port Said" . <urn:c> {label} "port" .
        <urn:d> {label} "Port"; <urn:near> <urn:a> . <urn:e> {label} "Quay"; {alias} "Port", "Wharf" .
        <urn:e> <urn:near> <urn:a>, <urn:b> ."""
    graph = web_of(tmp_path, [{"id": "a", "text": "a"}], {"facts.ttl": facts}).graph
    for name, id in {"PORT!": "urn:d", "wharf": "urn:e", "old port": "urn:a"}.items():
        assert graph.named(name) == graph.find(name)[0] == graph.named(id)
    assert [graph.named(name) for name in ("said", "old", "zebra", "")] == [None] * 4


@pytest.mark.parametrize(("score", "spelled"), [(7, b"7.0"), (10**16, b"1e+16")])
def test_retrieve_spells_any_score_as_python_does(harbour_folder, score, spelled):
    class Flat:
        def rank(self, query, allowed, expected):
            return iter([(0, score)])

    site = Site(Web.open(harbour_folder, ranker=lambda snapshot: Flat()))
    body = b'{"queries": ["a"], "return_scores": true}'
    response, _ = site.answer(Request("POST", "http://api.stillweb.test", "/retrieve", body=body))
    assert response.body.endswith(b'"score":%b}]]}' % spelled)
