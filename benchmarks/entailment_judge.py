"""Prints the share of summaries whose every sentence an entailment model supports.

It needs PyTorch and nothing of tf_summ, so it has an environment of its own:

    python3 -m venv build/judge
    build/judge/bin/pip install torch transformers sentencepiece protobuf
    build/judge/bin/python benchmarks/entailment_judge.py summaries.jsonl --list

Each line of the file is a JSON object with an `article` and a `summary`, both prose.
The model is downloaded from the Hugging Face Hub on first use.

A sentence is supported if the article's closest sentence entails it, or if the three
sentences that cover its words best do. The model is lenient where words overlap and
strict with paraphrase, so it cannot rank a copier against a paraphraser.
"""

import argparse
import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

MODEL = "cross-encoder/nli-deberta-v3-small"
COVER = 3  # Sentences in the second premise.
MAX_TOKENS = 512

_END = re.compile(r"""[.!?]+["'”’)\]]*(?=\s+["'`“‘(\[]*\s*(\w))|\n""")
_ABBREVIATION = re.compile(
    r"\b([A-Z]|[ap]\.m|Mrs?|Ms|Dr|Prof|Sen|Rep|Gov|Gen|Col|Lt|Sgt|Capt|Rev|St|Mt|Jr|Sr"
    r"|No|Inc|Corp|Co|Jan|Feb|Aug|Sept|Oct|Nov|Dec|vs)\.$"
)
_MISSING_SPACE = re.compile(r"(?<=[a-z\d]{2}[.!?])(?=[A-Z])")
_OPENER = re.compile(r"\s+(The|A|He|She|It|They|We|This|But|In)\s")

Entails = Callable[[str, str], bool]  # Of a premise and a hypothesis.


def sentences(text: str) -> list[str]:
    text = _MISSING_SPACE.sub(" ", text)
    found, start = [], 0
    for end in _END.finditer(text):
        if end[1] and end[1].islower():
            continue
        abbreviated = _ABBREVIATION.search(text, max(end.end() - 8, 0), end.end())
        if not end[1] or not abbreviated or _OPENER.match(text, end.end()):
            found.append(text[start : end.end()].strip())
            start = end.end()
    return [each for each in (*found, text[start:].strip()) if _words(each)]


def premises(sentence: str, article: Sequence[str]) -> Iterator[str]:
    """The article's closest sentence, then a greedy cover in the article's order."""
    bags, wanted = list(map(_words, article)), _words(sentence)
    missing, chosen = set(wanted), list[int]()
    for _ in range(min(COVER, len(article))):
        best = max(
            (index for index in range(len(article)) if index not in chosen),
            key=lambda i: (
                len(missing & bags[i]),
                len(wanted & bags[i]),
                -len(bags[i]),
            ),
        )
        chosen.append(best)
        missing -= bags[best]
    if chosen:
        yield article[chosen[0]]
    if len(chosen) > 1:
        yield " ".join(article[index] for index in sorted(chosen))


def unsupported(article: str, summary: str, entails: Entails) -> list[str]:
    source = sentences(article)
    return [
        sentence
        for sentence in sentences(summary)
        if not any(entails(premise, sentence) for premise in premises(sentence, source))
    ]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _load(name: str, threads: int | None) -> Entails:
    # Imported late, so that a mistake in the input is reported at once.
    import torch
    import transformers

    if threads:
        torch.set_num_threads(threads)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name).eval()

    def entails(premise: str, hypothesis: str) -> bool:
        pair = tokenizer(
            premise,
            hypothesis,
            truncation=True,
            max_length=MAX_TOKENS,
            return_tensors="pt",
        )
        with torch.inference_mode():
            label = model(**pair).logits.argmax().item()
        return model.config.id2label[label].lower() == "entailment"

    return entails


def _read(path: Path) -> dict[int, tuple[str, str]]:
    """Each article and summary, by the number of its line."""
    pairs = {}
    with path.open(encoding="utf-8") as lines:
        for number, line in enumerate(lines, 1):
            match json.loads(line) if line.strip() else "blank":
                case {"article": str(article), "summary": str(summary)}:
                    pairs[number] = article, summary
                case "blank":
                    continue
                case _:
                    raise ValueError(f"line {number} needs an article and a summary")
    if not pairs:
        raise ValueError("it is empty")
    return pairs


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", type=Path)
    parser.add_argument("--list", action="store_true", help="print what is unsupported")
    parser.add_argument("--model", default=MODEL, help="a name on the Hub, or a folder")
    parser.add_argument("--threads", type=int, help="by default, PyTorch's choice")
    options = parser.parse_args()
    try:
        pairs = _read(options.file)
    except (OSError, ValueError) as error:
        parser.error(f"cannot read {options.file}: {error}")

    entails, whole = _load(options.model, options.threads), 0
    for number, (article, summary) in pairs.items():
        # An empty summary must not raise the share.
        failed = (
            unsupported(article, summary, entails) if _words(summary) else ["(empty)"]
        )
        whole += not failed
        for sentence in failed if options.list else ():
            print(f"line {number}: {sentence}", flush=True)
    print(
        f"{whole} of {len(pairs)} summaries supported whole ({whole / len(pairs):.1%})"
    )


if __name__ == "__main__":
    main()
