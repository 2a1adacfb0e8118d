"""Prints each common word's parts of speech: tf_summ/extraction/parts_of_speech.

    python data_prep/build_lexicon.py news.jsonl more.jsonl

The files are JSON Lines with a cased `article`. The script needs spaCy and its
en_core_web_md, in an environment of their own, and nothing from tf_summ.
"""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import spacy

MIN_COUNT = 3
# A word is listed with each tag that it has in at least this share of its uses.
MIN_SHARE = 0.08
# A noun names a person if "who" or a person's name follows this share of its uses.
MIN_HUMAN_SHARE = 0.025
_NAMES = {"PERSON": "PERSON", "GPE": "PLACE", "LOC": "PLACE", "DATE": "DATE"}


def _articles(paths: list[str]) -> Iterator[str]:
    for path in paths:
        with open(path, encoding="utf-8") as file:
            yield from (" ".join(json.loads(line)["article"].split()) for line in file)


def _tag(token: Any) -> str:
    """Its Penn Treebank tag, with proper nouns told apart by what they name."""
    if token.tag_.startswith("NNP"):
        return _NAMES.get(token.ent_type_, "NNP")
    return token.tag_


def main(paths: list[str]) -> None:
    tagger = spacy.load("en_core_web_md", exclude=["parser", "lemmatizer"])
    tags: dict[str, Counter[str]] = defaultdict(Counter)
    human: Counter[str] = Counter()
    for article in tagger.pipe(_articles(paths), batch_size=16):
        for token in article[:-1]:
            if token.is_alpha:
                tags[token.lower_][_tag(token)] += 1
                after = article[token.i + 1]
                human[token.lower_] += after.lower_ == "who" or _tag(after) == "PERSON"
    for word, counts in sorted(tags.items()):
        if (total := counts.total()) < MIN_COUNT:
            continue
        listed = [tag for tag, n in counts.most_common() if n >= MIN_SHARE * total]
        # A name may follow a verb as its object.
        is_noun = "NN" in listed and not any(tag.startswith("VB") for tag in listed)
        if is_noun and human[word] >= max(2, MIN_HUMAN_SHARE * total):
            listed.append("HUMAN")
        # Any word that is not listed is taken for a person's name.
        if listed != ["PERSON"]:
            print(word, *listed)


if __name__ == "__main__":
    main(sys.argv[1:])
