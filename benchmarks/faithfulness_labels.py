"""Prints the faithfulness checker's precision and recall on people's labels.

    python benchmarks/faithfulness_labels.py FOLDER

FOLDER holds frank.jsonl and qags.jsonl, which docs/faithfulness.md describes. A summary
is a positive if people found an error in it, and is predicted to be if it has a flag.
"""

import argparse
import json
import typing
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tf_summ.reports import grids
from tf_summ.reports.grids import Cell, Grid
from tf_summ.scoring.faithfulness import Article, Kind


class Case(NamedTuple):
    split: str
    system: str
    wrong: bool  # By the labels.
    kinds: set[Kind]  # Of the checker's flags.


def cases(folder: Path) -> Iterator[Case]:
    for row in _rows(folder / "frank.jsonl"):
        split = f"FRANK {row['labels']['split']}"
        yield Case(split, row["system"], row["factuality"] < 1, _kinds(row))
    for row in _rows(folder / "qags.jsonl"):
        votes = (sentence["votes"] for sentence in row["sentences"])
        wrong = any(2 * each.count("no") > len(each) for each in votes)
        yield Case("QAGS", "", wrong, _kinds(row))


def _rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def _kinds(row: dict[str, Any]) -> set[Kind]:
    return {doubt.kind for doubt in Article(row["article"]).doubts(row["summary"])}


def _percent(truths: Iterable[bool]) -> str:
    found = list(truths)
    return f"{100 * sum(found) / len(found):.1f}" if found else "n/a"


def _split_row(name: str, found: Sequence[Case]) -> list[str]:
    return [
        name,
        str(len(found)),
        _percent(case.wrong for case in found),
        _percent(bool(case.kinds) for case in found),
        _percent(case.wrong for case in found if case.kinds),
        _percent(bool(case.kinds) for case in found if case.wrong),
    ]


def _kind_row(kind: Kind, splits: Iterable[Sequence[Case]]) -> list[str]:
    flagged = ([case.wrong for case in split if kind in case.kinds] for split in splits)
    return [kind, *(f"{sum(wrong)} of {len(wrong)}" for wrong in flagged)]


def _print(title: str, header: list[str], rows: Iterable[list[str]]) -> None:
    print(grids.markdown(Grid(title, header, [[list(map(Cell, r)) for r in rows]])))


def main(folder: Path) -> None:
    found = list(cases(folder))
    splits = {
        name: [case for case in found if case.split == name]
        for name in ("FRANK valid", "FRANK test", "QAGS")
    }
    test = splits["FRANK test"]
    systems = {
        name: [case for case in test if case.system == name]
        for name in sorted({case.system for case in test})
    }
    columns = ["Summaries", "Wrong, %", "Flagged, %", "Precision, %", "Recall, %"]
    for title, heading, groups in [
        ("All flags", "Labels", splits),
        ("FRANK test, by system", "System", systems),
    ]:
        _print(
            title,
            [heading, *columns],
            map(_split_row, groups, groups.values(), strict=True),
        )
    rows = (_kind_row(kind, splits.values()) for kind in typing.get_args(Kind))
    _print("Wrong summaries among those with each flag", ["Kind", *splits], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
