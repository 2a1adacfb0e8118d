"""Seeded property tests of the readers and of the extended vocabulary."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tf_summ.common.errors import UserError
from tf_summ.data import records
from tf_summ.data.records import Pair
from tf_summ.data.vocab import SPECIAL_WORDS, UNK, Vocab
from tf_summ.testing import toys

seeded = settings(derandomize=True, database=None, deadline=None)
pairs = st.lists(st.builds(Pair, st.text(), st.text()), max_size=4)
words = st.text(
    st.characters(codec="utf-8", exclude_characters=" \t\n\r\f\v\ufeff\0"), min_size=1
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "file"


@seeded
@given(pairs)
def test_records_round_trip_by_offset(path, pairs):
    records.write(path, pairs)
    assert [records.read_at(path, offset) for offset, _ in records.read(path)] == pairs


@seeded
@given(pairs.filter(bool), st.data())
def test_a_cut_file_gives_whole_records_or_an_error(path, pairs, data):
    records.write(path, pairs)
    starts, whole = [offset for offset, _ in records.read(path)], path.read_bytes()
    end = data.draw(st.integers(0, len(whole) - 1))
    path.write_bytes(whole[:end])
    with contextlib.nullcontext() if end in starts else pytest.raises(UserError):
        assert [pair for _, pair in records.read(path)] == pairs[: starts.index(end)]


@seeded
@given(st.integers(0, 40), st.binary(min_size=1, max_size=40))
def test_other_bytes_give_an_error(path, length, data):
    path.write_bytes(length.to_bytes(8, "little") + data)
    with pytest.raises(UserError):
        list(records.read(path))


@seeded
@given(st.lists(words))
def test_a_vocabulary_round_trips(path, text):
    vocab = Vocab.build(["the", *text], 1000)
    vocab.save(path)
    assert Vocab.load(path).words == vocab.words


@seeded
@given(
    st.lists(words | st.sampled_from("abc")), st.lists(words | st.sampled_from("abc"))
)
def test_extended_ids_round_trip(article, other):
    vocab = toys.VOCAB
    oovs = vocab.oovs(article)
    assert vocab.to_words(vocab.to_ids(article, oovs), oovs) == article
    known = {*article, *vocab.words}
    expected = [word if word in known else SPECIAL_WORDS[UNK] for word in other]
    assert vocab.to_words(vocab.to_ids(other, oovs), oovs) == expected
