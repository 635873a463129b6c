"""nDCG@10 on SciFact, scored by trec_eval.

python benchmarks/scifact.py [bm25] [whoosh] [dense] [hybrid]
"""

import csv
import json
import sys
from statistics import mean

import pytrec_eval
from shared_data import DATA, workspace

from stillweb.simulator import Web, build


def ndcg_at_10(web, ranker):
    judgements = {}
    with (DATA / "scifact/qrels/test.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            judgements.setdefault(row["query-id"], {})[row["corpus-id"]] = int(row["score"])
    queries = map(json.loads, (DATA / "scifact/queries.jsonl").read_bytes().splitlines())
    # Ranks, not scores: trec_eval would break ties in its own way.
    run = {
        query["_id"]: {
            hit.id: -float(rank) for rank, hit in enumerate(web.search(query["text"], ranker=ranker))
        }
        for query in queries
    }
    scores = pytrec_eval.RelevanceEvaluator(judgements, {"ndcg_cut.10"}).evaluate(run)
    return mean(scores.get(query, {}).get("ndcg_cut_10", 0) for query in judgements)


if __name__ == "__main__":
    rankers = sys.argv[1:] or ["bm25", "whoosh", "dense", "hybrid"]
    encoder = "sentence-transformers/all-MiniLM-L6-v2" if {"dense", "hybrid"} & set(rankers) else "none"
    build(DATA / "scifact/corpus.jsonl.gz", workspace("scifact"), text_encoder=encoder)
    for ranker in rankers:
        print(f"{ranker}: nDCG@10 {ndcg_at_10(Web.open(workspace('scifact')), ranker):.4f}", flush=True)
