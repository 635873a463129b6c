"""Each folder of the public samples, against its file of expected readings. HTML's are in test_html.py."""

import csv
import json

import pytest

from helpers import unused
from stillweb.common.canonical import sha256
from stillweb.corpus.readers.streams import Allowance
from stillweb.corpus.readers.warc import read_warc
from stillweb.corpus.records import Resource
from stillweb.corpus.urls import normalise_url, url_below
from stillweb.kg.terms import WIKIDATA
from stillweb.simulator import Web, build

BASE = "https://stillweb.test/"


@pytest.fixture
def sample(data, tmp_path):
    def read(name, only=None):
        folder = data / "formats" / name
        with (folder / "expected.tsv").open(encoding="utf-8") as file:
            rows = [
                row
                for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
                if only in (None, row["file"])
            ]
        out = unused(tmp_path / "out")
        report = build(sorted({folder / row["file"] for row in rows}), out, image_encoder="none")
        return (
            Web.open(out, image_ranker="basic"),
            rows,
            {each.file: each.reason for each in report.skipped},
        )

    return read


def captures(records):
    return {
        (records.urls.text(n).partition("?variant")[0], records.records.json(n)["captured"]): n
        for n in range(len(records))
    }


@pytest.mark.parametrize("name", ["warc", "wacz"])
def test_web_archives(sample, name):
    web, rows, skipped = sample(name)
    pages, pictures = web._snapshot.corpus.pages, web._snapshot.corpus.pictures
    wanted = {"text/html": set(), "image": set()}
    bodies = {row["payload_digest"]: row for row in rows if row["type"] != "revisit"}
    for row in (row for row in rows if row["url"].startswith("http")):
        key, stored = (
            (normalise_url(row["url"]), row["date"]),
            bodies[row["payload_digest"]] if row["type"] == "revisit" else row,
        )
        if row["location"]:
            assert pages.redirects.starting_with(f"{key[0]} ".encode())
        elif row["status"] in ("200", "") and row["content_type"].startswith("text/html"):
            wanted["text/html"].add(key)
            originals = [
                (sha256(pages.original(n)), pages.title(n))
                for n in range(len(pages))
                if pages.records.json(n)["captured"] == key[1]
            ]
            assert (stored["body_sha256"], stored["title"]) in originals, row
        elif row["status"] == "200" and (
            row["content_type"].startswith("image/") or row["url"].endswith(".ico")
        ):
            wanted["image"].add(key)
    assert (set(captures(pages)), set(captures(pictures)), skipped) == (*wanted.values(), {})


def test_every_body_in_a_warc(data):
    folder = data / "formats/warc"
    with (folder / "expected.tsv").open(encoding="utf-8") as file:
        known = {
            (row["file"], row["date"], row["body_sha256"]) for row in csv.DictReader(file, delimiter="\t")
        }
    found = {
        (path.name, item.captured, sha256(item.body))
        for path in folder.glob("*arc*")
        for item in read_warc(path, "", Allowance(path))
        if isinstance(item, Resource)
    }
    assert len(found) > 40 and found <= known


def test_har(sample):
    web, rows, skipped = sample("har")
    for row in rows:
        if row["title"] or row["redirect_url"]:
            assert web.read(row["url"]).title == rows[1]["title"]
        elif row["mime_type"].startswith("image/"):
            assert web.image(row["url"]).width >= 16
    assert sha256(web._snapshot.corpus.pages.original(0)) == rows[1]["body_sha256"] and skipped == {}


@pytest.mark.parametrize(
    "name",
    [
        "withns-small",
        "nons-small",
        "noTitleListingV0-small",
        *(f"{scheme}-wikibooks_be_all_nopic_2017-02" for scheme in ("withns", "nons")),
    ],
)
def test_zim(sample, name):
    pytest.importorskip("libzim")
    web, rows, skipped = sample("zim", f"{name}.zim")
    corpus = web._snapshot.corpus
    for row in rows:
        records, url = (
            corpus.pages if row["mimetype"] == "text/html" else corpus.pictures,
            url_below(BASE, row["path"]),
        )
        if row["redirect_to"]:
            target = url_below(BASE, row["redirect_to"])
            assert (
                [each.find(url) for each in (corpus.pages, corpus.pictures)]
                == [each.find(target) for each in (corpus.pages, corpus.pictures)]
                != [None, None]
            )
        elif row["mimetype"].startswith(("text/html", "image/")):
            assert sha256(records.original(records.find(url))) == row["sha256"]
    assert (
        len(corpus.pages) == sum(row["mimetype"] == "text/html" for row in rows)
        and web.read(BASE)
        and skipped == {}
    )


def test_pdf(sample):
    web, rows, skipped = sample("pdf")
    for row in rows:
        if row["encrypted"] == "1":
            assert "encrypted" in skipped.pop(row["file"])
        else:
            page = web.read(BASE + row["file"])
            assert " ".join(page.text.split()).startswith(row["first_words"])
            assert page.images or not ("image" in row["shows"] or "photograph" in row["shows"])
    assert skipped == {}


@pytest.mark.parametrize("name", ["images", "exif-orientation", "svg"])
def test_pictures(sample, name):
    web, rows, skipped = sample(name)
    for row in rows:
        picture = web.image(BASE + row["file"])
        size = [
            int((row.get(f"upright_{side}") or row[side]).removesuffix("px")) for side in ("width", "height")
        ]
        assert sorted(picture.size) == sorted(size) and len(picture.getcolors(2**24)) > 1
    assert skipped == {}


def test_wikidata(sample, data):
    web, rows, skipped = sample("wikidata")
    for row in rows:
        entity = web.graph.entity(WIKIDATA + row["id"])
        assert entity.label == row["label_en"] and web.read(entity.pages[0]).text.startswith(
            row["description_en"]
        )
        claims = json.loads((data / "formats/wikidata" / row["file"]).read_bytes())["entities"].popitem()[1][
            "claims"
        ]
        ranks = [each["rank"] for each in claims["P31"]]
        best = {
            kind
            for kind, rank in zip(row["instance_of"].split(","), ranks, strict=True)
            if rank == max(ranks)
        }
        assert set(entity.types) == best
    assert web.search("English rock band")[0].title == "The Beatles" and skipped == {}
