"""Prints the papers' tables of ROUGE and faithfulness, with intervals and paired tests.

    eval/tables.py DECODE_DIR ... [--table=ablation] [--format=latex]
    eval/tables.py PATH ... --reference=PATH --articles=PATH
    eval/tables.py --table=seeds 'NAME=GLOB' ...

A PATH is a folder with a file a document, a file with a line a document, or a table.
Gains are over the first system, except that --table=gcd pairs each model's variants.
With --table=seeds, each GLOB finds the outputs of one system's training runs.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from tf_summ.common import command
from tf_summ.common.command import Arguments, Flag
from tf_summ.reports import rouge, seeds, systems, tables
from tf_summ.reports.table_formats import FORMATS

_FLAGS = [
    Flag("table", "comparison", "Which table.", (*tables.KINDS, "seeds")),
    Flag("format", "markdown", "How to write it.", FORMATS),
    Flag("published", True, "Add the papers' own rows."),
    rouge.FLAG,
    *systems.FLAGS,
]


def main(argv: Sequence[str] | None = None) -> int:
    return command.run(_print_table, __doc__, _FLAGS, argv, takes_paths=True)


def _print_table(arguments: Arguments) -> None:
    paths, values = arguments.paths, arguments.values
    build = seeds.build if values["table"] == "seeds" else _papers_table
    print(FORMATS[values["format"]](build(paths, values)), end="")


def _papers_table(paths: Sequence[str], values: Mapping[str, Any]) -> tables.Table:
    variants = tables.GCD_VARIANTS if values["table"] == "gcd" else ()
    outputs = systems.load(paths, values, always_name=variants)
    args = rouge.shared_args((s.folder for s in outputs.systems), values["rouge_args"])
    return tables.build(values["table"], outputs, args, values["published"])
