import gzip
import struct

import numpy as np
import pytest
import tensorflow as tf

from data_prep import build_vocab
from tf_summ.common.errors import UserError
from tf_summ.config import Config
from tf_summ.data import demo_corpus, records, tokens
from tf_summ.data.batcher import Batcher
from tf_summ.data.corpus import Corpus
from tf_summ.data.records import Pair
from tf_summ.data.vocab import DEFAULT_PATH, PAD, START, STOP, UNK, Vocab
from tf_summ.testing import toys


def record(**texts):
    """A record as the original writes it."""
    example = tf.train.Example()
    for name, text in texts.items():
        example.features.feature[name].bytes_list.value.append(text)
    data = example.SerializeToString(deterministic=True)
    return struct.pack("q", len(data)) + data


GOOD = record(article="café au lait".encode(), abstract=b"x <s> a b </s> y <s> c </s>")


def read(path):
    return [pair for _, pair in records.read(path)]


def test_reads_the_originals_records(tmp_path):
    (tmp_path / "a.bin").write_bytes(GOOD + record(article=b"alone"))
    first, second = read(tmp_path / "a.bin")
    assert (first.article, first.reference) == ("café au lait", ["a b", "c"])
    assert second == Pair("alone", "")


def test_written_records_are_the_originals(tmp_path):
    records.write(tmp_path / "a.bin", [Pair("é", "<s> b </s>")])
    data = (tmp_path / "a.bin").read_bytes()
    assert struct.unpack("q", data[:8]) == (len(data) - 8,)
    features = tf.train.Example.FromString(data[8:]).features.feature
    assert features["article"].bytes_list.value == ["é".encode()]
    assert features["abstract"].bytes_list.value == [b"<s> b </s>"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (GOOD + GOOD[:-3], f"byte {len(GOOD)} is cut short"),
        (GOOD + GOOD[:5], "is cut short"),
        (struct.pack("q", 2**60), "claims"),
        (struct.pack("q", -1), "claims"),
        (gzip.compress(GOOD, mtime=1), "claims"),
        (b"Some plain text.", "claims"),
        (struct.pack("q", 3) + b"\xff\xff\xff", "not a tf.Example"),
        (record(text=b"a"), "has no article"),
        (record(article=b"caf\xe9"), "not UTF-8"),
    ],
)
def test_refuses_damaged_records(tmp_path, data, cause):
    (tmp_path / "a.bin").write_bytes(data)
    with pytest.raises(UserError, match=f"a.bin: .*{cause}"):
        read(tmp_path / "a.bin")


def test_refuses_a_tfrecord_file(tmp_path):
    with tf.io.TFRecordWriter(str(tmp_path / "a.bin")) as writer:
        writer.write(GOOD[8:])
    with pytest.raises(UserError, match=r"not a \.bin"):
        read(tmp_path / "a.bin")


@pytest.mark.parametrize(("bom", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_vocab_ids_survive_no_break_spaces_and_odd_lines(tmp_path, bom, newline):
    lines = ["the 9", "2\xa01/2 8", "one two three", "", "a\u2028b\t7", "last 1"]
    (tmp_path / "vocab").write_bytes((bom + newline.join(lines)).encode())
    words = [
        "[UNK]",
        "[PAD]",
        "[START]",
        "[STOP]",
        "the",
        "2\xa01/2",
        "a\u2028b",
        "last",
    ]
    assert Vocab.load(tmp_path / "vocab").words == words
    assert Vocab.load(tmp_path / "vocab", 6).words == words[:6]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a 1\na 2", "line 2: 'a' is there twice"),
        ("<s> 1", "reserved"),
        ("[UNK] 1", "reserved"),
        ("just\nwords", "gives no words"),
    ],
)
def test_refuses_bad_vocabularies(tmp_path, text, cause):
    (tmp_path / "vocab").write_text(text)
    with pytest.raises(UserError, match=cause):
        Vocab.load(tmp_path / "vocab")


def test_sees_vocabulary_ends_where_it_does_for_her(real_data):
    assert Vocab.load(real_data / "see2017/vocab", 50000).words[-1] == "chaudhary"


def test_default_vocabulary_is_full_size():
    assert len(Vocab.load(DEFAULT_PATH, 50000)) == 50000


def test_vocabulary_builder(call, tmp_path):
    pairs = [Pair("b a b 2\xa01/2", "<s> c b </s>"), Pair("", "<s> c </s>")]
    records.write(tmp_path / "train_000.bin", pairs)
    flags = {"data_path": "train_*", "output": "vocab", "size": 3}
    call(build_vocab.main, **flags)
    assert (tmp_path / "vocab").read_text("utf-8") == "b 3\nc 2\n2\xa01/2 1\n"
    assert "exists" in call(build_vocab.main, check=False, **flags).error


def test_extended_ids_come_from_the_cut_article():
    size, (a,) = len(toys.VOCAB), toys.VOCAB.to_ids("a")
    pair = Pair("y a x y z", "<s> x z a w </s>")
    example = Batcher(toys.VOCAB, Config(max_enc_steps=4)).example(pair)
    assert example.article == [size, a, size + 1, size]
    assert example.target == [size + 1, UNK, a, UNK, STOP]
    assert toys.VOCAB.to_words(example.article, example.oovs) == ["y", "a", "x", "y"]
    baseline = Batcher(toys.VOCAB, Config(pointer_gen=False)).example(pair)
    assert baseline.target == [UNK, UNK, a, UNK, STOP]


def test_stop_is_cut_with_a_summary_that_fills_the_limit():
    batcher = Batcher(toys.VOCAB, Config(max_dec_steps=3))
    a, b, c = toys.VOCAB.to_ids("abc")
    pairs = [Pair("a", f"<s> {text} </s>") for text in ("a", "a b", "a b c", "a b c a")]
    batch = batcher.batch(list(map(batcher.example, pairs)), size=5)
    expected = [[a, STOP, PAD], [a, b, STOP], [a, b, c], [a, b, c], [PAD] * 3]
    assert batch.targets.tolist() == expected
    assert batch.inputs[2].tolist() == [START, a, b]
    assert batch.mask.sum(axis=1).tolist() == [2, 3, 3, 3, 0]


def test_punctuation_is_stripped_in_both_token_styles():
    text = "`` a , b-c '' -lrb- ( $ 1,000 ) -rrb- -lsb- -- \" 's ! ... ."
    kept = "`` a b-c '' -lrb- ( 1,000 ) -rrb- \" 's ."
    assert tokens.without_punctuation(text.split()) == kept.split()
    assert tokens.without_punctuation(["!", "?"]) == ["!", "?"]


def test_only_a_period_ends_a_sentence():
    assert tokens.sentences(["a", "!", "b", ".", "c", ".", "d"]) == [
        "a ! b .",
        "c .",
        "d",
    ]


def test_corpus_skips_empty_articles(tmp_path):
    pairs = [Pair("a", ""), Pair(" ", "<s> b </s>"), Pair("c", ""), Pair("d", "")]
    records.write(tmp_path / "a.bin", pairs)
    corpus = Corpus([tmp_path / "a.bin"], max_examples=2)
    assert [corpus[i].article for i in range(len(corpus))] == ["a", "c"]


def test_epochs_are_seeded_bucketed_complete_and_resumable(tmp_path):
    lengths = np.random.default_rng(0).integers(1, 90, 403)
    records.write(
        tmp_path / "a.bin", [Pair("a", f"<s> {'b ' * n}</s>") for n in lengths]
    )
    corpus = Corpus([tmp_path / "a.bin"])

    def epoch(number, start=0, seed=1):
        batcher = Batcher(toys.VOCAB, Config(batch_size=4, seed=seed))
        return batcher.epoch(corpus, number, start)

    plan = epoch(0)
    assert sorted(np.concatenate(plan)) == list(range(403))
    assert max(np.ptp(lengths[batch]) for batch in plan[:-1]) < 5
    assert plan == epoch(0)
    assert epoch(1) != plan != epoch(0, seed=2)
    assert epoch(0, start=40) == plan[10:]


def test_demo_summaries_need_copying():
    vocab = demo_corpus.vocab()
    for pair in demo_corpus.pairs("test", 50):
        names = vocab.oovs(pair.summary_tokens)
        assert names
        assert set(names) <= set(pair.article.split())
