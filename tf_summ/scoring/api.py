"""ROUGE for Python programs."""

from collections.abc import Iterable, Mapping
from typing import Any

from tf_summ.common.errors import UserError
from tf_summ.scoring import forms, python
from tf_summ.scoring.score import DEFAULT_ARGS


def rouge(
    summaries: Iterable[str],
    references: Iterable[str | Iterable[str]],
    args: str = DEFAULT_ARGS,
) -> dict[str, Any]:
    """What ROUGE-1.5.5 would give, without needing Perl.

    Args:
        summaries: A text for each document: prose, or tokens with a line break or a
            tag such as `<q>` between sentences.
        references: The same, in the same order. A list in the place of a text holds
            that document's several references.
        args: ROUGE-1.5.5's -n, -l, -m and -f.

    Returns:
        Fractions under pyrouge's keys, such as `rouge_2_f_score`, with the ends of
        the 95% interval under `..._cb` and `..._ce`; `rouge_args`; `documents`; and
        `other_script`, a count of the documents scored by their own words, if any.

    Raises:
        UserError: If an item is not text, such as the None or NaN of an empty cell.
    """
    if not _is_list(summaries) or not _is_list(references):
        raise TypeError("Give a list of texts on each side, even for one document.")
    found = [[_text(text, f"summaries[{i}]")] for i, text in enumerate(summaries)]
    wanted = [_texts(each, f"references[{i}]") for i, each in enumerate(references)]
    if len(found) != len(wanted) or not found:
        raise ValueError(
            f"There are {len(found)} summaries and {len(wanted)} references; "
            "give as many of each, and at least one."
        )
    found, wanted = forms.normalize(
        [
            forms.Texts("summaries", found, "sentence a line"),
            forms.Texts("references", wanted, "sentence a line"),
        ]
    )
    return python.score([text for (text,) in found], wanted, args).as_json()


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _texts(value: Any, place: str) -> list[str]:
    if not _is_list(value):
        return [_text(value, place)]
    if texts := [_text(text, f"{place}[{i}]") for i, text in enumerate(value)]:
        return texts
    raise UserError(f"{place} is an empty list; give at least one reference.")


def _text(value: object, place: str) -> str:
    if not isinstance(value, str):
        raise UserError(
            f"{place} is {value!r:.40}, not text; give a str ('' for an empty one), or "
            "leave the document out."
        )
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise UserError(
            f"{place} has a lone surrogate at character {error.start}; remove it, or "
            "decode the text again with the right encoding."
        ) from None
    return value
