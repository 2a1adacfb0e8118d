"""Tables as inputs, and which summary is set beside which reference."""

import json
from pathlib import Path

import pytest

from tests.test_reports_inputs import ARTICLES, NO_FLAGS, REFERENCES, decode_folder
from tests.test_scoring_forms import scores
from tf_summ.cli import report_command, score_command, tables_command
from tf_summ.common import files
from tf_summ.reports import systems


def write(**tables):
    for name, text in tables.items():
        Path(name.replace("_", ".")).write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "text", "flags", "count"),
    [
        ("s.csv", "id,summary\ny,c d\nx,a b\n", {}, 2),
        ("s.csv", "id,summary\ny,c d\n", {}, 1),
        ("s.tsv", "Summary\na b\nc d\n", {}, 2),
        ("s.txt", "a b\nc d\n\n", {}, 2),
        (
            "s.csv",
            "id,bart\n7,a b\n7,c d\n",
            {"decoded_column": "bart", "id_column": "none"},
            2,
        ),
        ("s.jsonl", '{"prediction": "c d", "target": "C, d."}\n', {}, 1),
    ],
)
def test_tables_are_matched_by_id_order_or_reference(call, name, text, flags, count):
    write(r_csv="id,highlights\nx,a b\ny,c d\n", **{name: text})
    result = call(
        score_command.main, "--json", decoded=name, reference="r.csv", **flags
    )
    found = json.loads(result.out)
    assert (found["rouge_1_f_score"], found["documents"]) == (1, count)
    assert ("Only the 1 documents" in result.err) == (count == 1)


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("id,summary,reference\n1,a b,a b\n1,a b,c d\n", {}),
        ("summary,x,y,z\na b,a b,c d,\n", {"reference_column": "x,y,z"}),
    ],
)
def test_one_table_with_several_references(call, text, flags):
    write(t_csv=text)
    found = scores(call, "t.csv", **flags)
    assert (found["rouge_1_f_score"], found["documents"]) == (0.5, 1)
    assert (
        scores(call, "t.csv", rouge_args="-n 1 -f B", **flags)["rouge_1_f_score"] == 1
    )


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("s.csv", "id,bart\n1,a\n", "--decoded_column"),
        ("s.jsonl", '{"id": 3, "summary": "a"}\n', "only one has document 3"),
        ("s.csv", "id,summary\n3,a\n", "only one has document 3"),
        ("s.csv", "id,summary\n1,a\n1,b\n", "different texts with the id 1"),
        ("s.csv", "id,summary\n1,a\n,b\n", "row 2 has no id"),
        ("s.txt", "id\tsummary\n1\ta\n", "looks like a table"),
        ("s.txt", '{"summary": "a"}\n{"summary": "b"}\n', "looks like a table"),
        ("r.csv", "id,summary\n1,a\n", "against itself"),
    ],
)
def test_doubtful_tables_are_refused(call, name, text, message):
    write(r_csv="id,summary\n1,a\n2,b\n")
    write(**{name: text})
    result = call(score_command.main, decoded=name, reference="r.csv", check=False)
    assert message in result.error


def test_an_empty_column_is_said(call):
    write(t_csv="id,summary,reference\n1,,a\n2,,b\n")
    assert "2 of 2 are empty" in call(score_command.main, "t.csv").err


def test_a_stray_copy_is_no_second_reference(call):
    decode_folder("a")
    Path("a/reference/000001_reference copy.txt").write_text("z")
    assert "both document 1" in call(score_command.main, "a", check=False).error


def part(path, places, references=REFERENCES):
    """A decode of some documents, whose summaries are their articles."""
    texts = ([each[i] for i in places] for each in (ARTICLES, references, ARTICLES))
    return decode_folder(path, *texts, model=path)


@pytest.mark.parametrize("places", [[2, 0, 1], [2, 0]])
@pytest.mark.parametrize("references", [REFERENCES, ["same ."] * 3])
def test_a_subset_or_another_order_stands_beside_published_outputs(
    call, places, references
):
    decode_folder("see", ARTICLES, references)
    Path("see/decoded").rename("published")
    flags = {"reference": "see/reference", "articles": "see/articles"}
    outputs = systems.load(["published", part("ours", places, references)], flags)
    theirs, ours = outputs.systems
    assert theirs.summaries == ours.summaries == [ARTICLES[i] for i in sorted(places)]
    assert [places[i] for i in ours.ids] == theirs.ids
    assert scores(call, "ours", **flags)["documents"] == len(places)
    table = call(tables_command.main, "published", "ours", **flags).out
    assert ("Only the 2 documents" in table) == (len(places) == 2)


def test_repeated_references_are_left_out_where_no_article_tells_them_apart(call):
    references = ["same", "same", "other"]
    decode_folder("see", ARTICLES, references, [])
    outputs = systems.load(["see", part("ours", [2, 1], references)], NO_FLAGS)
    assert [system.summaries for system in outputs.systems] == [ARTICLES[2:]] * 2


def test_other_references_are_matched_by_id_and_said(call):
    decode_folder("a", ["x", "y", "z"])
    write(other="x\ny\nz\n")
    result = call(score_command.main, "a", reference="other")
    assert result.out.splitlines()[1].split()[1] == "100.00"
    assert "matched by id" in result.err


def test_attention_follows_its_document_into_another_order(call):
    decode_folder("see")
    part("ours", [2])
    words = ARTICLES[2].split()
    saved = {"article_lst": words, "decoded_lst": words, "attn_dists": [[1]] * 7}
    files.write_json(Path("ours/attention/000000_attn_vis_data.json"), saved)
    call(report_command.main, "see", "ours")
    markup = Path("report.html").read_text(encoding="utf-8")
    assert ">Document 2<" in markup
    assert markup.count('data-attention="') == 7
