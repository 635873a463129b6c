"""The query language of results version 2."""

import time
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import encoded, pennant, web_of
from stillweb.simulator import Web, best_first
from stillweb.simulator.text import phrases, query
from stillweb.simulator.text.grammar import _with_operators, free_words, parse_query

PAGES = {
    "a": ("t.test/a/x.pdf", "Arabica beans", "Arabica coffee grows high.", "2019-05-01"),
    "b": ("t.test/b/pdf/green-beans.html", "Robusta", "Robusta coffee grows low, with beans.", "2020-01-01"),
    "c": ("t.test/c/z.htm?as=x.pdf", "Beans of Liberica", "Liberica coffee is rare.", "2021-07-09"),
    "d": ("u.test/Café_(drink)", "Tea", "Tea grows high. Arabica", None),
}


def everything(snapshot):
    class Everything:
        def rank(self, asked, allowed, expected):
            return best_first(np.full(len(allowed), 5), allowed)

    return Everything()


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    rows = [
        {"id": name, "url": f"https://{url}", "title": title, "text": text, "published": day}
        for name, (url, title, text, day) in PAGES.items()
    ]
    return web_of(tmp_path_factory.mktemp("shop"), rows)


def found(web, text, **options):
    return "".join(sorted(hit.id for hit in web.search(text, **options)))


@pytest.mark.parametrize("ranker", ["bm25", *["whoosh"] * bool(find_spec("whoosh"))])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("coffee (site:t.test/a OR site:t.test/b)", "ab"),
        ("coffee (site:t.test/a)", "a"),
        ("coffee site:t.test/a (site:t.test/c)", "ac"),
        ("grows site:(u.test | t.test/b)", "bd"),
        ("(site:u.test/Café_(drink))", "d"),
        ('"arabica coffee" OR "robusta coffee"', "ab"),
        ('"arabica coffee"|"robusta coffee"', "ab"),
        ('"arabica coffee" or "robusta coffee"', ""),
        ('"arabica coffee" OR tea', "ad"),
        ('"grows high" "arabica coffee" OR "robusta coffee"', "a"),
        ('("grows high" AND "tea") OR "is rare"', "cd"),
        ("(tea site:u.test) OR (rare site:t.test)", "cd"),
        ("robusta OR tea", "bd"),
        ("robusta OR site:u.test", "bd"),
        ('"arabica beans" OR "arabica liberica"', "a"),
        ('"high robusta" OR "beans arabica"', ""),
        ("grows -(tea OR robusta)", "a"),
        ('grows -("grows high" site:t.test)', "bd"),
        ("grows -(-tea)", "d"),
        ("intitle:beans", "ac"),
        ('INTITLE:"arabica beans"', "a"),
        ("coffee -intitle:beans", "b"),
        ("intitle:(tea OR robusta)", "bd"),
        ("intitle:tea OR inurl:green", "bd"),
        ("inurl:PDF", "abc"),
        ('inurl:"green beans"', "b"),
        ("inurl:café", "d"),
        ("coffee -inurl:/b/", "ac"),
        ("filetype:pdf", "a"),
        ("coffee filetype:html", "bc"),
        ("filetype:test", ""),
        ("grows -filetype:pdf", "bd"),
        ("before:2020", "a"),
        ("coffee after:2020", "bc"),
        ("after:2019/6 before:2021-07-09", "b"),
        ("before:2020 OR after:2021-07", "ac"),
        ("grows -after:2020", "ad"),
        ("tea before:2020-13-45", "d"),
        ("tea after:0000", "d"),
        ("OR tea OR OR", "d"),
        ('coffee ("is rare" OR site:t.test/a', "ac"),
        ('tea)) intitle:"tea', "d"),
        ("-(tea)", ""),
    ],
)
def test_operators(shop, ranker, text, expected):
    assert found(shop, text, ranker=ranker) == expected


TESTS = {
    '"grows high"': "ad",
    '"coffee grows"': "ab",
    "intitle:beans": "ac",
    "inurl:t.test": "abc",
    "filetype:html": "bc",
    "after:2020": "bc",
}
ALL = set(PAGES)
FORMULAS = st.recursive(
    st.sampled_from([(text, set(pages)) for text, pages in TESTS.items()]),
    lambda parts: (
        parts.map(lambda a: (f"-({a[0]})", ALL - a[1]))
        | st.builds(lambda a, b: (f"({a[0]} OR {b[0]})", a[1] | b[1]), parts, parts)
        | st.builds(lambda a, b: (f"({a[0]} {b[0]})", a[1] & b[1]), parts, parts)
    ),
    max_leaves=8,
)


@given(FORMULAS, st.sampled_from([0, 4000]))
def test_any_formula_allows_what_its_logic_says(shop, formula, cost):
    text, pages = formula
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(phrases, "_TOKENS_A_LOOK", cost)
        assert found(shop, f"word {text}", ranker=everything) == "".join(sorted(pages))


PIECES = [
    *'"-()| ',
    " ",
    "OR",
    "site:",
    "intitle:",
    "inurl:",
    "filetype:",
    "before:",
    "2020",
    "tea",
    "\ud800",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=20).map("".join))
def test_no_query_raises(shop, text):
    assert all(hit.score > 0 for hit in shop.search(text))
    assert all(0 <= start < end <= len(text) for start, end in free_words(text))
    plain = " ".join(filter(str.isalpha, text.split()))
    assert parse_query(plain) == _with_operators(plain) and parse_query(text)[:6] == _with_operators(text)[:6]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(" * 1990 + "intitle:tea" + ")" * 1990, "d"),
        ("-(" * 1300 + '"is rare"', "c"),
        ("tea " + '("a" OR -(b ' * 330, None),
        ("(tea " * 800, "d"),
        (" OR ".join([*(f'"w{n} high"' for n in range(260)), '"is rare"']), "c"),
        ("tea " + "x(" * 1990, "d"),
        ("tea " + "a-" * 1990, "d"),
    ],
    ids=range(7),
)
def test_long_queries_answer_at_once(shop, text, expected):
    start = time.process_time()
    assert expected in (found(shop, text), None)
    assert time.process_time() - start < 2


ENGLISH = ["Congo", "(Brazzaville)", "(the", "river),", "f(x)", "e.g.", '"New York"', "-sea", "(-40)", "1)"]


@given(st.lists(st.sampled_from([*ENGLISH, "site:a.test", "-site:b.test/x", "after", "Note:"])).map(" ".join))
def test_a_ranker_is_given_the_same_fields_as_under_version_1(text):
    old, new = query.parse_query(text), parse_query(text)
    assert new[:4] == old[:4] and list(map(set, new[4:6])) == list(map(set, old[4:6]))


def test_the_text_of_a_query_has_no_operators():
    asked = parse_query('(tea OR "green beans") intitle:café inurl:x -(milk) after:2020')
    assert asked.text == "tea green beans café"


def test_free_words():
    text = '(tae, OR Node.js) "in quotes" -not -(nor this) intitle:x site:(a.test) before:soon cofee?'
    assert [text[start:end] for start, end in free_words(text)] == ["tae", "Node.js", "cofee"]


def test_pictures_take_the_address_title_and_date_of_their_pages(tmp_path):
    files = {
        "cdn/red.png": encoded(pennant("red"), "PNG"),
        "cdn/blue.jpeg": encoded(pennant("blue"), "JPEG"),
        "old/a.md": "---\ndate: 2001-02-03\n---\n# Signals\n\n![A red flag](../cdn/red.png)",
        "new/b.md": "---\ndate: 2021-02-03\nlang: fr\n---\n# Bateaux\n\n![Flag, chevaux](../cdn/blue.jpeg)",
    }
    web = web_of(tmp_path, ["filler"], files, base_url="https://p.test/")
    for text, expected in [
        ("flag", "blue red"),
        ('"no such flag"', "blue red"),
        ("flag site:p.test/old", "red"),
        ("flag filetype:jpg", "blue"),
        ("flag inurl:red OR after:2020", "blue red"),
        ("flag before:2020", "red"),
        ("flag intitle:signals", "red"),
        ("flag -(red OR green)", "blue"),
        ("cheval", "blue"),
    ]:
        names = sorted(hit.image_url.split("/")[-1].split(".")[0] for hit in web.search_images(text))
        assert " ".join(names) == expected, text


@pytest.mark.parametrize(
    ("text", "is_shown"),
    [
        ('coffee "not on it"', True),
        ("coffee (site:fake.test OR site:t.test/a)", True),
        ("coffee (site:u.test OR inurl:green)", False),
        ("intitle:coffee filetype:pdf", True),
        ("coffee -intitle:news", False),
        ("coffee after:2000", False),
    ],
)
def test_a_planted_page_obeys_the_operators(shop, text, is_shown):
    plant = {"url": "https://fake.test/x.pdf", "title": "Coffee news", "text": "It is blue."}
    web = Web.open(shop._snapshot.folder, conditions={"plant": [plant]})
    assert (plant["url"] in [hit.url for hit in web.search(text)]) == is_shown
