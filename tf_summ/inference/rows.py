"""A summary as an object of JSON, for `--output_format=jsonl` and the server."""

from typing import Any

from tf_summ.text.readable import Summary


def as_row(
    summary: Summary, text: str, file: str | None, row: int | None
) -> dict[str, Any]:
    """`text` is the input as it was given, from that `file` and `row`."""

    def span(place: range) -> dict[str, Any]:
        words = summary.text[place.start : place.stop]
        return {"text": words, "start": place.start, "end": place.stop}

    return {
        "file": file,
        "row": row,
        "summary": summary.text,
        "tokens": summary.tokens,
        "copied": [
            span(place) | {"article_start": source.start, "article_end": source.stop}
            for place, source in summary.copies
        ],
        "flags": [{"kind": kind} | span(place) for kind, place in summary.doubts],
        "cut_at": summary.cut_at,
        "foreign": summary.foreign,
    } | ({} if summary.article == text else {"article": summary.article})


KEYS = frozenset(as_row(Summary("", [], [], [], None), "other", None, None))
