"""Penn Treebank tokenisation as CoreNLP does it for news, in RE2 patterns.

The patterns read a text's *shape*: a copy with one ASCII byte for each character.
That keeps them small and fast, and makes `\\w` and `\\b` hold for every script.
RE2 cannot look ahead, so what depends on context is first marked in the shape, by
putting a control character in the place of another. No rewrite moves a character.
"""

import functools

CUT = "\x01"  # The first character of a token: the n of "n't", the sign of "-5".
GLUE = "\x02"  # A space inside a token.
DOT = "\x03"  # A period that only its context shows to be an abbreviation's.
LAST_DOT = "\x04"  # An abbreviation's period that also ends the sentence.
FULL_STOP = "\x05"  # A period that ends a sentence, though it follows one letter.
UNDERSCORE = "\x06"  # "_" itself stands for any letter beyond ASCII.
OPENING_QUOTES = ("`", "\x07")  # Single, double.

# Typographic forms, which must give the tokens that the plain ones give.
PLAIN_FORMS = [
    (r"[\x{2018}-\x{201b}]", "'"),
    (r"[\x{201c}-\x{201f}]", '"'),
    (r"[\x{2010}\x{2011}]", "-"),
]

_SHAPES = [
    (r"\r\n", " \n"),
    (r"[\r\v\f\x{85}\x{2028}\x{2029}]", "\n"),
    (r"[\x00-\t\x0e-\x1f\x7f]", " "),
    ("_", UNDERSCORE),
    *PLAIN_FORMS,
    (r"°([CF])\b", rf"{CUT}\1"),
    (r"([\pL\pM])[\x{ad}\x{200c}\x{200d}]", r"\1_"),  # Soft hyphens and joiners.
    # What is left beyond ASCII is invisible, a letter or digit, or a symbol.
    (r"[^\x00-\x7f\pL\pM\pN\pP\pS\p{Co}]|[\x{fe00}-\x{fe0f}]", " "),
    (r"[^\x00-\x7f\pP\pS\p{No}\p{Co}]", "_"),
    (r"[^\x00-\x7f]", "~"),
]

# Rewrites of the tokens themselves, in both styles.
SPELLINGS = [
    # A space inside a token must not look like one between tokens.
    (r"[^\pL\pM\pN\pP\pS\p{Co}\x{ad}\x{200c}\x{200d}]", "\N{NO-BREAK SPACE}"),
    (r"\x{ad}", ""),
    ("¼", "1/4"),
    ("½", "1/2"),
    ("¾", "3/4"),
    (r"^(?:\x{2026}|\.\x{a0}\.\x{a0}\.|\.{4,})$", "..."),
]
CLOSED = r""".*[.!?'`")]"""  # The original's test of a line's last token.
NARROWEST_WRAP = 60  # Columns.


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


# Abbreviations that lead up to a name, so that a capital after them means nothing.
_TITLE = "(?i:{})".format(
    _any_of(
        """
        mr mrs ms messrs mme mlle drs? profs? sens? reps? govs? pres hon rev msgr
        gen col lt lieut maj sgt cpl pvt pfc spc capt cmdr comdr adm brig det insp
        supts? attys? asst st ste mt ft ave dept vs cf ph alex jos wm
        """
    )
)
# Abbreviations that follow a name, and those of dates.
_TRAILER = "(?:(?i:{})|{})".format(
    _any_of(
        r"""
        jan feb mar apr jun jul aug sept? oct nov dec mon tues? wed thu thurs fri
        inc cos? corp ltd plc bros assn univ intl jr sr esq ph\.d blvd rd rt sq ct
        etc al est ext tel ala ariz calif colo conn fla ga ind kans? ky md mich minn
        mo mont neb nev okla penn tenn va vt wisc? wyo
        """
    ),
    _any_of("Ark Del Ill La Mass Miss Ore Pa Tex Wash"),  # Words too, in lower case.
)
_INITIALS = r"[A-Za-z](?:\.[A-Za-z])+"
_SENTENCE_OPENER = _any_of(
    r"""
    A About According After An As At But Earlier He Her Here However If In It Last
    Many More Mr\. Ms\. Now Once One Other Our She Since So Some Such That The Their
    Then There These They This We What When While Yet You
    """
)

_CONTEXTS = [
    (r"\B'([A-Za-z_]\S)", rf"{OPENING_QUOTES[0]}\1"),
    (r'"([\w$])', rf"{OPENING_QUOTES[1]}\1"),
    (r"(?i)n('t)\b", rf"{CUT}\1"),
    (r"(?i)\b(can)n(ot)\b", rf"\1{CUT}\2"),
    (r"(?i)\b(gon|wan)n(a)\b", rf"\1{CUT}\2"),
    (r"(?i)\b(got)t(a)\b", rf"\1{CUT}\2"),
    (r"(^|[^\w-])-(\d)", rf"\1{CUT}\2"),
    # Mixed fractions, telephone numbers and spaced ellipses are single tokens.
    (r"(\d) (\d{1,4}/\d{1,4})\b", rf"\1{GLUE}\2"),
    (r"(\(\d{2,3}\)) (\d{3,4}-\d{3,5})\b", rf"\1{GLUE}\2"),
    (r"\b(\d{2,4}) (\d{2,4}) (\d{3,4}) (\d{3,5})\b", rf"\1{GLUE}\2{GLUE}\3{GLUE}\4"),
    (r"\b(\d{2,4}) (\d{3,4}) (\d{3,5})\b", rf"\1{GLUE}\2{GLUE}\3"),
    (r"\b(\d{2,4}) (\d{6,9})\b", rf"\1{GLUE}\2"),
    (r"\. \. \.", f".{GLUE}.{GLUE}."),
    (r"(?i)\b(nos?|figs?|art|prop|pp|ca)\.(\s*\d)", rf"\1{DOT}\2"),
    (rf"\b({_TRAILER})\.(\s+[A-Z]|\s*$)", rf"\1{LAST_DOT}\2"),
    (rf"\b({_INITIALS})\.(\s+{_SENTENCE_OPENER}\s)", rf"\1{LAST_DOT}\2"),
    (rf"([\s\d][A-Za-z])\.(\s+{_SENTENCE_OPENER}\s|\s*$)", rf"\1{FULL_STOP}\2"),
]
# Where compounds are split: am cm km mm pm, kg mg, gb lb lbs, ml min mins.
_UNITS = (r"(\d)(?:[ackmp](m)|[km](g)|[gl](bs?)|m(l|ins?))\b", rf"\1{CUT}\2\3\4\5")

# The prefixes and suffixes that keep their hyphen where compounds are split.
_PREFIX = _any_of(
    """
    a e o u x agro ante anti arch be bi bio co counter cross cyber de eco ex extra
    inter intra macro mega micro mid mini multi neo non over pan para peri post pre
    pro pseudo quasi re semi sub super tri ultra un uni vice
    """
)
_SUFFIX = _any_of("esque ette fest fold gate itis less most rama wise")


@functools.cache
def marks(splits_compounds: bool) -> list[tuple[str, str]]:
    """The rewrites that turn a text into its marked shape."""
    return _SHAPES + _CONTEXTS + ([_UNITS] if splits_compounds else [])


def token_pattern(splits_compounds: bool) -> str:
    """Matches the token that a marked shape starts with; the first choice wins."""
    letter, quote = "[A-Za-z_]", "['`]"
    path = r"""[^"\x07'`<>|(){}]*[\w/]"""
    part = rf"(?:(?i:[dlo]){quote}\w\w+|\w+)(?:{UNDERSCORE}\w+)*"
    hyphenated = rf"(?:-(?:{_INITIALS}[.{LAST_DOT}]|{part}))+"
    if splits_compounds:
        compounds = [
            rf"(?i:{_PREFIX}){hyphenated}",
            rf"\w+-(?i:{_SUFFIX})\b",
        ]
    else:
        compounds = [
            rf"\w[\w.,]{{0,30}}{hyphenated}",
            rf"{part}(?:[-/]{part})+",
        ]
    choices = [
        # Addresses, handles and hashtags.
        rf"https?://{path}",
        rf"(?:\w{{1,40}}\.){{1,3}}(?:com|net|org|edu)/{path}",
        r"\w[\w.\x06-]{0,40}@\w+(?:[.-]\w+)*",
        rf"@{letter}[\w{UNDERSCORE}]*|#{letter}+",
        # Telephone numbers, dates and fractions.
        rf"(?:\(\d{{2,3}}\)|\d+)(?:{GLUE}\d+)+(?:[-/]\d+)?",
        r"\d{1,2}[-/]\d{1,2}[-/]\d{2,4}\b|(?:\d{1,4}-)?\d{1,4}/\d{1,4}\b",
        r"(?:\d{2,4}-){1,3}\d{3,4}-\d{3,5}",
        *compounds,
        # Abbreviations, then "cnn.com", "-1,200.50", "AT&T" and "US$".
        rf"[\w.]{{1,30}}[{DOT}{LAST_DOT}]",
        rf"(?:{_INITIALS}|[A-Za-z]|{_TITLE}|{_TRAILER})\.\B",
        rf"{letter}\w*(?:[.!?]{letter}\w*)+",
        rf"[{CUT}+]?\d*(?:[.:,]\d+)+|\+\d+",
        r"[A-Z]+(?:[&+][A-Z]+)+|[A-Z]+\$",
        # Clitics, and words that keep an apostrophe or another mark.
        rf"{CUT}(?:'[tT]|\d+|\w+)",
        rf"{quote}(?i:n'|(?:[sdmn]|re|ve|ll|em|till?|cause|[2-9]0s)\b)|'\d\d$",
        r"(?i:c'mon|nor'easter|y'\b|ol'\B|dunkin'\B|e!\B|yahoo!|jeopardy!)",
        rf"[A-HJ-XZn]{quote}{letter}{{2,}}",
        rf"{letter}+[aeiouy]{quote}[aeiou]{letter}*",
        rf"{letter}+\*\*?{letter}+",
        part,
        rf"\.{GLUE}\.{GLUE}\.|\.{{3,}}|-+|[!?]+|\*+|#+|@+|{UNDERSCORE}+|''|``|.",
    ]
    return "|".join(choices)
