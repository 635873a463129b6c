"""The last step: say how the gathered pages lead to the answer, and cite them."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, groupby, pairwise, zip_longest
from typing import NamedTuple

from ...corpus.words import WORD, folded_words, one_line, shorten, spaced_words
from ..episode import Step, ToolCall
from ..models.model import any_of
from .tools import Tools

_MOST_SOURCES, _MOST_SOURCES_BRIEFLY, _EXCERPT, _LONGEST_SOURCE = 20, 5, 600, 4500
Entry = dict[str, str]


class Source(NamedTuple):
    url: str
    text: str


def _with_the_answer_first(answer: str, steps: Sequence[Step]) -> list[Source]:
    """Version 1's sources."""
    seen: dict[str, list[str]] = {}
    for entry in (each for step in steps for call in step.calls for each in _entries(call)):
        seen.setdefault(entry["link"], [entry["title"]]).append(entry["text"])
    sources = (
        Source(url, shorten(one_line(" ".join(dict.fromkeys(each))), _EXCERPT)) for url, each in seen.items()
    )
    return sorted(sources, key=lambda each: spaced_words(answer) not in spaced_words(each.text))


def _along_the_chain(question: str, steps: Sequence[Step]) -> list[Source]:
    """The pages that were visited, then the best result of each query, then the second best, and so on."""
    known, visited, rankings = _names_in(question), list[Source](), list[list[Source]]()
    for step, following in pairwise(steps):
        known |= _names_in(_words_of(step))
        taken_up = _names_in(_words_of(following)) - known
        for call in step.calls:
            if call.tool == "visit":
                visited += (_source(each) for each in _entries(call))
                continue
            for query, entries in groupby(_entries(call), lambda each: each.get("query")):
                asked = query or ", ".join(map(str, _flat(call.arguments.values())))
                rankings.append(_telling(list(entries), taken_up, f"{call.tool}({asked})"))
    return list(dict.fromkeys([*visited, *filter(None, chain(*zip_longest(*rankings)))]))


def _telling(entries: list[Entry], taken_up: set[str], search: str) -> list[Source]:
    """The first result, and the two with the most names and numbers that the model's next turn took up."""
    used = [len(taken_up & _names_in(f"{each['title']} {each['text']}")) for each in entries]
    best = sorted((place for place, count in enumerate(used) if count), key=lambda place: -used[place])
    return [
        _source(
            entries[place],
            f"Match {place + 1} of {search} is a picture with this caption: " * ("picture" in entries[place]),
        )
        for place in dict.fromkeys([0, *best[:2]])
    ]


def _source(entry: Entry, origin: str = "") -> Source:
    text = one_line(f"{origin}{entry['title']}: {entry['text']}").removesuffix(":")
    return Source(entry["link"], shorten(text, _LONGEST_SOURCE))


def _entries(call: ToolCall) -> list[Entry]:
    return [each for each in call.output["entries"] if each["link"]] if call.output else []


def _flat(values: Iterable[object]) -> list[object]:
    return [each for value in values for each in (value if isinstance(value, list) else [value]) if each]


def _words_of(step: Step) -> str:
    return " ".join(
        map(str, [step.reply, *(each for call in step.calls for each in _flat(call.arguments.values()))])
    )


def _names_in(text: str) -> set[str]:
    return set(folded_words(" ".join(word for word in WORD.findall(text) if not word[0].islower())))


def synthesise(answer: str, steps: Sequence[Step], tools: Tools) -> list[str]:
    """Gives the cited URLs. Only a page that a tool brought can be cited."""
    question, model, settings = tools.question.text, tools.model, tools.settings
    found = _with_the_answer_first(answer, steps) if tools.version == 1 else _along_the_chain(question, steps)
    sources = found[: _MOST_SOURCES_BRIEFLY if settings.brief else _MOST_SOURCES]
    urls = [each.url for each in sources]
    if not urls:
        return []
    listed = "\n".join(f"[{number}] {each.text}" for number, each in enumerate(sources, 1))
    prompt = (
        f"Sources:\n{listed}\n\nQuestion: {question}\nAnswer: {answer}\n\nSay briefly how the sources lead "
        "to the answer, or that they do not. After each claim, give its source's number in brackets."
    )
    numbers = [str(number) for number in range(1, len(urls) + 1)]
    claim = rf"[^\[<\n]{{1,{120 if settings.brief else 300}}}\[{any_of(numbers)}\]"
    pattern = rf"(?:{claim}){{1,{1 if settings.brief else 8}}}\.?" if settings.constrain else None
    account = model.reply(prompt, max_tokens=1024, pattern=pattern, whole=False).said
    marked = (
        each for group in re.findall(r"\[([0-9, ]+)\]", account) for each in re.findall("[0-9]+", group)
    )
    cited = {each: urls[int(each) - 1] for each in marked if each in numbers}
    model.record(Step("\n".join([account, *(f"[{number}] {url}" for number, url in cited.items())])))
    return list(dict.fromkeys(cited.values()))
