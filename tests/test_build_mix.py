from pathlib import Path

from data_prep import build_mix
from tf_summ.data import records
from tf_summ.data.records import Pair


def test_a_glob_given_twice_counts_twice_and_datelines_go(call):
    records.write(
        Path("a.bin"), [Pair("paris ( cnn ) -- it rained .", "<s> rain </s>")]
    )
    records.write(Path("b.bin"), [Pair("it snowed .", "<s> snow </s>")])
    call(build_mix.main, "a.bin", "b.bin", "b.bin")
    found = [pair.article for _, pair in records.read(Path("mix/train_000.bin"))]
    assert found == ["it rained .", "it snowed .", "it snowed ."]
    assert "snow 2\n" in Path("mix/vocab").read_text()
    assert "exists" in call(build_mix.main, "a.bin", check=False).error
