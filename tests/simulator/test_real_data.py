import countries_world
import pytest

from stillweb.simulator import Web, build


def test_bm25_on_scifact(data, tmp_path):
    pytest.importorskip("pytrec_eval")
    from scifact import ndcg_at_10

    build(data / "scifact/corpus.jsonl.gz", tmp_path / "out")
    assert ndcg_at_10(Web.open(tmp_path / "out"), "bm25")[0] >= 0.675


@pytest.fixture(scope="module")
def world(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("countries") / "world"
    # The countries under A, B and P. benchmarks/countries_world.py measures the whole site.
    others = ("fields/*", "attachments/*", "geos/[!abp]?.html", "geos/print_[!abp]?.html")
    assert countries_world.build_world(out, "none", others).pages > 130
    return Web.open(out, image_ranker="basic")


@pytest.mark.slow
@pytest.mark.parametrize("asked", countries_world.RELATIONS)
def test_snippets_carry_the_graphs_answers(world, asked):
    outcomes = countries_world.answered_by_snippets(world, asked)
    built = [found for country, found in outcomes.items() if world.graph.entity(country).pages]
    assert len(built) > 35 and sum(built) / len(built) >= 0.9


@pytest.mark.slow
def test_the_eiffel_tower_has_its_caption_and_entity(world):
    hit = world.search_images("Eiffel Tower")[0]
    assert hit.caption.startswith("EIFFEL TOWER, Paris, France.—This enormous monument")
    assert world.graph.entity("Eiffel Tower").images == (hit.image,)


@pytest.mark.slow
def test_print_copies_do_not_crowd_the_list(world):
    urls = [hit.url.replace("print_", "") for hit in world.search("South America Spanish Andes")]
    assert len(set(urls)) == len(urls) == 10
