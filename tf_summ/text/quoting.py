"""A raw text as extraction needs it, and its extracts in the text's own spelling."""

import bisect
import itertools
import re
from collections.abc import Callable, Iterator, Sequence

from tf_summ.extraction.document import Document, Extract
from tf_summ.extraction.sentences import END
from tf_summ.text import layout, restore
from tf_summ.text.article import RawArticle
from tf_summ.text.layout import Passage
from tf_summ.text.readable import Copy, Summary

_OPENING, _CLOSING = {'"': "“", "'": "‘"}, {'"': "”", "'": "’"}
_QUOTE_THEN_MORE = re.compile(r"[\"”’'] [a-z]")
_LINE_ENDS = str.maketrans(dict.fromkeys("\r\n\v\f\x85\u2028\u2029", " "))


def sources(
    texts: Sequence[str],
    read: Callable[[Sequence[str]], list[RawArticle]],
    english: bool = True,
) -> list[Source]:
    """Finds each text's body, and tokenises all their passages at once."""
    bodies = list(map(layout.passages, texts))
    lines = [
        text[passage.place.start : passage.place.stop].translate(_LINE_ENDS)
        for text, body in zip(texts, bodies, strict=True)
        for passage in body
    ]
    parts = iter(read(lines))
    return [
        Source(text, body, list(itertools.islice(parts, len(body))), english)
        for text, body in zip(texts, bodies, strict=True)
    ]


def _one_line(text: str) -> str:
    """A line that was wrapped at a hyphen joins the next without a space."""
    return " ".join(re.sub(r"(?<=\w-)\r?\n\s*", "", text).split())


class Source:
    def __init__(
        self,
        text: str,
        passages: Sequence[Passage],
        parts: Sequence[RawArticle],
        english: bool,
    ) -> None:
        """`parts` has the tokens of each passage."""
        self._passages = passages
        self._starts = [0, *itertools.accumulate(len(part.words) for part in parts)]
        self._firsts = set(self._starts)
        self.article = RawArticle(
            text,
            [word for part in parts for word in part.words],
            [
                range(
                    place.start + passage.place.start, place.stop + passage.place.start
                )
                for passage, part in zip(passages, parts, strict=True)
                for place in part.places
            ],
        )
        paragraphs, lead_in = set(), -1
        self._lead_ins: dict[int, int] = {}
        spans = itertools.pairwise(self._starts)
        for (start, stop), passage in zip(spans, passages, strict=True):
            if passage.starts_paragraph:
                paragraphs.add(start)
                # The tokenizer has put a period after the colon.
                if self.article.words[max(0, start - 2) : start] == [":", "."]:
                    lead_in = start - 1
                elif not passage.is_item:
                    lead_in = -1
            if lead_in >= 0:
                self._lead_ins |= dict.fromkeys(range(start, stop), lead_in)
        self.document = Document(
            self.article.words,
            english,
            marks=list(map(self._mark, range(len(self.article.words)))),
            paragraphs=paragraphs,
            lead_ins=self._lead_ins,
            count_words=lambda extract: len(self._write([extract])[0].split()),
            is_dialogue=any(passage.speaker for passage in passages),
        )

    def summary(self, extracts: Sequence[Extract]) -> Summary:
        text, copies = self._write(extracts)
        # Added periods and spaces must not make it longer than a text taken whole.
        if len(text) > len(self.article.text.strip()):
            if len(extracts) > 1:
                return self.summary(extracts[:-1])
            text = text[: copies[-1].place.stop]
        words = [word for e in extracts for word in e.words(self.article.words)]
        return Summary(text, words, copies, doubts=[], cut_at=None)

    def _mark(self, index: int) -> str:
        """A token, or for a mark what its spacing shows it to be."""
        word, place = self.article.words[index], self.article.places[index]
        if word[0].isalnum():
            return word
        text = self.article.text
        before = text[max(0, place.start - 1) : place.start].strip()
        after = text[place.stop : place.stop + 1].strip()
        if word in restore.QUOTES:
            written, straight = self.article.written(index), restore.QUOTES[word]
            if written in ("“", "”", "‘", "’"):
                return written
            if before in "([" and after:
                return _OPENING[straight]
            return _CLOSING[straight] if before and not after.isalnum() else straight
        if word == "-" and not before and not after:
            return "--"
        if word == "." and before and after.isalnum() and index + 1 not in self._firsts:
            return "~"  # As in "7610.theme.zip".
        if word in ("?", "!") and _QUOTE_THEN_MORE.match(text, place.stop):
            return "~"  # As in: orders for "What Pet Should I Get?" keep climbing.
        # A file saved in the wrong encoding has "?" for each curly quotation mark.
        if word == "?" and not before and after.isdigit():
            return "$"  # Or for a euro sign.
        if word == "?" and before in ".:" and after.isalnum():
            return "'" if before else "‘"
        # As in "Yahoo! is" or a web address.
        runs_on = (
            after.isalnum() or text[place.stop : place.stop + 3].strip()[:1].islower()
        )
        if word == "?" and (runs_on or before in ",." or after in (",", ".")):
            return "’"  # Outside a quotation, this is read as an apostrophe.
        return "~" if word == "!" and runs_on else word

    def _write(self, extracts: Sequence[Extract]) -> tuple[str, list[Copy]]:
        text, copies, article = "", [], self.article
        for number, extract in enumerate(extracts):
            passage = self._passages[bisect.bisect(self._starts, extract.tokens[0]) - 1]
            # Chinese and Japanese put no space between sentences.
            text += " " if text and text[-1] not in "。\uff01\uff1f" else ""
            if passage.speaker:
                text += (
                    f"{article.text[passage.speaker.start : passage.speaker.stop]}: "
                )
            tokens = [i for i in extract.tokens if article.places[i]]
            ending = "." if extract.cut or tokens[-1] != extract.tokens[-1] else ""
            if ending and article.words[tokens[-1]] == ":":
                following = extracts[number + 1 : number + 2]
                if (
                    following
                    and self._lead_ins.get(following[0].tokens[0]) == extract.tokens[-1]
                ):
                    ending = ""
                elif len(tokens) > 1:
                    del tokens[-1]
            for index, source in enumerate(self._runs(tokens)):
                words = _one_line(article.text[source.start : source.stop])
                if not index:
                    words = restore.capitalised(words) if extract.capital else words
                elif words[0] not in ",.;:!?":
                    text += " "
                copies.append(Copy(range(len(text), len(text) + len(words)), source))
                text += words
            text += "" if END.fullmatch(text[-1]) else ending
        return text, copies

    def _runs(self, tokens: Sequence[int]) -> Iterator[range]:
        """The characters of each stretch of tokens that has no gap."""
        places = self.article.places
        # The tokenizer's added periods are not among `tokens`, and are no gap.
        start = tokens[0]
        for token, following in itertools.zip_longest(tokens, tokens[1:]):
            if following is None or any(places[token + 1 : following]):
                yield range(places[start].start, places[token].stop)
                start = following or 0
