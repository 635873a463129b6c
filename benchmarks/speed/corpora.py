"""The texts that speed is measured on, each as a JSON Lines file with queries."""

import gzip
import json
import re
from pathlib import Path
from random import Random

import numpy as np
from shared_data import DATA, workspace

from stillweb.simulator.forgiving.passages import passages
from stillweb.simulator.text.terms import STOP_WORDS

FOLDER = workspace("speed")
QUERIES = 1000
_GCIDE = Path("/usr/share/dictd/gcide.dict.dz")
_MANUALS = ("python3.*/html/_sources", "linux-doc*/html/_sources")
_VOCABULARY = 300_000
_TRIPLES_A_PAGE = 5


def _words():
    """Their endings give a stemmer nothing to cut, so every engine sees the same terms."""
    syllables = [onset + vowel for onset in "bdfghklmnprstvz" for vowel in "aeiou"]
    spell = lambda n: syllables[n % 75] + (spell(n // 75) if n >= 75 else "x")  # noqa: E731
    return np.array([spell(n) for n in range(_VOCABULARY)], object)


def _zipf_draws(chance):
    words, ranks = _words(), np.cumsum(1 / np.arange(1, _VOCABULARY + 1))
    return lambda count: words[ranks.searchsorted(chance.random(count) * ranks[-1])].tolist()


def _zipf(count):
    """40 to 160 words a page, in sentences of 12."""
    chance = np.random.default_rng(1)
    draw = _zipf_draws(chance)
    for length in chance.integers(40, 161, count).tolist():
        words = draw(length + 3)
        sentences = (" ".join(words[start : start + 12]).capitalize() for start in range(3, length + 3, 12))
        yield " ".join(words[:3]), ". ".join(sentences) + "."


def _scifact():
    with gzip.open(DATA / "scifact/corpus.jsonl.gz") as lines:
        yield from ((row["title"], row["text"]) for row in map(json.loads, lines))


def _mixed(count):
    """A title and four sentences of SciFact, drawn at random. Each sentence is then encoded only once."""
    chance, (titles, texts) = Random(1), zip(*_scifact(), strict=True)
    sentences = [words for text in texts for _, words in passages(text) if words.endswith(".")]
    return ((chance.choice(titles), "\n".join(chance.choices(sentences, k=4))) for _ in range(count))


def _debian():
    """The dictionary's entries, and the manuals of Python and Linux in pieces of 1,500 characters."""
    text = gzip.decompress(_GCIDE.read_bytes()).decode("latin-1")
    for entry in re.split(r"\n\n(?=\S)", text):
        if " \\" in entry[:80]:
            yield entry.partition(" \\")[0], " ".join(entry.split())
    # Links give a manual several names.
    paths = {path.resolve() for each in _MANUALS for path in Path("/usr/share/doc").glob(f"{each}/**/*.txt")}
    for path in sorted(paths):
        for piece in re.findall(r"(?s).{1,1500}\S*", path.read_text("utf-8", "replace")):
            yield path.name.partition(".")[0], piece.strip()


def pages_file(name):
    path = FOLDER / f"{name}.jsonl"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        kind, *count = name.split("-")
        pages = {"scifact": _scifact, "debian": _debian, "zipf": _zipf, "mixed": _mixed}[kind](
            *map(int, count)
        )
        with path.with_suffix(".draft").open("w", encoding="utf-8") as file:
            for number, (title, text) in enumerate(pages):
                file.write(json.dumps({"id": f"p{number}", "title": title, "text": text}) + "\n")
        path.with_suffix(".draft").rename(path)
    return path


def pages(name):
    with pages_file(name).open(encoding="utf-8") as lines:
        yield from ((row["title"], row["text"]) for row in map(json.loads, lines))


def triples_file(count):
    """Five triples a page: an entity for every two pages, with a label and nine relations."""
    path, entities = FOLDER / f"facts-{count}.nt", count * _TRIPLES_A_PAGE // 10
    if not path.exists():
        chance, words = Random(1), _words()
        with path.open("w", encoding="utf-8") as file:
            for number in range(entities):
                subject = f"<https://kg.test/e{number}>"
                label = f"{words[number % _VOCABULARY]} {words[number // _VOCABULARY]}"
                file.write(f'{subject} <http://www.w3.org/2000/01/rdf-schema#label> "{label}" .\n')
                file.writelines(
                    f"{subject} <https://kg.test/r{n}> <https://kg.test/e{chance.randrange(entities)}> .\n"
                    for n in range(9)
                )
    return path


def queries(name, seed=2):
    """SciFact's own; 2 to 5 words drawn as a page's are; or 2 to 5 words in a row from a random page."""
    chance = Random(seed)
    if name == "scifact":
        texts = [json.loads(line)["text"] for line in (DATA / "scifact/queries.jsonl").open("rb")][:QUERIES]
        return [" ".join(re.findall("[a-z]+", text.lower())) for text in texts]
    if name.startswith("zipf"):
        draw = _zipf_draws(np.random.default_rng(seed))
        return [" ".join(draw(chance.randint(2, 5))) for _ in range(QUERIES)]
    texts = (
        re.findall("[a-z]{4,}", text.lower()) for _, text in chance.sample(list(pages(name)), 3 * QUERIES)
    )
    # tantivy refuses a query of stop words alone.
    texts = ([word for word in words if word not in STOP_WORDS] for words in texts)
    starts = ((words, chance.randrange(len(words) - 5)) for words in texts if len(words) > 5)
    return [" ".join(words[start : start + chance.randint(2, 5)]) for words, start in starts][:QUERIES]
