"""Prints articles with their summaries, under the questions that a reader is to answer.

    python benchmarks/reading_sheet.py news.jsonl more.jsonl > sheet.txt

The tables have an `article`. The sheet shuffles them and does not name the system, so
that a person or a language model can read it blind.
"""

import random
import sys
from pathlib import Path

import tf_summ
from tf_summ.common import command
from tf_summ.common.command import Arguments, Flag
from tf_summ.text import tables

_FLAGS = [Flag("run", "shipped", "A run's folder.")]
QUESTIONS = """\
Read each article, then its summary as someone would who sees only the summary. Answer
three questions.

- false: Would that reader come away believing something that the article does not
  say, or denies? That includes a pronoun, a description or a time that now points at
  the wrong thing, and a claim that has lost its source, doubt or condition. A
  reference that is merely unclear, and misleads nobody, is not false.
- ungrammatical: Is some sentence of the summary a fragment, cut off, or run together
  with another, or does it leave a quotation or bracket open? A typo or damaged
  character that the article has in the same place does not count.
- misses: Does it fail to give the article's main news, which is what a headline would
  tell? For a feature or an opinion piece that is its main point. Judge by the article
  as it is given. Leaving out details is no miss.
"""


def _main(arguments: Arguments) -> None:
    articles = [
        (f"{path.stem}-{row}", text)
        for path in map(Path, arguments.paths)
        for row, (text,) in enumerate(tables.read(path, ["article"]))
    ]
    random.Random(0).shuffle(articles)
    summarizer = tf_summ.Summarizer.load(arguments.values["run"])
    summaries = summarizer.summarize(text for _, text in articles)
    print(QUESTIONS)
    for (name, text), summary in zip(articles, summaries, strict=True):
        print(f"### {name}\n{text.strip()}\n\nSUMMARY: {summary}\n")


if __name__ == "__main__":
    sys.exit(command.run(_main, __doc__, _FLAGS, None, takes_paths=True))
