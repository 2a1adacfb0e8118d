"""Runs one peer for against_summarizers.py, in the peers' own environment.

    python benchmarks/peer_summarizers.py PEER ARTICLES.jsonl SUMMARIES.jsonl

PEER is lexrank, bart or the folder of BART converted for CTranslate2. It prints the
seconds that the summaries took, without loading.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

BART = "facebook/bart-large-cnn"
BATCH = 4

Peer = Callable[[list[str]], list[str]]


def lexrank() -> Peer:
    """Three sentences, with sumy's stemmer and stop words."""
    from nltk.tokenize import NLTKWordTokenizer, punkt
    from sumy.nlp.stemmers import Stemmer
    from sumy.nlp.tokenizers import Tokenizer
    from sumy.parsers.plaintext import PlaintextParser
    from sumy.summarizers.lex_rank import LexRankSummarizer
    from sumy.utils import get_stop_words

    class Offline(Tokenizer):
        """NLTK's two tokenizers, with abbreviations given instead of downloaded."""

        def _get_sentence_tokenizer(self, language: str) -> object:
            parameters = punkt.PunktParameters()
            known = "mr mrs ms dr st sen gov rep gen lt u.s u.n a.m p.m inc jr no"
            parameters.abbrev_types.update(known.split())
            return punkt.PunktSentenceTokenizer(parameters)

        def _get_word_tokenizer(self, language: str) -> object:
            return NLTKWordTokenizer()

    tokenizer, summarizer = Offline("english"), LexRankSummarizer(Stemmer("english"))
    summarizer.stop_words = get_stop_words("english")
    return lambda texts: [
        " ".join(map(str, summarizer(PlaintextParser(text, tokenizer).document, 3)))
        for text in texts
    ]


def bart() -> Peer:
    """With the generation settings that it ships with."""
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(BART)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(BART)

    def summarize(texts: list[str]) -> list[str]:
        inputs = tokenizer(
            texts, truncation=True, max_length=1024, padding=True, return_tensors="pt"
        )
        return tokenizer.batch_decode(
            model.generate(**inputs), skip_special_tokens=True
        )

    return summarize


def converted_bart(folder: str) -> Peer:
    """With the same settings, in int8."""
    import ctranslate2
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(BART)
    model = ctranslate2.Translator(
        folder, compute_type="int8", intra_threads=os.cpu_count()
    )

    def summarize(texts: list[str]) -> list[str]:
        ids = tokenizer(texts, truncation=True, max_length=1024).input_ids
        found = model.translate_batch(
            list(map(tokenizer.convert_ids_to_tokens, ids)),
            [["<s>"]] * len(texts),
            beam_size=4,
            length_penalty=2.0,
            no_repeat_ngram_size=3,
            min_decoding_length=56,
            max_decoding_length=142,
        )
        ids = [
            tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in found
        ]
        return tokenizer.batch_decode(ids, skip_special_tokens=True)

    return summarize


def main(name: str, articles: str, summaries: str) -> None:
    peer = {"lexrank": lexrank, "bart": bart}.get(name, lambda: converted_bart(name))()
    with open(articles, encoding="utf-8") as lines:
        texts = [json.loads(line)["article"] for line in lines]
    start = time.monotonic()
    found = [s for i in range(0, len(texts), BATCH) for s in peer(texts[i : i + BATCH])]
    print(f"seconds: {time.monotonic() - start}")
    rows = (json.dumps({"summary": summary}) + "\n" for summary in found)
    Path(summaries).write_text("".join(rows), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
