"""The studies, as data."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class System(NamedTuple):
    """A row of a table: a trained model, and how its summaries are made."""

    model: str  # A key of its study's `models`.
    published: str = ""  # Its row in published.toml, if it has one.
    select_by: str = ""  # What chooses its weights, if not the preset's criterion.
    search: Mapping[str, Any] = {}  # Flags of its decode.


class Claim(NamedTuple):
    """That `system` scores above `against` in `metric`."""

    text: str
    system: str
    against: str
    metric: str = "rouge_1"
    published: str = ""  # Its gain in published.toml, if not that of the two rows.


class Study(NamedTuple):
    # Training flags by name. A name's first word is its preset.
    models: Mapping[str, Mapping[str, Any]]
    systems: Mapping[str, System]
    claims: Sequence[Claim]
    split: str  # Which data is decoded.
    # The systems of each table in published.toml, and of each kind of figure.
    tables: Mapping[str, Sequence[str]] = {}
    curves: Sequence[str] = ()
    copying: Sequence[str] = ()


def _kim_and_lee(model: str, published: str = "") -> dict[str, System]:
    """Their Table 1: with and without trigram blocking, chosen by ROUGE and by loss."""
    plain = {"block_ngrams": 0}
    return {
        f"{model}, by loss, plain beam": System(model, "", "loss", plain),
        f"{model}, plain beam": System(model, search=plain),
        f"{model}, by loss": System(model, select_by="loss"),
        model: System(model, published),
    }


def _kim_and_lees_claims(model: str) -> list[Claim]:
    name, by_loss = model.upper(), f"{model}, by loss"
    return [
        Claim(
            f"Trigram blocking helps {name}",
            *(by_loss, f"{by_loss}, plain beam", "rouge_2"),
            published=f"{name}, 3-gram blocking",
        ),
        Claim(
            f"Choosing {name} by ROUGE-2 beats choosing by loss",
            *(model, by_loss, "rouge_2"),
            published=f"{name}, chosen by ROUGE-2",
        ),
    ]


PAPERS = Study(
    models={
        **{name: {} for name in ("seq2seq", "pg", "pgc", "gcd", "gcdc")},
        "gcd-without-context": {"general_context": False},
        **{name: {} for name in ("c", "ca", "cl", "cal")},
        "c-without-coverage": {"coverage": False},
    },
    systems={
        "seq2seq": System("seq2seq", "Sequence-to-sequence baseline"),
        "pg": System("pg", "Pointer-generator without coverage"),
        "pgc": System("pgc", "Pointer-generator with coverage"),
        "gcd without context": System("gcd-without-context"),
        **_kim_and_lee("gcd", "GCD"),
        **_kim_and_lee("gcdc"),
        "c without coverage": System("c-without-coverage"),
        "c": System("c", "C"),
        "ca": System("ca", "C-A"),
        "cl": System("cl", "C-L"),
        "cal": System("cal", "C-A-L"),
    },
    claims=[
        Claim("The pointer helps", "pg", "seq2seq"),
        Claim("See's coverage helps", "pgc", "pg"),
        Claim("The general context helps", "gcd", "gcd without context", "rouge_2"),
        Claim("GCD beats the pointer-generator", "gcd", "pgc", "rouge_2"),
        Claim(
            "Coverage helps GCD under a plain beam",
            *("gcdc, by loss, plain beam", "gcd, by loss, plain beam", "rouge_2"),
        ),
        *_kim_and_lees_claims("gcd"),
        *_kim_and_lees_claims("gcdc"),
        Claim("C beats GCD", "c", "gcd"),
        Claim("Noise-injection coverage helps", "c", "c without coverage"),
        Claim("Word association helps C", "ca", "c", "rouge_2"),
        Claim("Word association helps C-L", "cal", "cl", "rouge_2"),
        Claim("The suppression loss helps C", "cl", "c"),
        Claim("The suppression loss helps C-A", "cal", "ca"),
        Claim("C-A-L beats the pointer-generator", "cal", "pgc"),
    ],
    split="test",
    tables={
        "comparison": ["seq2seq", "pg", "pgc", "gcd", "cal"],
        "ablation": ["gcd", "c without coverage", "c", "ca", "cl", "cal"],
        "gcd": ["gcd without context", *_kim_and_lee("gcd"), *_kim_and_lee("gcdc")],
    },
    curves=["pgc", "gcd", "gcdc", "c", "cal"],
    copying=["pgc", "gcd", "cal"],
)

_VARIANTS: dict[str, dict[str, Any]] = {
    "cal": {},
    **{f"cal-{name}": {"activation": name} for name in ("tanh", "relu")},
    "cal-sum": {"activation": "tanh", "pointer_layers": "sum"},
    "cal-oovs": {"suppression_oovs": "summary"},
    "c": {},
    "c-none": {"decoder_context": "none"},
}
# What the C-A-L paper leaves open. Such choices are made on validation data.
OPEN_POINTS = Study(
    models=_VARIANTS,
    systems={
        **{name: System(name) for name in _VARIANTS},
        "cal-noise": System("cal", search={"noise_at_decode": True}),
        "cal-penalty": System("cal", search={"length_penalty": 1.5}),
        "c-noise": System("c", search={"noise_at_decode": True}),
    },
    claims=[
        Claim("C-A-L beats C", "cal", "c"),
        Claim("A length penalty of 1.5 helps", "cal-penalty", "cal"),
        Claim("tanh beats sigmoid", "cal-tanh", "cal"),
        Claim("ReLU beats sigmoid", "cal-relu", "cal"),
        Claim("Summing the layers' pointers helps", "cal-sum", "cal-tanh"),
        Claim("Counting the summary's unknown words helps", "cal-oovs", "cal"),
        Claim("C is better without a decoder context", "c-none", "c"),
        Claim("Noise in decoding helps C-A-L", "cal-noise", "cal"),
        Claim("Noise in decoding helps C", "c-noise", "c"),
    ],
    split="val",
)

STUDIES = {"papers": PAPERS, "open_points": OPEN_POINTS}
