"""Each tutorial goes as it is written."""

import pytest
from tutorials import ROOT, follow, is_shown_as


@pytest.mark.parametrize("page", sorted((ROOT / "docs/tutorials").glob("*.md")), ids=lambda page: page.stem)
def test_a_tutorial_goes_as_it_is_written(page, tmp_path):
    assert follow(page, tmp_path) >= 3


@pytest.mark.parametrize(
    ("shown", "fits"),
    [
        ("one\n2 passed in ...s\n", True),
        ("...\none\n...\n", True),
        ("one\n3 passed in ...s\n", False),
        ("one\n", False),
        ("one...s\n", False),
        ("", False),
    ],
)
def test_only_the_dots_are_free(shown, fits):
    assert is_shown_as("one  \n2 passed in 0.5s\n", shown) == fits
