"""Assignment 4: a reference solution."""

import re

import numpy as np

COLOURS = {
    "red": (220, 20, 20),
    "orange": (250, 130, 0),
    "yellow": (250, 220, 20),
    "green": (20, 160, 40),
    "blue": (20, 70, 210),
    "black": (0, 0, 0),
}


def page_about(web, name: str, site: str) -> str:
    hits = web.search(f'"{name}" site:{site}.fiction.test', k=30)
    return web.read(next(hit.url for hit in hits if hit.title.split(":")[0] == name)).text


def fact(web, relation: str, name: str) -> str:
    """From the Encyclopedia: other sites are out of date, or wrong."""
    return re.search(rf"The {relation} of {name} is (.*?)\.", page_about(web, name, "encyclopedia"))[1]


def pixels(web, handle: str) -> np.ndarray:
    return np.asarray(web.image(handle).resize((48, 48)), float)


def colour_of_emblem(web, name: str, part: slice) -> str:
    hit = next(hit for hit in web.search_images(name) if hit.title == f"Emblem of {name}")
    seen = pixels(web, hit.image)[part, part].reshape(-1, 1, 3)
    nearest = np.square(seen - list(COLOURS.values())).sum(axis=2).argmin(axis=1)
    return list(COLOURS)[np.bincount(nearest).argmax()]


def owner_of(web, handle: str) -> str:
    """Reverse search gives look-alikes too, so look at each."""
    given = pixels(web, handle)
    best = min(
        web.reverse_search(handle, k=5), key=lambda hit: np.square(pixels(web, hit.image) - given).sum()
    )
    return best.title.removeprefix("Emblem of ")


def answer(web, question: str, images: list[str]) -> str:
    if asked := re.match(r"Who is the (\w+) of", question):
        return fact(web, asked[1], owner_of(web, images[0]))
    if asked := re.search(r"birthplace of (.*)\?", question):
        return colour_of_emblem(web, fact(web, "birthplace", asked[1]), slice(None))
    town, colour = re.search(r"home town is (.*), .* that is (\w+) at", question).groups()
    listed = re.search(r"home town of \| (.*) \|", page_about(web, town, "registry"))[1]
    clubs = re.split(", | and ", listed)
    club = next(each for each in clubs if colour_of_emblem(web, each, slice(23, 25)) == colour)
    return fact(web, "founder", club)
