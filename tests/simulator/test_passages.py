"""How the `web` ranker cuts pages and snippets. This needs no model."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillweb.simulator.forgiving.passages import passages, plain, snippet

PIECES = [
    "# ",
    "**",
    "|",
    "---",
    "\n",
    "\n\n",
    " ",
    ". ",
    ": ",
    "[",
    "](x)",
    "`",
    "Word",
    "long " * 40,
    "7",
    "東。",
]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("## Background\n\nPeru is old.", "Background: Peru is old."),
        ("A **bold _and slanted_** word", "A bold and slanted word"),
        ("See [the map](https://a.test/m) and ![a flag](f.png).", "See the map and a flag."),
        ("| Day | Hours |\n| --- | --- |\n| Monday | 9 |", "Day · Hours Monday · 9"),
        ("- one\n- two\n> three", "one two three"),
        ("```python\nx = 1\n```", "x = 1"),
        ("snake_case_name is 2 * 3 * 4, and C# is #1", "snake_case_name is 2 * 3 * 4, and C# is #1"),
    ],
)
def test_marks_go_and_text_stays(markdown, expected):
    assert " ".join(plain(markdown).split()) == expected


def test_a_label_is_a_passage_beside_its_line_and_a_bare_number_is_none():
    assert list(passages("Capital: Lima\n\n1,285\n\nIt is dry. So is Ica.")) == [
        (0, "Capital: Lima"),
        (0, "Capital:"),
        (22, "It is dry."),
        (33, "So is Ica."),
    ]


def test_a_snippet_has_the_best_passage_first_and_shows_nothing_twice():
    sentences = [
        f"Sentence {name} goes on and on until it is well over sixty letters long." for name in "ABC"
    ]
    text = " ".join(sentences)
    a, b, c = (start for start, _ in passages(text))
    assert snippet(text, [c, a, a]) == f"{sentences[2]} ... {sentences[0]} {sentences[1]}"
    assert snippet(text, [b]) == " ".join(sentences[1:])


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.randoms())
def test_any_text_gives_short_passages_in_order_and_a_short_snippet(text, chance):
    found = list(passages(text))
    starts = [start for start, _ in found]
    assert starts == sorted(starts) and all(0 < len(words) <= 310 for _, words in found)
    assert len(snippet(text, chance.sample(starts, len(starts))[:8] or [0])) <= 300


@pytest.mark.parametrize("piece", ["*a ", "[a](", "| ", "# ", "-", "`", " ", "_ ", "| --- "])
def test_a_page_of_marks_is_cut_quickly(piece):
    started = time.process_time()
    text = piece * 50_000
    assert len(snippet(text, [start for start, _ in passages(text)][:8] or [0])) <= 300
    assert time.process_time() - started < 5
