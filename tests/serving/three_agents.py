"""Each HTTP call of Pixel-Searcher, InterLV-Agent and WebWatcher, made as they make it."""

import hashlib
import http.client
import io
import json
import urllib.request

import requests
from PIL import Image


def show(name, body):
    print(name, len(body), hashlib.sha256(body).hexdigest())
    return body


def serper(path, query):
    connection = http.client.HTTPSConnection("google.serper.dev")
    connection.request(
        "POST", path, json.dumps({"q": query}), {"X-API-KEY": "k", "Content-Type": "application/json"}
    )
    return json.loads(show(f"serper {path}", connection.getresponse().read()))


def get(url, **options):
    response = requests.request(options.pop("method", "GET"), url, timeout=30, **options)
    response.raise_for_status()
    return show(url, response.content)


def serpapi(**fields):
    reply = json.loads(
        get("https://serpapi.com/search", params={"api_key": "secret", "source": "python"} | fields)
    )
    assert "error" not in reply, reply
    return reply


# Pixel-Searcher
print(serper("/search", '"Heron" ferry site:harbour.test')["organic"][0]["link"])
with urllib.request.urlopen(
    serper("/images", '"Heron" official image')["images"][0]["imageUrl"], timeout=10
) as file:
    show("reference", file.read())

# InterLV-Agent
locale = {"gl": "us", "hl": "en", "location": "United States"}
print(get(serpapi(engine="google", q="ferry", num=2, start=3, **locale)["organic_results"][0]["link"])[:60])
picture = Image.open(
    io.BytesIO(
        get(serpapi(engine="google_images", q="Tern", num=5, **locale)["images_results"][0]["original"])
    )
)
crop = io.BytesIO()
picture.crop((2, 2, 46, 30)).save(crop, "PNG")
headers = {"Authorization": "Client-ID id"}
upload = json.loads(
    get("https://api.imgur.com/3/image", method="POST", headers=headers, files={"image": crop.getvalue()})
)
assert upload["success"] and upload["data"]["deletehash"] and get(upload["data"]["link"]) == crop.getvalue()
match = serpapi(engine="google_lens", url=upload["data"]["link"], hl="en", gl="us")["visual_matches"][0]
print(match["title"], Image.open(io.BytesIO(get(match["image"]))).tobytes() == picture.tobytes())

# WebWatcher
body = {"q": "lighthouse", "num": 10, "extendParams": {"country": "en", "page": 1}}
link = json.loads(
    get("https://google.serper.dev/search", method="POST", json=body, headers={"X-API-KEY": "k"})
)["organic"][0]["link"]
print(
    serpapi(engine="google_reverse_image", image_url=match["image"], output="json")["image_results"][0][
        "snippet"
    ]
)
print(get(f"https://r.jina.ai/{link}", headers={"Authorization": "Bearer k"}).decode())
