"""Finds the body of a plain text by its lines: paragraphs, list items and turns."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# Text that was wrapped by hand or by a mail program has lines in this range.
_WRAP_COLUMNS = range(30, 121)
_SHORTEST_BODY = 200  # Characters.
_LINE = re.compile(r"[^\r\n\v\f\x85\u2028\u2029]*(?:\r\n|.|\Z)", re.DOTALL)
_BULLET = re.compile(r"(?:[-*+•·▪◦‣\u2013\u2014]|\(?\d{1,2}[.)])\s+")
_SPEAKER = re.compile(r"(?:\[?[\d:]{4,8}\]? )?((?:[A-Z][\w.'’-]{0,30} ?){1,3}):\s+")
_MAIL_HEADER = re.compile(
    r"(?:From|To|Cc|Bcc|Subject|Date|Sent|Reply-To|Contact|Attachments?):",
    re.IGNORECASE,
)
# What follows such a line is a signature, an earlier mail or a company's small print.
_END_OF_BODY = re.compile(
    r"###|-+ ?Original Message ?-+|On .{10,150} wrote:|Notes? to editors:?"
    r"|Forward-Looking Statements?:?|About (?P<company>[\w.,& -]{2,40}):?",
    re.IGNORECASE,
)
_BYLINE = re.compile(r"By(?: [A-Z][\w.'’-]*,?| and){1,8}(?<!\.)")
_UNFINISHED = re.compile(r"(?:,| (?:a|an|the|that|of|to|by|and|or|with|from|said))$")
_CLOSED = re.compile(r"[.!?…:。\uff01\uff1f।][\"'”’»)\]]*$")
_HAS_SENTENCE = re.compile(r"\w{2}[.!?][\"'”’]? ?[A-Z]")
# It starts with a set of rare characters, which makes the search several times faster.
_MISSING_SPACE = re.compile(
    r"[.!?](?:(?<=[a-z\d)%?”’\"].)|(?<=[A-Z]{2}.))[”’]?(\")?(?!(?i:com|net|org)\b)"
    r"(?=[“‘]?(?:[A-Z][a-z]|[A-Z]+s?[ ,]))"
    # A heading that has lost its line break, as in "Six-hour protestThe athletes".
    r"|T(?<=[a-z]{3}.)(?=he [a-z])"
)


class Passage(NamedTuple):
    place: range  # Its characters.
    starts_paragraph: bool = True  # False after a missing space.
    is_item: bool = False
    speaker: range = range(0)


def passages(text: str) -> list[Passage]:
    """The text without its headlines, headers, menus and captions."""
    paragraphs = list(_paragraphs(text))
    body = _body(text, _with_speakers(text, paragraphs)) or paragraphs
    return [piece for passage in body for piece in _at_missing_spaces(text, passage)]


def _slice(text: str, place: range) -> str:
    return text[place.start : place.stop]


def _paragraphs(text: str) -> Iterator[Passage]:
    """A paragraph is a line, or several that were only wrapped."""
    lines = []
    for found in _LINE.finditer(text):
        start = found.end() - len(found[0].lstrip())
        lines.append(range(start, start + len(found[0].strip())))
    for has_text, group in itertools.groupby(lines, bool):
        block = list(group) if has_text else []
        width = max(map(len, block), default=0)
        start, bullet = -1, None
        for line, following in itertools.zip_longest(block, block[1:]):
            if start < 0:
                bullet = _BULLET.match(text, line.start, line.stop)
                start = bullet.end() if bullet else line.start
            if not following or not _runs_on(
                _slice(text, line), _slice(text, following), width
            ):
                yield Passage(range(start, line.stop), is_item=bool(bullet))
                start = -1


def _runs_on(line: str, following: str, width: int) -> bool:
    if any(p.match(following) for p in (_BULLET, _SPEAKER)) or _MAIL_HEADER.match(line):
        return False
    if _BYLINE.fullmatch(line) or _BYLINE.fullmatch(following):
        return False
    if following[0].islower() or _UNFINISHED.search(line[-12:]):
        return True
    # A wrapped line had no room for the next word. A headline mostly has.
    is_full = len(line) + 1 + len(following.split()[0]) > 0.9 * width
    return width in _WRAP_COLUMNS and is_full


def _with_speakers(text: str, paragraphs: Sequence[Passage]) -> list[Passage]:
    """In a transcript, most paragraphs start with one of a few names."""
    found = [_SPEAKER.match(text, p.place.start, p.place.stop) for p in paragraphs]
    names = Counter(m[1] for m in found if m and not _MAIL_HEADER.match(m[0]))
    if names.total() < len(paragraphs) / 2 or not 2 <= len(names) < names.total():
        return list(paragraphs)
    turns, speaker = [], range(0)
    for passage, label in zip(paragraphs, found, strict=True):
        if label and label[1] in names:
            speaker = range(*label.span(1))
            passage = passage._replace(place=range(label.end(), passage.place.stop))
        turns.append(passage._replace(speaker=speaker))
    return turns


def _body(text: str, paragraphs: Sequence[Passage]) -> list[Passage]:
    """Body text ends its sentences. Headlines, bylines and captions do not."""
    closed: list[Passage] = []
    unclosed: list[Passage] = []
    for passage in paragraphs:
        line = _slice(text, passage.place)
        if closed and _ends_body(text, passage.place, closed[0].place):
            break
        if _MAIL_HEADER.match(line):
            continue
        is_prose = _CLOSED.search(line[-8:]) or _HAS_SENTENCE.search(line)
        if is_prose or passage.is_item or passage.speaker:
            closed.append(passage)
        else:
            unclosed.append(passage)

    def size(passages: Sequence[Passage]) -> int:
        return sum(len(p.place) for p in passages if len(p.place) > 30)

    # Notes and chats may leave out periods throughout.
    if size(unclosed) > 2 * size(closed):
        return sorted(closed + unclosed, key=lambda passage: passage.place.start)
    return closed


def _ends_body(text: str, line: range, lead: range) -> bool:
    found = _END_OF_BODY.fullmatch(text, line.start, line.stop)
    # After only "see below", what follows is the body.
    if not found or line.start - lead.start < _SHORTEST_BODY:
        return False
    return not found["company"] or found["company"] in _slice(text, lead[:500])


def _at_missing_spaces(text: str, passage: Passage) -> Iterator[Passage]:
    """Cuts "the line.Firefighters", which would otherwise be one word."""
    start, quotes = passage.place.start, 0
    for found in _MISSING_SPACE.finditer(text, start, passage.place.stop):
        # An odd straight quotation mark opens the next sentence.
        opens = bool(found[1]) and (quotes + text.count('"', start, found.end())) % 2
        stop = found.end() - (opens or found[0] == "T")
        yield passage._replace(place=range(start, stop))
        quotes += text.count('"', start, stop)
        passage, start = passage._replace(starts_paragraph=False), stop
    yield passage._replace(place=range(start, passage.place.stop))
