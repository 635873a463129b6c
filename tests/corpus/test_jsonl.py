import gzip
import json

import pytest

from helpers import encoded, pennant, web_of, write
from stillweb.simulator import Web, build

ROWS = '{"_id": 7, "title": "Café", "text": "one\\ntwo", "date": "2020-01-02"}\n{"_id": 8, "text": "three"}\n'


@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress(ROWS.encode()),
        ROWS.encode("utf-8-sig"),
        ROWS.encode("utf-16"),
        ROWS.replace("three", "\\u001b[32mthree\\u001b[0m").encode(),
        ROWS.replace("\n", "\r\n\r\n").replace("\\n", "\\r\\n").encode(),
        ROWS.replace("title", "Title")
        .replace("é", "e\u0301")
        .replace("2020-01-02", "2020/1/2")
        .strip()
        .encode(),
    ],
    ids=["gzip", "bom", "utf-16", "colours", "crlf", "spelling"],
)
def test_a_file_as_people_save_it_gives_the_same_snapshot(tmp_path, saved):
    clean = build(write(tmp_path / "a.jsonl", ROWS), tmp_path / "clean")
    assert build(write(tmp_path / "b.jsonl", saved), tmp_path / "saved") == clean


def test_bad_rows_are_named_and_the_rest_kept(tmp_path):
    lines = [
        b"{oops",
        b"[1]",
        b'{"text": "caf\xe9"}',
        b'{"id": 1}',
        b'{"text": "x", "date": "01/02/2020"}',
        b"[" * 10**5,
    ]
    report = build(write(tmp_path / "a.jsonl", b"\n".join([*lines, ROWS.encode()])), tmp_path / "out")
    causes = [
        "not valid JSON",
        "not a JSON object",
        "not UTF-8",
        "no title and no text",
        "cannot read the date",
        "the JSON is nested",
    ]
    assert report.pages == 2
    for number, (skipped, cause) in enumerate(zip(report.skipped, causes, strict=True), 1):
        assert skipped.file == "a.jsonl" and skipped.reason.startswith(f"line {number}: {cause}")


def test_the_newest_capture_answers(tmp_path):
    url = "https://a.test/mayor"
    web = web_of(
        tmp_path,
        [
            {"url": url, "text": f"mayor {who}", "captured": when}
            for who, when in [("Bo", "2021-05-01T01:00+02:00"), ("Al", "2019-01-01")]
        ],
    )
    assert (web.read(url).text, web.read(url).captured) == ("mayor Bo", "2021-04-30T23:00:00Z")
    assert [(hit.id, hit.snippet) for hit in web.search("mayor")] == [(url, "mayor Bo")]


def test_original_bytes_are_kept(tmp_path):
    markup = "<meta charset=latin1><p>Grüße".encode("latin-1")
    pages = web_of(tmp_path, ["row"], {"z.html": markup})._snapshot.corpus.pages
    assert json.loads(pages.original(0)) == {"id": "0", "text": "row"}
    assert pages.original(1) == markup


def test_the_interlv_records_build(data, tmp_path):
    assert build(data / "interlv-kgdb/interlv_search_kgdb.jsonl.gz", tmp_path / "out").pages == 14_943
    assert Web.open(tmp_path / "out").search("Gold Cobra album")[0].id == "Q1000001"


def test_a_row_names_its_links_and_pictures(tmp_path):
    row = {
        "id": "a",
        "text": "x",
        "links": ["b", "mailto:c@d.test"],
        "images": [{"url": "p.png", "caption": "Red"}],
    }
    web = web_of(tmp_path, [row], {"p.png": encoded(pennant("red"))})
    assert [link.url for link in web.read("stillweb.test/a").links] == ["https://stillweb.test/b"]
    assert web.search_images("red")[0].page_url == "https://stillweb.test/a"
