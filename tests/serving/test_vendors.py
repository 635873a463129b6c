import base64
import io
import json
import re

import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from helpers import SITE, WIKI, encoded, pennant

HERON = SITE + "pictures/1.bmp"


def test_the_serpapi_client_searches_pages_and_uploads(server, frozen, monkeypatch, tmp_path):
    serpapi = pytest.importorskip("serpapi")
    monkeypatch.setattr(serpapi.Client, "BASE_DOMAIN", f"{server}/serpapi")
    client = serpapi.Client(api_key="secret")
    pages = list(client.search(q="buoy", num=12).yield_pages())
    assert [each["link"] for page in pages for each in page["organic_results"]] == [
        hit.url for hit in frozen.search("buoy", 99)
    ]
    assert len(pages) == 3 and "secret" not in json.dumps(pages[0].as_dict())
    assert client.search(q="heron")["knowledge_graph"].items() >= {"title": "Heron", "length": "13"}.items()
    pennant("blue", (70, 50)).save(tmp_path / "mine.png")
    matches = client.search(
        engine="google_lens", image_id=client.upload_image(tmp_path / "mine.png")["image_id"]
    )
    assert matches["visual_matches"][0]["link"] == SITE + "tern.html"
    assert client.search(q="zzzz")["error"] == "Google hasn't returned any results for this query."
    with pytest.raises(serpapi.HTTPError) as caught:
        client.search(engine="google")
    assert (caught.value.status_code, caught.value.error) == (400, "Missing query `q` parameter.")


def test_the_tavily_client_searches_and_extracts(server):
    tavily = pytest.importorskip("tavily")
    client = tavily.TavilyClient("key", api_base_url=f"{server}/tavily")
    found = client.search(
        "Orvik", max_results=2, include_domains=["wiki.test"], include_raw_content=True, include_answer=True
    )
    assert [(each["url"], each["score"]) for each in found["results"]] == [(WIKI + "orvik", 1.0)]
    assert found["results"][0]["raw_content"].startswith("# Orvik\n\n") and "Long Anna" in found["answer"]
    extracted = client.extract([SITE + "tern.html", "https://gone.test/"])
    assert "14 metres" in extracted["results"][0]["raw_content"]
    assert extracted["failed_results"] == [{"url": "https://gone.test/", "error": "Failed to fetch url"}]
    with pytest.raises(tavily.BadRequestError, match="Max query length is 400"):
        client.search("a" * 401)


def test_langchains_searxng_and_jina_wrappers(server):
    utilities = pytest.importorskip("langchain_community.utilities")
    from langchain_community.utilities.jina_search import JinaSearchAPIWrapper

    assert (
        utilities.SearxSearchWrapper(searx_host=f"{server}/searxng").results("lighthouse", 3)[0]["link"]
        == WIKI + "orvik"
    )
    jina = JinaSearchAPIWrapper(api_key="key", base_url=f"{server}/jina/")
    assert json.loads(jina.run("lighthouse Anna"))[0]["link"] == WIKI + "orvik"


@pytest.mark.parametrize("way", ["GET", "POST", "directly"])
def test_sparqlwrapper_in_json_and_xml(server, way):
    wrapper = pytest.importorskip("SPARQLWrapper")
    client = wrapper.SPARQLWrapper(f"{server}/sparql")
    client.setMethod("GET" if way == "GET" else "POST")
    client.setRequestMethod(wrapper.POSTDIRECTLY if way == "directly" else wrapper.URLENCODED)
    client.setQuery(
        "SELECT ?name ?length ?none "
        "{ ?boat rdfs:label ?name ; <https://kg.test/length> ?length FILTER(?length = 12) }"
    )
    assert client.queryAndConvert().getElementsByTagName("literal")[0].getAttribute("xml:lang") == "en"
    client.setReturnFormat(wrapper.JSON)
    reply = client.queryAndConvert()
    assert reply["head"]["vars"] == ["name", "length", "none"]
    assert reply["results"]["bindings"] == [
        {
            "name": {"type": "literal", "xml:lang": "en", "value": "Petrel"},
            "length": {
                "type": "literal",
                "datatype": "http://www.w3.org/2001/XMLSchema#integer",
                "value": "12",
            },
        }
    ]
    client.setQuery("ASK { ?a ?b 99 }")
    assert client.queryAndConvert() == {"head": {}, "boolean": False}
    client.setReturnFormat(wrapper.XML)
    client.setQuery("CONSTRUCT WHERE { ?boat <https://kg.test/length> ?length }")
    graph = client.queryAndConvert()
    client.setReturnFormat(wrapper.TURTLE)
    assert len(graph) == 4 and set(graph) == set(
        rdflib.Graph().parse(client.queryAndConvert(), format="turtle")
    )
    for refused in ("SELECT * { SERVICE <http://127.0.0.1:9/> { ?a ?b ?c } }", "DROP ALL", "SELECT {"):
        client.setQuery(refused)
        with pytest.raises(wrapper.SPARQLExceptions.QueryBadFormed):
            client.query()


def test_serper_pages_batches_and_scrapes(client, frozen):
    asked = [{"q": "buoy", "num": 7, "page": 2}, {"q": "zzzz"}, {"q": "Orvik"}]
    batch = client.post("/serper/search", json=asked).json()
    assert batch == [client.post("/serper/search", json=each).json() for each in asked]
    assert [each["link"] for each in batch[0]["organic"]] == [
        hit.url for hit in frozen.search("buoy", 14)[7:]
    ]
    assert batch[1]["organic"] == [] and batch[2]["knowledgeGraph"]["type"] == "Port"
    scraped = client.post("/serper/", json={"url": WIKI + "orvik", "includeMarkdown": True}).json()
    assert scraped["markdown"] == f"# Orvik\n\n{scraped['text']}"


def test_jina_reads_as_text_or_json(client):
    text = client.get(f"/jina/{SITE}tern.html", headers={"X-With-Links-Summary": "false"}).text
    assert text.startswith(f"Title: Tern\n\nURL Source: {SITE}tern.html\n\nMarkdown Content:\nThe Tern")
    assert "![Image 1: Pennant of the Tern](http" in text and text.endswith(
        f"Links/Buttons:\n- [Home]({SITE}index.html)\n"
    )
    gone = client.get("/jina/https://gone.test/a?b=1")
    assert gone.status_code == 200 and "Warning: Target URL returned error 404: Not Found" in gone.text
    posted = client.post(
        "/jina/", json={"url": WIKI + "orvik"}, headers={"Accept": "application/json"}
    ).json()
    assert (posted["status"], posted["data"]["title"]) == (20000, "Orvik")
    listed = client.get(
        "/jina/Orvik", headers={"Host": "localhost", "X-Site": "wiki.test", "X-Respond-With": "no-content"}
    ).text
    assert (
        listed.splitlines()[:2] == ["[1] Title: Orvik", f"[1] URL Source: {WIKI}orvik"]
        and "[2]" not in listed
    )


def test_search_r1_retrieves_a_batch(client):
    reply = client.post(
        "/retrieve", json={"queries": ["lighthouse", "zzzz", "buoy"], "topk": None, "return_scores": True}
    )
    first, nothing, many = reply.json()["result"]
    assert first[0]["document"] == {
        "id": "orvik",
        "contents": '"Orvik"\nOrvik is a port. Its lighthouse is called Long Anna.',
    }
    assert (nothing, len(many)) == ([], 3)
    assert client.post("/retrieve", json={"queries": ["lighthouse"]}).json() == {
        "result": [[first[0]["document"]]]
    }


@pytest.mark.parametrize("form", ["files", "data", "json"])
def test_an_imgur_link_leads_to_lens(client, form):
    original = encoded(pennant("green", (60, 40)))
    sent = {"image": original if form == "files" else base64.b64encode(original).decode()}
    data = client.post("/imgur/3/image", **{form: sent}).json()["data"]
    assert client.get(data["link"]).content == original and (data["width"], data["type"]) == (60, "image/png")
    assert (
        client.post("/serper/lens", json={"url": data["link"]}).json()["organic"][0]["link"]
        == SITE + "heron.html"
    )
    assert client.delete(f"/imgur/3/image/{data['deletehash']}").json()["success"]


@pytest.mark.parametrize(
    ("path", "body", "status", "error"),
    [
        ("/serper/search", {}, 400, {"message": "Missing query parameter", "statusCode": 400}),
        ("/serper/", {"url": "https://gone.test/"}, 500, {"message": "Scraping failed.", "statusCode": 500}),
        ("/serper/search", [{"q": "a"}] * 101, 400, {"message": "A batch is a list of up to 100 objects"}),
        (
            "/serper/search",
            {"q": "a", "num": 101},
            400,
            {"message": "`num` must be a whole number from 1 to 100."},
        ),
        ("/tavily/extract", {"urls": ["a"] * 21}, 400, {"detail": {"error": "Max 20 URLs are allowed."}}),
        (
            "/jina/search",
            {"q": "zzq"},
            422,
            {"status": 42206, "message": "No search results available for query zzq"},
        ),
        ("/searxng/search", {}, 400, {"error": "No query"}),
        ("/imgur/3/image", {}, 400, {"success": False, "status": 400}),
        ("/retrieve", {"queries": "a"}, 422, {}),
        ("/retrieve", {"queries": ["a"] * 4097}, 422, {}),
    ],
)
def test_errors_are_each_vendors_own(client, path, body, status, error):
    reply = client.post(path, json=body)
    assert reply.status_code == status and reply.json().items() >= error.items()


@pytest.mark.parametrize(
    ("path", "fields", "names"),
    [
        ("/serpapi/search", {"tbs": "qdr:m"}, "last new"),
        ("/serpapi/search", {"tbs": "cdr:1,cd_min:1/1/2019,cd_max:03/04/2021"}, "new old"),
        ("/serpapi/search", {"lr": "lang_fr"}, "last new undated"),
        ("/serper/search", {"tbs": "qdr:w"}, "last"),
        ("/serper/search", {"q": "storm intitle:gale"}, "new"),
        ("/serper/search", {"q": "storm inurl:b.test after:2020"}, "last"),
        ("/tavily/search", {"start_date": "2021-03-05"}, "last"),
        ("/tavily/search", {"time_range": "year", "exclude_domains": ["b.test"]}, "new"),
        ("/searxng/search", {"language": "en-GB", "time_range": ""}, "last old undated"),
    ],
)
def test_filters_count_from_the_snapshots_newest_date(news, path, fields, names):
    reply = news.post(path, json={"q": "storm", "query": "storm"} | fields).text
    assert " ".join(sorted(re.findall(r'"(?:link|url)":"https://[ab]\.test/(\w+)"', reply))) == names


WITH_PICTURES = [
    ("/serpapi/search", {"engine": "google_images", "q": "pennant"}),
    ("/serpapi/search", {"engine": "google_lens", "url": HERON}),
    ("/serpapi/search", {"engine": "google_lens", "url": HERON, "type": "exact_matches"}),
    ("/serpapi/search", {"engine": "google_reverse_image", "image_url": HERON}),
    ("/serpapi/search", {"q": "Heron"}),
    ("/serper/images", {"q": "pennant"}),
    ("/serper/search", {"q": "Heron"}),
    ("/tavily/search", {"query": "Heron", "include_images": True}),
    ("/tavily/extract", {"urls": SITE + "heron.html", "include_images": True}),
    ("/searxng/search", {"q": "pennant", "categories": "images"}),
    ("/jina/", {"url": SITE + "heron.html"}),
    ("/api/search_images", {"query": "pennant"}),
    ("/api/read_page", {"url": SITE + "heron.html"}),
    ("/api/crop", {"image": HERON, "box": [0, 0, 20, 20]}),
]


@pytest.mark.parametrize(("path", "fields"), WITH_PICTURES)
def test_every_picture_url_can_be_fetched_and_a_reply_repeats(client, server, path, fields):
    reply = client.post(path, json=fields)
    urls = set(re.findall(rf'{server}/images/[^")]+', reply.text))
    assert urls and not re.search(
        r'(?i)(image|img|thumb|original|url)\w*":"https://[^"]*\.bmp', reply.text.replace(HERON, "")
    )
    assert all(Image.open(io.BytesIO(client.get(url).content)).size in ((48, 32), (20, 20)) for url in urls)
    again = client.post(path, json=fields)
    assert (again.content, again.headers) == (reply.content, reply.headers) and "date" not in reply.headers


def test_a_vendors_host_name_routes_as_its_prefix_does(client):
    by_host = client.post("/images", json={"q": "pennant"}, headers={"Host": "google.serper.dev"})
    assert by_host.content == client.post("/serper/images", json={"q": "pennant"}).content
    assert "14 metres" in client.get("/tern.html", headers={"Host": "harbour.test"}).text


NAMES = (
    "q query queries url urls image image_url image_id engine num page start ijn tbs type topk pageno days"
).split()
VALUES = st.recursive(
    st.none()
    | st.integers()
    | st.floats()
    | st.text(st.characters(), max_size=12)
    | st.sampled_from(
        ["buoy", HERON, "google_lens", "google_images", "qdr:", "cd_min:", "http://[", "after:0000"]
    ),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=2),
    max_leaves=3,
)
PATHS = (
    "serpapi/search serpapi/image serper/search serper/images serper/lens tavily/search tavily/extract"
).split()


@pytest.mark.parametrize(
    "path", [*PATHS, "jina/", "searxng/", "imgur/3/image", "retrieve", "sparql", "lens", "page", ""]
)
@given(fields=st.dictionaries(st.sampled_from(NAMES), VALUES, max_size=8))
def test_no_body_breaks_a_stand_in(client, path, fields):
    assert client.post(f"/{path}", content=json.dumps(fields)).status_code < 500


def test_a_damaged_form_is_refused(client):
    for media_type in ("multipart/form-data", "multipart/form-data; boundary=x", "application/json"):
        assert (
            client.post(
                "/imgur/3/image", content=b"--y\r\nz", headers={"Content-Type": media_type}
            ).status_code
            == 400
        )
    assert client.get("/serpapi/account").status_code == 404
