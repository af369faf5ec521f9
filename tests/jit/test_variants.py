"""Which variants stay in memory, and in what order they are tried."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import rabbet
from jit.layer import check, feed, layer
from text_models import load


def fresh(**options):
    return load(layer(), cache_dir="", specialize=False, **options)


def resident(model):
    """The variants' ranks, in the order in which they are tried."""
    return [int(rank) for rank in re.findall(r"x is float32 of rank (\d+)\n", model.explain())]


def call(model, *ranks, times=1):
    inputs = [feed(rank) for rank in ranks]
    for x in inputs * times:
        model.run(x)


def test_the_order_follows_recent_hits():
    model = fresh()
    call(model, 2, times=5000)
    call(model, 3, 4)
    assert resident(model)[0] == 2
    call(model, 4, times=400)
    assert resident(model) == [4, 2, 3]


def test_the_variant_with_the_fewest_recent_hits_is_evicted():
    model = fresh(max_variants=2)
    call(model, 2, times=30)
    for rank in (3, 4, 5):
        check(model, rank)
        call(model, 2, times=5)
    assert resident(model) == [2, 5]
    assert model.stats().items() >= {"compiles": 4, "evictions": 2, "variants": 2}.items()


def test_new_hot_signatures_replace_old_ones_however_long_those_were_hot():
    model = fresh(max_variants=3)
    for hot in [(2, 3, 4), (5, 6, 7), (8, 2, 6), (3, 4, 5)]:
        call(model, *hot, times=20)
        compiles = model.stats()["compiles"]
        call(model, *hot, times=2000)
        assert sorted(resident(model)) == sorted(hot)
        assert model.stats()["compiles"] == compiles


def test_the_hottest_stay_while_others_outnumber_the_capacity():
    model = fresh(max_variants=3)
    call(model, 9, 10, 11, times=500)
    for rare in (4, 5, 6, 7, 8) * 3:
        call(model, 2, 3, times=10)
        check(model, rare)
    assert sorted(resident(model)) == [2, 3, 8]


def test_the_bound_on_bytes():
    one = int(re.search(r"(\d+) bytes of code", check(fresh()).explain())[1])
    model = fresh(max_code_bytes=3 * one)
    for rank in range(2, 9):
        check(model, rank)
        assert sum(map(int, re.findall(r"(\d+) bytes of code", model.explain()))) <= 3 * one
    assert model.stats()["variants"] >= 2
    assert resident(check(check(fresh(max_code_bytes=1), 2), 3)) == [3]


def test_a_pinned_variant_is_tried_first_and_never_evicted():
    model = fresh(max_variants=2)
    model.pin(feed(2))
    for rank in (3, 4, 5):
        call(model, rank, times=200)
    assert resident(model) == [2, 5]
    assert "variant 0 (pinned)" in model.explain()
    model.unpin_all()
    call(model, 6)
    assert resident(model) == [5, 6]


def test_pins_may_exceed_the_bound_until_they_are_undone():
    model = fresh(max_variants=1)
    for rank in (2, 3, 4):
        model.pin(feed(rank))
    assert sorted(resident(model)) == [2, 3, 4]
    model.unpin_all()
    assert model.stats()["variants"] == 1


def test_pinning_checks_its_inputs():
    with pytest.raises(rabbet.InvalidInputError, match="no input 'z'"):
        fresh().pin({"z": feed()["x"]})


def test_threads_that_miss_together_compile_once():
    model, together = fresh(), threading.Barrier(8)

    def miss(rows):
        together.wait()
        check(model, rows=rows)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(miss, range(2, 10)))
    assert model.stats()["compiles"] == 1
