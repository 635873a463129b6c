import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillweb.corpus.urls import normalise_url, url_below


@pytest.mark.parametrize(
    ("spelled", "key"),
    [
        ("HTTP://Example.TEST:80", "http://example.test/"),
        ("https://user:secret@a.test:444/x/../y/./z#top", "https://a.test:444/y/z"),
        ("https://a.test/?tag=%e4%ee", "https://a.test/?tag=%E4%EE"),
        ("https://a.test/%7Eme/a%2fb/100%", "https://a.test/~me/a%2Fb/100%25"),
        ("https://bücher.test/cafe\u0301 x", "https://xn--bcher-kva.test/caf%C3%A9%20x"),
        ("file:///etc/hostname", None),
        ("javascript:void(0)", None),
        ("https://[oops/", None),
    ],
)
def test_spellings_share_one_key(spelled, key):
    assert normalise_url(spelled) == key


@given(st.text("aZ/.%2eE?#:@[] é\\&=", max_size=20) | st.text(max_size=20))
def test_normalising_twice_changes_nothing(rest):
    for key in filter(None, (normalise_url("https://" + rest), normalise_url("https://a.test/" + rest))):
        assert normalise_url(key) == key


def test_a_file_name_is_literal():
    assert url_below("https://a.test/", "50% off?#1.html") == "https://a.test/50%25%20off%3F%231.html"
