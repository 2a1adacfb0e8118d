"""What stands in an article without being its prose, and what cannot be quoted."""

import re
from collections.abc import Sequence

from tf_summ.extraction import grammar, lexicon, shortening
from tf_summ.extraction.sentences import CLOSERS, END, Sentence
from tf_summ.text.patterns import PatternSet

# A dateline stands within this many sentences of the start.
_OPENING = 4
_AGENCY = r"(?:\(|-lrb-|/) (?:cnn|reuters|ap|afp|pti|ians|upi|\w*wire) (?:\)|-rrb-|/) "
_DASH = "(?:--?|\N{EN DASH}|\N{EM DASH}|:) "
# The public patterns keep to the syntax that RE2 shares, as the export uses them too.
# With no dash or date, "(AP)" may just abbreviate the sentence's subject.
AGENCY_DATELINE = "|".join(
    [
        rf"^(?:\S+ ){{0,14}}?{_AGENCY}{_DASH}",
        rf"^(?:(?:\S+ ){{1,20}}\d+ )?{_AGENCY}",
        r"^(?:\S+ ){1,6}(?:\(|-lrb-) cnn (?:\)|-rrb-) ",
        r"^(?:cnn|reuters) -- ",
    ]
)
_DATELINE = re.compile(
    rf"{AGENCY_DATELINE}|\( (?:\S+ ){{1,4}}\) (?:--? )?"
    r"|(?P<places>(?:\S+ ){1,5}?)(?:--|\( (?:\S+ ){1,3}\) --?) "
)
_STORY_OPENS = re.compile(rf"(?:\S+ ){{0,6}}?{_AGENCY}--? ")
BOILERPLATE = "|".join(
    [
        r"^(?:published|(?:last )?updated|posted) (?::|at|on|\d\S*) (?:\S+ ){0,9}\.$",
        r"^(?:editor 's note|(?:related|read|read more|watch|see also|contact) :)",
        r"^(?:\( )?(?:additional )?(?:reporting|editing|writing) by ",
        r"^(?:watch|see|read|follow|share|subscribe|visit|click|sign up) "
        r"(?:a|the|this|our|us|more|full|how|what|why|here|to|for|@\S+) [^,]*$",
        r"^see \S+ (?:\S+ )?(?:talk|discuss|explain|describe)\b|, on cnn ireport \.$",
        r"^match report supplied by |^we want to hear |^download |^read \S+ 's ",
        r"^please (?:share|send|tell|let|e-?mail)\b|in the comments(?: section)? below",
        r"^(?:advertisement|sponsored (?:by|content)|copyright (?:©|\d|\()|©)",
        r"^(?:thanks (?:for|,|to (?:all|everyone))|thank you|i hope (?:you|this))",
        r"^(?:(?:ok|okay|so|now) , )?let 's ",
        r"a post shared by|link in bio|your browser does not support",
        r"scroll down|click here|all rights reserved|for more information|»",
        r"contributed to this (?:report|story|article)|this video includes",
        r"(?:we|site|website) uses? cookies|(?:for|to) our (?:\S+ )?newsletter",
        r"forward ?- ?looking statements|opinions expressed in this",
    ]
)
_SIDES = "left|right|above|below|centre|center|inset|top|bottom"
CAPTION = "|".join(
    [
        rf"[(,] (?:(?:far|second|from|both|back|front) )*(?:{_SIDES}) [),]",
        rf"\( (?:{_SIDES}|file|stock|seen|shown) ",
        r"(?:^|[(,] |\bis |\bare )pictured\b",
        r"\( (?:photos?|pictures?|images?|credit) :|getty images",
        r", (?:seen|shown) (?:here|in an? (?:\S+ )?(?:photo|picture|mugshot|image))",
        r"^in this (?:\S+ ){0,4}(?:photo|photograph|picture|image)\b",
        r"\b(?:file|stock) (?:photo|picture|image)",
    ]
)
_ANNOUNCES_LIST = re.compile(r"(?:^|, )(?:here|below) (?:are|is|'s) ")
_NO_CAPTION = lexicon.SOURCES | lexicon.word_set(
    "( correction update breaking note fact verdict conclusion conclusions results"
)
_NEVER_LAST = lexicon.word_set("the an and or their its")
_UNTRUE = lexicon.word_set("false fake untrue hoax")
_CORRECTION = re.compile(
    r"\b(?:rumou?rs?|reports?|claims?|news|story) (?:\S+ ){0,8}?(?:is|are|was|were|be) "
    r"(?:\S+ )?(?:false|fake|untrue|hoax)\b"
)
# Prose has the present tense for what is to come.
_SCHEDULED = lexicon.word_set(
    """
    to opens open closes starts start begins begin ends end expires expire takes comes
    goes releases hits arrives premieres launches returns runs retires turns
    """
)
# What people do in photographs. News of the same acts has the past tense.
_SCENE_VERBS = lexicon.word_set(
    """
    celebrates celebrate sits sit stands walks walk poses pose waves speaks arrives
    attends attend watches greets addresses directs protest marches march gather gathers
    patrol patrols inspects inspect performs smiles reacts prays pray leave leaves wait
    waits displays testifies kisses hugs rides ride cheer chant mourn carries carry
    examine examines drives
    """
)
_BOILERPLATE, _CAPTION = PatternSet([BOILERPLATE]), PatternSet([CAPTION])


def body(sentences: Sequence[Sentence]) -> list[Sentence]:
    """The sentences without bylines, credits, advertisements and the dateline."""
    kept: list[Sentence] = []
    for sentence in sentences:
        if len(kept) < _OPENING:
            # What comes before an agency's dateline is a note or a caption.
            if _STORY_OPENS.match(" ".join(sentence.words[:28])):
                kept.clear()
            sentence = sentence.after(_dateline(sentence.words))
        is_scrap = not kept and _is_scrap(sentence.words)
        if not (is_scrap or _BOILERPLATE.found_in(" ".join(sentence.words))):
            kept.append(sentence)
        # A match report may end in its live commentary, which starts with the score.
        if list(sentence.words[:3]) == ["match", "ends", ","]:
            break
    return kept


def _is_scrap(words: Sequence[str]) -> bool:
    """The Daily Mail's bylines come in pieces, each with a period."""
    return (
        len(words) < 12
        and not grammar.has_verb(words)
        and lexicon.DOUBTS.isdisjoint(words)
    )


def _dateline(words: Sequence[str]) -> int:
    """How many words the dateline has, as in "nairobi , march 12 ( reuters ) -"."""
    found = _DATELINE.match(" ".join(words[:28]) + " ")
    if not found or len(found[0].split()) >= len(words):
        return 0
    dateline = found[0].split()
    if found["places"]:
        # Only a place may be dropped, and not before the first of a pair of dashes,
        # as in "china -- the largest buyer -- has".
        names = filter(str.isalpha, found["places"].split())
        kinds = [{"PLACE", "DATE"}.intersection(lexicon.tags(w)) for w in names]
        is_dateline = bool(kinds) and all(kinds) and "--" not in words[len(dateline) :]
    else:
        is_dateline = not grammar.clause_verbs(dateline)
    following = words[len(dateline)]
    return len(dateline) if is_dateline and lexicon.tag(following) != "VBD" else 0


def is_caption(sentence: Sentence, is_first: bool) -> bool:
    """It points at a picture, or opens with a label, as in "tragic : the boy ...".

    The first sentence's label is more often a place or a topic.
    """
    words = sentence.words
    if ":" in words[1:6] and not is_first:
        label = words[: words.index(":", 1)]
        is_title = all(lexicon.is_name(w) or "NNP" in lexicon.tags(w) for w in label)
        is_title &= len(label) > 1 or lexicon.is_name(label[0])
        if not (
            is_title
            or _NO_CAPTION.intersection(label)
            or is_correction(words)
            or grammar.clause_verbs(label)
        ):
            return True
    return _is_dated_scene(words) or bool(_CAPTION.found_in(" ".join(words)))


def describes_a_scene(sentence: Sentence) -> bool:
    """As in "marchers protest the strikes", whose first verb tells what is seen."""
    words = sentence.words
    for index, word in enumerate(words[1:], 1):
        before = words[index - 1]
        if word in _SCENE_VERBS and (before == "," or _may_be_noun(before)):
            following = "".join(words[index + 1 : index + 2])
            is_noun = grammar.is_surely_verb(following) or following in ("of", ",", ".")
            return not (
                is_noun or any(sentence.quoted[index:])
            ) and lexicon.SPEECH.isdisjoint(words)
        if grammar.is_finite_verb(words, index) or word in lexicon.SUBORDINATORS:
            return False
    return False


def _may_be_noun(word: str) -> bool:
    return lexicon.is_noun(word) or "NN" in lexicon.tags(word)


def _is_dated_scene(words: Sequence[str]) -> bool:
    """As in "a jet sits at an airbase on january 1 , 2009", in the present tense."""
    ending = list(map(lexicon.tag, words[-4:-1]))
    return (
        words[-6:-5] == ["on"]
        and ending[::2] == ["CD", "CD"]
        and words[-3] == ","
        and lexicon.AUXILIARIES.isdisjoint(words)
        and not any("VBD" in lexicon.tags(word) for word in words)
        and _SCHEDULED.isdisjoint(words)
    )


def _lacks_subject(words: Sequence[str]) -> bool:
    """As in "made a good save", where a heading had the name."""
    words = words[shortening.opening(words) :]
    return words[0] in ("did", "was", "is", "has", "said", "says", "asks", "told") or (
        "VBD" in lexicon.tags(words[0])
        and lexicon.tag(words[0]).startswith("VB")
        and lexicon.tag("".join(words[1:2])) == "DT"
        and "," not in words[:10]
    )


def is_correction(words: Sequence[str]) -> bool:
    """Whether it says that what was reported is false."""
    return not _UNTRUE.isdisjoint(words) and bool(_CORRECTION.search(" ".join(words)))


def _is_post(words: Sequence[str]) -> bool:
    """An embedded social media post, known by its hashtags and handles."""
    tagged = sum(word[0] in "#@" and word[1:2].isalpha() for word in words)
    return tagged >= 3 and lexicon.SOURCES.isdisjoint(words)


def is_in_first_person(sentence: Sentence) -> bool:
    """Whether its own words have an "I" or a "we" that nobody is said to speak."""
    narration = sentence.narration
    is_personal = not {"we", "our", "my", "me"}.isdisjoint(narration) or any(
        word == "i" and grammar.is_surely_verb(after) and not lexicon.is_name(before)
        for before, word, after in zip(
            ["", *narration], narration, narration[1:], strict=False
        )
    )
    return is_personal and lexicon.SPEECH.isdisjoint(narration)


def is_statement(sentence: Sentence) -> bool:
    """Whether it is a whole sentence that asserts something, and says who does."""
    words, narration = sentence.words, sentence.narration
    last = next((word for word in reversed(words) if word not in CLOSERS), "")
    # The lead-in to a list may need it, as in "the council will :".
    if words[-2:-1] == [":"] and not (
        lexicon.is_noun("".join(words[-3:-2]))
        and {"following", "told", "tells"}.isdisjoint(words)
    ):
        return False
    return (
        sentence.closed
        and bool(END.fullmatch(last))
        and "?" not in narration
        # See's preparation puts a period wherever a line was wrapped.
        and _NEVER_LAST.isdisjoint(words[-2:-1])
        and words.count("(") == words.count(")")
        and (lexicon.is_word(words[0]) or sentence.quoted[0] or words[0] in "$£€#")
        and not _lacks_subject(words)
        and not _is_post(narration)
        and not _ANNOUNCES_LIST.search(" ".join(narration))
        and sum(map(lexicon.is_word, words)) >= 3
        # The verb must be the writer's, or this is a quotation with no speaker.
        and grammar.has_verb(["it", *narration] if sentence.quoted[0] else narration)
        and not grammar.is_fragment(words)
    )
