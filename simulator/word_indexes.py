"""Write the indexes of a snapshot's words: of its pages, and of its pictures' captions."""

from pathlib import Path

from ..corpus.store import Corpus
from .images.indexing import descriptions
from .text.indexing import write_text_index
from .text.record_facts import write_record_facts
from .versions import Rules


def write_word_indexes(folder: Path, corpus: Corpus, rules: Rules) -> None:
    """Into the folders `text` and `captions`, each of which `TextIndex` opens."""
    pages, pictures = corpus
    records = map(pages.records.json, range(len(pages)))
    texts = ((each["title"], pages.texts.text(at), each["language"]) for at, each in enumerate(records))
    write_text_index(folder / "text", texts, len(pages), rules.has_variants)
    write_text_index(folder / "captions", descriptions(corpus), len(pictures), rules.has_variants)
    if rules.has_variants:
        write_record_facts(folder / "text", pages)
        write_record_facts(folder / "captions", pictures)
