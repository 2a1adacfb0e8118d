"""A generated corpus of local news, for the demo and for tests.

Every name is invented afresh, so none is in the vocabulary and a summary is only
right if it copies. The facts are reworded, and lie anywhere among filler sentences,
so the first three sentences make a poor summary.
"""

import random
from pathlib import Path

from tf_summ.data import records, tokens
from tf_summ.data.records import Pair
from tf_summ.data.vocab import SPECIAL_WORDS, Vocab

SIZES = {"train": 8000, "val": 200, "test": 200}
# A network that learns this corpus in a minute or two. The papers' tiny initial
# weights would spend much of that on leaving zero.
SETTINGS = {
    "hidden_dim": 64,
    "emb_dim": 32,
    "batch_size": 32,
    "epochs": 4,
    "trunc_norm_init_std": 0.3,
    "rand_unif_init_mag": 0.1,
    "min_dec_steps": 10,
}

_SYLLABLES = "ba bre dol fen gar hul ith jor kel lum mor nix oda pra quo ril sav tor"
_WORDS = {
    "day": "monday tuesday wednesday thursday friday saturday sunday",
    "job": "baker teacher nurse farmer pilot painter chemist sailor tailor plumber",
    "site": "library bakery museum school clinic theatre market warehouse harbour",
    "item": "violin map sword necklace clock painting telescope crown diary",
    "sport": "chess rowing fencing archery cycling swimming climbing",
    "count": "three four five six seven eight nine ten eleven twelve",
}
# A story is a list of facts: the ways an article may put each, then its highlight.
_STORIES = [
    [
        (
            "a fire broke out at the {site} in {town} on {day} .",
            "flames swept through the {site} in {town} late on {day} .",
            "fire damages {town} {site} on {day} .",
        ),
        (
            "{first} {last} , a local {job} , led {count} people to safety .",
            "{count} people were helped out by {first} {last} , who is a {job} .",
            "{job} {first} {last} rescues {count} people .",
        ),
        (
            "the repairs will be paid for by {firm} , the council said .",
            "{firm} has offered to meet the cost of the repairs .",
            "{firm} will fund the repairs .",
        ),
    ],
    [
        (
            "{first} {last} won the national {sport} title on {day} .",
            "the national {sport} title went to {first} {last} on {day} .",
            "{first} {last} is the new {sport} champion .",
        ),
        (
            "the winner overcame {other} in a final that lasted {count} hours .",
            "it took {count} hours for {other} to be beaten in the final .",
            "{other} loses the final after {count} hours .",
        ),
        (
            "next year the contest moves to {town} , organisers said .",
            "{town} was named as the host of the next contest .",
            "{town} will host next year .",
        ),
    ],
    [
        (
            "an ancient {item} was dug up behind the {site} in {town} .",
            "builders at the {site} in {town} came upon an ancient {item} .",
            "ancient {item} found in {town} .",
        ),
        (
            "professor {first} {last} believes it is {count} centuries old .",
            "it was made {count} centuries ago , said professor {first} {last} .",
            "{last} dates it at {count} centuries .",
        ),
        (
            "{firm} plans to put the find on display from {day} .",
            "from {day} , visitors can see the find at {firm} .",
            "it goes on show at {firm} on {day} .",
        ),
    ],
]
_FILLERS = [
    "the weather had been mild for most of the week .",
    "a spokesman for {firm} declined to comment .",
    "{first} {last} , who lives nearby , said it was a surprise .",
    "the road to {town} was busier than usual .",
    "many shops stayed open until {count} that evening .",
    "a retired {job} said that nobody would forget it .",
    "more details are expected on {day} .",
    "the news spread quickly , and a small crowd gathered .",
]


def pairs(split: str, count: int) -> list[Pair]:
    """The same pairs on every call."""
    source = random.Random(split)
    return [_pair(source) for _ in range(count)]


def write(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for split, count in SIZES.items():
        records.write(folder / f"{split}_000.bin", pairs(split, count))


def vocab(size: int = 0) -> Vocab:
    """Every word but the names."""
    facts = [text for story in _STORIES for fact in story for text in fact]
    words = tokens.split(" ".join([*facts, *_FILLERS, *_WORDS.values()]))
    words = [word for word in words if not word.startswith("{")]
    return Vocab.build(words, max(1, size - len(SPECIAL_WORDS)) if size else len(words))


def _pair(source: random.Random) -> Pair:
    slots = _slots(source)
    story = source.choice(_STORIES)
    sentences = [source.choice(fact[:-1]).format(**slots) for fact in story]
    for filler in source.sample(_FILLERS, source.randint(3, 5)):
        place = source.randint(0, len(sentences))
        sentences.insert(place, filler.format(**_slots(source)))
    highlights = (f"<s> {fact[-1].format(**slots)} </s>" for fact in story)
    return Pair(" ".join(sentences), " ".join(highlights))


def _slots(source: random.Random) -> dict[str, str]:
    names = ("first", "last", "other", "town", "firm")
    slots = {name: "".join(source.choices(_SYLLABLES.split(), k=3)) for name in names}
    return slots | {
        slot: source.choice(words.split()) for slot, words in _WORDS.items()
    }
