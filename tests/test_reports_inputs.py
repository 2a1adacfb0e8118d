"""What the three report commands accept, refuse and call things."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tf_summ.cli import figures_command, report_command, tables_command
from tf_summ.common import files
from tf_summ.reports import systems

ARTICLES = ["a b c . d e f . g h . i j .", "k l m . n o . p q . r .", "s t u . v w ."]
REFERENCES = ["a b c .\ni j .", "k l x .", "v w .\ns t ."]
SUMMARIES = ["a b .\nd e f .", "k l m .", "s t u ."]
COMMANDS = [tables_command.main, figures_command.main, report_command.main]
NO_FLAGS = {"reference": "", "articles": ""}


def decode_folder(
    path, decoded=SUMMARIES, reference=REFERENCES, articles=ARTICLES, **settings
):
    """With no settings, it is a folder of the original's, but with articles."""
    kinds = {"decoded": decoded, "reference": reference, "articles": articles}
    for kind, texts in kinds.items():
        for index, text in enumerate(texts):
            file = Path(path, kind, f"{index:06d}_{kind}.txt")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
    if settings:
        settings["articles"] = len(decoded)
        Path(path, "settings.json").write_text(json.dumps(settings))
        Path(path, "summaries.jsonl").write_text("{}\n" * len(decoded))
    return str(path)


def remove(pattern):
    for file in Path().glob(pattern):
        file.unlink()


@pytest.mark.parametrize("main", COMMANDS)
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda: remove("b/decoded/000001*"), "only one has document 1"),
        (lambda: remove("a/articles/000002*"), "only one has document 2"),
        (lambda: remove("b/decoded/*"), "holds no documents"),
        (lambda: remove("?/*/000001*"), "holds 2 summaries, but 3 were decoded"),
        (lambda: Path("b/decoded/7.txt").touch(), "only one has document 7"),
        (lambda: Path("b/decoded/1.txt").touch(), "are both document 1"),
        (lambda: Path("b/summaries.jsonl").write_text("{}\n"), "only 1 of its 3"),
        (
            lambda: Path("b/decoded/000000_decoded.txt").rename("b/decoded/3.txt"),
            "only one has document 0",
        ),
        (
            lambda: decode_folder("b", reference=["z", *REFERENCES[1:]]),
            "references in a/reference and b/reference differ, with only 2 in common",
        ),
        (lambda: decode_folder("b", articles=["z"]), "articles in a/articles and b/"),
    ],
)
def test_damaged_folders_are_refused(call, main, damage, message):
    folders = [decode_folder(name, model="pg") for name in "ab"]
    damage()
    assert message in call(main, *folders, check=False).error


@pytest.mark.parametrize("main", COMMANDS)
def test_mistakes_in_paths_are_named(call, main):
    def error(*args, **flags):
        return call(main, *args, check=False, **flags).error

    decode_folder("a")
    Path("two").write_text("a\nb\n")
    assert "Give at least one" in error()
    assert "nowhere: No such file" in error("nowhere")
    assert "given twice" in error("a", "a/decoded")
    assert "--reference=PATH" in error("two")
    assert "(3 documents) and two (2) do not match" in error("a", "two")


@pytest.mark.parametrize(
    ("main", "flag"),
    [
        (tables_command.main, "--format=html"),
        (tables_command.main, "--table=2"),
        (tables_command.main, "--rouge_args=-n 1"),
        (tables_command.main, "--rouge_args=-n 2 -w 1.2"),
        (figures_command.main, "--format=gif"),
        (figures_command.main, "--min_span=0"),
        (report_command.main, "--max_examples=-1"),
        (report_command.main, "--output=."),
    ],
)
def test_bad_flags_are_named(call, main, flag):
    assert flag.split("=")[0] in call(main, decode_folder("a"), flag, check=False).error


@pytest.mark.parametrize("main", [figures_command.main, report_command.main])
def test_copying_needs_articles(call, main):
    folder = decode_folder("see", articles=[])
    assert "--articles=PATH" in call(main, folder, check=False).error


def test_empty_texts_are_counted(call):
    decode_folder("a", decoded=["", "k l", " \n"], reference=["a", "", "b"])
    result = call(tables_command.main, "a")
    for stream in (result.out, result.err):
        assert "Summaries of a: 2 of 3 are empty." in stream
        assert "References: 1 of 3 are empty." in stream


def test_names_have_just_the_details_that_tell_them_apart(tmp_path):
    paths = [
        decode_folder(tmp_path / "r1/x", model="pg", beam_size=4, step=9),
        decode_folder(tmp_path / "r1/y", model="pg", beam_size=8, step=9),
        decode_folder(tmp_path / "r2/y", model="pg", beam_size=8, step=5),
        decode_folder(tmp_path / "r3/y", model="cal", demo=True) + "/decoded",
        decode_folder(tmp_path / "Lead-3"),
    ]
    assert [system.name for system in systems.load(paths, NO_FLAGS).systems] == [
        "pg, beam 4",
        "pg, beam 8, in r1",
        "pg, beam 8, in r2",
        "cal (demo)",
        "Lead-3 (given)",
    ]


def test_a_control_is_named_by_its_runs_settings(tmp_path):
    paths = [decode_folder(tmp_path / run / "x", model="gcd") for run in "ab"]
    for run in "ab":
        files.write_json(
            tmp_path / run / "config.json", {"general_context": run == "a"}
        )
    assert [system.name for system in systems.load(paths, NO_FLAGS).systems] == [
        "gcd, with general context",
        "gcd, without general context",
    ]


@pytest.mark.parametrize("name", ["tables", "report", "figures", "reproduce"])
def test_commands_start_without_needless_imports(name):
    code = (
        f"import sys, tf_summ.cli.{name}_command;"
        "print(*{'tensorflow', 'matplotlib', 'scipy'} & sys.modules.keys(), end='')"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == ""
