"""Each engine, set up as its own docs advise: English stems and stop words, BM25, the top 10, one thread.

An engine has `build(pages)`, and `rank(queries)`, which goes from query strings to results.
"""

import Stemmer

K = 10


class Stillweb:
    def __init__(self, snapshot):
        from stillweb.simulator import Web

        self.web = Web.open(snapshot)

    def rank(self, queries):
        from stillweb.simulator.text.registry import RANKERS
        from stillweb.simulator.text.search import TextSearch, top_pages

        snapshot = self.web.source.visible.snapshot
        ranker = RANKERS["bm25"](snapshot)
        return [
            top_pages(snapshot, ranker, snapshot.parse_query(query), TextSearch(query, K))
            for query in queries
        ]

    def search(self, queries):
        return [self.web.search(query, K) for query in queries]


class Bm25s:
    def __init__(self, folder):
        import bm25s

        self.bm25s, self.folder, self.stemmer = bm25s, folder, Stemmer.Stemmer("english")

    def _tokens(self, texts, **options):
        return self.bm25s.tokenize(
            texts, stopwords="en", stemmer=self.stemmer, show_progress=False, **options
        )

    def build(self, pages):
        index = self.bm25s.BM25(k1=1.2, b=0.75, backend="numba")
        index.index(self._tokens([f"{title} {text}" for title, text in pages]), show_progress=False)
        index.save(self.folder, show_progress=False)

    def open(self):
        self.index = self.bm25s.BM25.load(self.folder)

    def rank(self, queries):
        """All at once, which is its quickest way."""
        tokens = self._tokens(queries, return_ids=False)
        return self.index.retrieve(tokens, k=K, n_threads=1, show_progress=False).documents


class Tantivy:
    def __init__(self, folder):
        import tantivy

        self.tantivy, self.folder = tantivy, folder
        fields = tantivy.SchemaBuilder()
        fields.add_text_field("title", stored=True, tokenizer_name="raw")
        fields.add_text_field("text", stored=True, tokenizer_name="english", index_option="freq")
        self.schema = fields.build()

    def _index(self):
        from stillweb.simulator.text.terms import STOP_WORDS

        t = self.tantivy
        steps = t.TextAnalyzerBuilder(t.Tokenizer.simple()).filter(t.Filter.lowercase())
        steps = steps.filter(t.Filter.custom_stopword(list(STOP_WORDS))).filter(t.Filter.stemmer("english"))
        index = t.Index(self.schema, str(self.folder))
        index.register_tokenizer("english", steps.build())
        return index

    def build(self, pages):
        # Room enough for one segment, which is the quickest to search.
        writer = self._index().writer(2_000_000_000, 1)
        for title, text in pages:
            writer.add_document(self.tantivy.Document(title=title, text=f"{title} {text}"))
        writer.commit()
        writer.wait_merging_threads()

    def open(self):
        self.index = self._index()
        self.searcher = self.index.searcher()

    def _hits(self, query):
        parsed = self.index.parse_query(query, ["text"])
        return parsed, self.searcher.search(parsed, K, count=False).hits

    def rank(self, queries):
        return [self._hits(query)[1] for query in queries]

    def search(self, queries):
        results = []
        for parsed, hits in map(self._hits, queries):
            snippets = self.tantivy.SnippetGenerator.create(self.searcher, parsed, self.schema, "text")
            snippets.set_max_num_chars(300)
            documents = (self.searcher.doc(address) for _, address in hits)
            results.append(
                [(each["title"], snippets.snippet_from_doc(each).fragment()) for each in documents]
            )
        return results


class Pisa:
    def __init__(self, folder, algorithm):
        from pyterrier_pisa import PisaIndex

        # With one thread, building hangs after the first 100,000 pages. Searches get one below.
        self.index, self.algorithm = PisaIndex(str(folder), "text", threads=2, stops="lucene"), algorithm

    def build(self, pages):
        self.index.index(
            {"docno": str(n), "text": f"{title} {text}"} for n, (title, text) in enumerate(pages)
        )

    def open(self):
        self.ranker = self.index.bm25(1.2, 0.75, K, threads=1, query_algorithm=self.algorithm)

    def rank(self, queries):
        """All at once, which is its quickest way."""
        import pandas

        found = self.ranker(pandas.DataFrame({"qid": list(map(str, range(len(queries)))), "query": queries}))
        return [None] * found["qid"].nunique() if len(found) > 5 * len(queries) else []


class Whoosh:
    def __init__(self, folder):
        self.folder = folder

    def build(self, pages):
        from whoosh import analysis, fields, index

        schema = fields.Schema(text=fields.TEXT(analysis.StemmingAnalyzer(cachesize=-1), phrase=False))
        with index.create_in(str(self.folder), schema).writer(limitmb=1500) as writer:
            for title, text in pages:
                writer.add_document(text=f"{title} {text}")

    def open(self):
        from whoosh import index, qparser

        opened = index.open_dir(str(self.folder))
        self.searcher, self.parser = (
            opened.searcher(),
            qparser.QueryParser("text", opened.schema, group=qparser.OrGroup),
        )

    def rank(self, queries):
        return [self.searcher.search(self.parser.parse(query), limit=K).top_n for query in queries]
