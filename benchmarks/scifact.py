"""nDCG@10 on SciFact, scored by trec_eval.

python benchmarks/scifact.py [bm25] [web] [whoosh] [dense] [hybrid]

`dense` and `hybrid` run with MiniLM in integers and in float64, and `dense` also with partitions.
"""

import csv
import json
import sys
from statistics import mean

import pytrec_eval
from shared_data import DATA, workspace

from stillweb.simulator import Web, build
from stillweb.simulator.encoders.lazy import INT8_MINILM, MINILM


def ndcg_at_10(web, ranker):
    """Of all the test queries, and of the half that played no part in choosing the weights of `web`."""
    judgements = {}
    with (DATA / "scifact/qrels/test.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            judgements.setdefault(row["query-id"], {})[row["corpus-id"]] = int(row["score"])
    rows = map(json.loads, (DATA / "scifact/queries.jsonl").read_bytes().splitlines())
    queries = [each for each in rows if each["_id"] in judgements]
    # Ranks, not scores: trec_eval would break ties in its own way.
    run = {
        query["_id"]: {
            hit.id: -float(rank) for rank, hit in enumerate(web.search(query["text"], ranker=ranker))
        }
        for query in queries
    }
    scores = pytrec_eval.RelevanceEvaluator(judgements, {"ndcg_cut.10"}).evaluate(run)
    each = [scores.get(query["_id"], {}).get("ndcg_cut_10", 0) for query in queries]
    return mean(each), mean(each[1::2])


if __name__ == "__main__":
    for ranker in sys.argv[1:] or ["bm25", "web", "whoosh", "dense", "hybrid"]:
        builds = [{"text_encoder": each.name} for each in (INT8_MINILM, MINILM)]
        builds += [builds[0] | {"probes": each} for each in (4, 16) if ranker == "dense"]
        for settings in builds if ranker in ("dense", "hybrid") else [{}]:
            build(DATA / "scifact/corpus.jsonl.gz", workspace("scifact"), **settings)
            score, held_out = ndcg_at_10(Web.open(workspace("scifact")), ranker)
            print(f"{ranker}, {settings}: nDCG@10 {score:.4f}, held out {held_out:.4f}", flush=True)
