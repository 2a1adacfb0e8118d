import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.test_reports_inputs import decode_folder
from tf_summ.cli import score_command
from tf_summ.common.errors import UserError
from tf_summ.scoring import documents, perl, resources
from tf_summ.scoring.folder import DecodeFolder
from tf_summ.scoring.score import DEFAULT_ARGS, percent


def f1(summary, reference, args=DEFAULT_ARGS):
    values = perl.score([summary], [reference], args).values
    return [values[f"rouge_{x}_f_score"] for x in "12l"]


@pytest.mark.parametrize(
    ("summary", "reference", "expected"),
    [
        ("a b c d", "a b x d", [0.75, 0.33333, 0.75]),
        ("a b .\nc d .", "c d .\na b .", [1, 0.66667, 1]),  # Summary-level LCS.
        ("x < y z", "x y z", [1, 1, 1]),  # pyrouge's HTML would cut at the "<".
        ("children running", "child runs", [1, 1, 1]),  # WordNet, then Porter.
        ("a b", "", [0, 0, 0]),
        ("a b", ".", [0, 0, 0]),
        ("", "a b", [0, 0, 0]),
    ],
)
def test_scores_worked_out_by_hand(summary, reference, expected):
    assert f1(summary, reference) == expected


def test_arguments_are_taken_as_given():
    assert f1("cats sleep", "cat sleep", "-n 2")[0] == 0.5
    sees = "-c 95 -2 -1 -U -r 1000 -n 4 -w 1.2 -a -m"
    assert perl.score(["a b"], ["a b"], sees).values["rouge_su*_f_score"] == 1


@pytest.mark.parametrize("args", ["-n 2 -l 5 -b 5", "-n 2 -Q", "-n 2 -c 90", "-n '2"])
def test_bad_arguments_are_named(args):
    with pytest.raises(UserError, match="--rouge_args"):
        f1("a", "a", args)


def test_leaves_no_trace_and_bears_spaces_in_paths(tmp_path, monkeypatch):
    (scratch := tmp_path / "a folder").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setenv("HOME", str(scratch))
    assert f1("a b", "a b") == [1, 1, 1]
    assert not list(scratch.iterdir())


def test_a_missing_perl_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UserError, match="needs perl"):
        f1("a", "a")


def test_stemmer_exceptions_are_complete():
    assert len(resources.stem_exceptions()) == 5930


def test_folders_and_files_of_lines_agree(call):
    Path("folder").mkdir()
    Path("folder/.DS_Store").write_bytes(b"\xff")
    for number in range(11):
        Path(f"folder/{number}_decoded.txt").write_text(f"c {number} .\na b .\n")
    lines = "".join(f"<t> a b . </t> <t> c {number} . </t>\r\n" for number in range(11))
    Path("lines").write_bytes(lines.encode("utf-8-sig"))
    found = json.loads(
        call(score_command.main, "--json", decoded="folder", reference="lines").out
    )
    assert (found["rouge_l_f_score"], found["documents"]) == (1, 11)

    Path("folder/4_decoded.txt").unlink()
    result = call(score_command.main, decoded="folder", reference="lines", check=False)
    assert "only one has document 4" in result.error


@pytest.mark.parametrize("ends", [("", "\n \n"), ("\n", "\n"), ("\n\n", "")])
def test_blank_lines_at_the_end_count_only_as_empty_summaries(tmp_path, ends):
    paths = [tmp_path / "decoded", tmp_path / "reference"]
    for path, text, end in zip(paths, ["a\n\n", "a\nb\n"], ends, strict=True):
        path.write_text(text + end)
    assert documents.read_aligned(paths) == [["a", ""], ["a", "b"]]


def test_a_final_five_rounds_up():
    assert list(map(percent, [0.16865, 0.28905, 0.28904])) == [16.87, 28.91, 28.90]


def test_lead_3():
    assert documents.lead("a . b ! c u.s. ? d .") == "a .\nb !\nc u.s. ?"


@pytest.fixture
def half_true(call):
    articles = ["the dog did not bark . it slept ."] * 2
    return decode_folder("x", ["the dog did bark .", "it slept ."], ["a"] * 2, articles)


def test_faithfulness_is_scored_wherever_there_are_articles(call, half_true):
    lines = call(score_command.main, half_true, "--lead3").out.splitlines()
    assert [line.split()[-1] for line in lines[:3]] == [
        "Faithfulness",
        "50.00",
        "100.00",
    ]
    assert len(set(map(len, lines[:3]))) == 1
    found = json.loads(call(score_command.main, half_true, "--json", "--lead3").out)
    assert (found["faithfulness"], found["lead3"]["faithfulness"]) == (0.5, 1)
    assert DecodeFolder(Path(half_true)).faithfulness() == {"x": 0.5}

    paths = {"decoded": "x/decoded", "reference": "x/reference"}
    for args, flags in [([half_true], {}), ([], paths | {"articles": "x/articles"})]:
        found = json.loads(call(score_command.main, "--json", *args, **flags).out)
        assert found["faithfulness"] == 0.5
    assert "faithfulness" not in call(score_command.main, **paths).out.lower()
    assert "faithfulness" not in call(score_command.main, "--json", **paths).out


def test_only_articles_that_were_asked_for_must_match(call, half_true):
    Path("x/articles/000001_articles.txt").unlink()
    result = call(score_command.main, half_true)
    assert "Faithfulness is left out" in result.err
    assert result.out.splitlines()[0].endswith("ROUGE-L")
    result = call(score_command.main, half_true, articles="x/articles", check=False)
    assert "only one has document 1" in result.error


def test_scoring_imports_no_tensorflow():
    code = (
        "import sys; from tf_summ.cli import score_command;"
        "from tf_summ.scoring import faithfulness;"
        "assert faithfulness.Article('Bo ran.').doubts('Obama ran.');"
        "sys.exit('tensorflow' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.slow
def test_sees_published_output(call, real_data):
    see = real_data / "see2017"
    result = call(
        score_command.main, decoded=see / "pointer-gen-cov", reference=see / "reference"
    )
    assert result.out.splitlines()[1].split()[1:] == ["39.63", "17.34", "36.47"]
