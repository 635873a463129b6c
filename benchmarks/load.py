"""120 clients with mixed tools against `stillweb serve`: python benchmarks/load.py [SNAPSHOT [OPTION...]]"""

import http.client
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle, islice
from statistics import median

CLIENTS = 120


def call(connection, path, body=None):
    """Addresses in a reply follow the Host header. With no port in it, two servers can be compared."""
    headers = {"Content-Type": "application/json", "Host": "localhost"}
    connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, response.read()


def mixed_requests(connection, queries):
    for query in queries:
        page = json.loads(call(connection, "/api/web_search", {"query": query})[1])[0]["url"]
        picture = json.loads(call(connection, "/api/search_images", {"query": f"{query} pennant flag"})[1])[
            0
        ]["image"]
        yield "/serper/search", {"q": query}
        yield "/tavily/search", {"query": query}
        yield "/retrieve", {"queries": queries}
        yield "/serpapi/search?engine=google_images", {"q": query, "num": 10}
        yield "/serper/lens", {"url": f"{picture}@2,2,30,30"}
        yield "/api/crop", {"image": picture, "box": [0, 0, 9, 9]}
        yield f"/jina/{page}", None
        yield f"/images/{picture}", None
        yield "/sparql", {"query": f'SELECT * {{ ?s rdfs:label "{query}"@en ; ?p ?o }}'}


def connect(url):
    return http.client.HTTPConnection(url.removeprefix("http://"), timeout=120)


def serially(url, requests):
    with closing(connect(url)) as connection:
        return [call(connection, *request) for request in requests]


def measure(url, queries, seconds):
    with closing(connect(url)) as connection:
        requests = list(mixed_requests(connection, queries))
    return under_load(url, requests, serially(url, requests), seconds)


def under_load(url, requests, serial, seconds):
    own, end = connect(url), time.monotonic() + seconds

    def client(number):
        connection, outcomes = connect(url), []
        first = number * len(requests) // CLIENTS
        for request, wanted in islice(cycle(zip(requests, serial, strict=True)), first, None):
            reply = call(connection, *request)
            outcomes.append((reply[0] != 200, reply != wanted))
            if time.monotonic() > end:
                connection.close()
                return outcomes

    waits = []
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = pool.map(client, range(CLIENTS))
        while not waits or time.monotonic() < end:
            started = time.monotonic()
            assert call(own, "/health")[0] == 200
            waits.append(1000 * (time.monotonic() - started))
            time.sleep(0.1)
        errors, differing = zip(*(outcome for each in clients for outcome in each), strict=True)
    own.close()
    health = {"health_median_ms": round(median(waits)), "health_longest_ms": round(max(waits))}
    return {"requests": len(errors), "errors": sum(errors), "differing": sum(differing)} | health


if __name__ == "__main__":
    command = [sys.executable, "-m", "stillweb.cli", "serve", *(sys.argv[1:] or ["atlas"]), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            print(
                measure(
                    server.stdout.readline().split()[3],
                    ["Peru", "Japan", "highest point of Kenya", "euro"],
                    60,
                )
            )
        finally:
            server.terminate()
