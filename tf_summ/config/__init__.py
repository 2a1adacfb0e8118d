"""Every setting of a run, and the presets. Each field is also a flag."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from tf_summ.common.errors import UserError
from tf_summ.extraction.limits import Limits

T = TypeVar("T")
Flags = Mapping[str, Any]  # Only those that were given.

PRESETS: dict[str, dict[str, Any]] = {
    "seq2seq": {
        "pointer_gen": False,
        "loss_reduction": "tokens",
        "max_summary_steps": 120,
    },
    "pg": {"max_summary_steps": 120},
    "pgc": {"coverage": True, "coverage_last_steps": 3000, "max_summary_steps": 120},
}
PRESETS["gcd"] = {
    "general_context": True,
    "attention_scale": 1.0,
    "attention_query": "cell",
    "strip_punctuation": True,
    "batch_size": 32,
    "epochs": 27,
    "beam_size": 3,
    "block_ngrams": 3,
    "select_by": "rouge_2",
}
PRESETS["gcdc"] = PRESETS["gcd"] | {"coverage": True}
PRESETS["c"] = {
    "network": "cal",
    "general_context": True,
    "coverage": True,
    "attention_scale": 0.5,
    "attention_query": "cell",
    "activation": "sigmoid",
    "min_prob": 1e-10,
    "batch_size": 32,
    "epochs": 7,
    # Every step of a summed loss is clipped, so all batches weigh the same. Were they
    # sorted by length, short summaries would count for more than the paper means.
    "pool_batches": 1,
    "optimizer": "adam",
    "lr": 0.001,
    "loss_reduction": "summary_sums",
    "select_by": "rouge_l",
    "val_beam_size": 3,
    "beam_size": 10,
    "max_summary_steps": 120,
    "max_summary_words": 100,
    "block_ngrams": 3,
    "block_repeats": True,
    "block_unk": True,
    "length_norm": "wu",
    "length_penalty": 1.7,
}
PRESETS["ca"] = PRESETS["c"] | {"decoder_context": "association", "length_penalty": 1.1}
PRESETS["cl"] = PRESETS["c"] | {"suppression_weight": 0.5}
PRESETS["cal"] = PRESETS["ca"] | {"suppression_weight": 0.5, "length_penalty": 1.4}
PRESETS["best"] = {
    "network": "tracker",
    "selector": "counts",
    "max_enc_steps": 800,
    "hidden_dim": 128,
    "attention_scale": 1.0,
    "vocab_size": 20_000,
    "epochs": 3,
    "optimizer": "adam",
    "lr": 0.003,
    "lr_schedule": "linear",
    "trunc_norm_init_std": 0.05,
    "selection_weight": 10.0,
    "select_by": "rouge_l",
    "search": "extract",
    "lead_bonus": 0.1,
    "selection_power": 0.8,
    "min_prob": 1e-10,
    "beam_size": 4,
    "min_dec_steps": 50,
    "min_dec_share": 0.25,
    "max_summary_steps": 120,
    "block_ngrams": 3,
    "block_unk": True,
}
# What a preset changes for a run that starts from trained weights.
FINE_TUNING: dict[str, dict[str, Any]] = {"best": {"lr": 0.001}}


def _setting(default: T, doc: str, **rules: Any) -> T:
    """A field with its help text and its rules.

    The rules are `low` and `high` (inclusive), `above` (exclusive), `choices`, `only`
    for a setting that only the networks named read, `beam` for one that only the beam
    search reads, and `fixed` for one that gives the weights their shape or meaning, so
    that a run cannot change it.
    """
    return dataclasses.field(default=default, metadata={"doc": doc, **rules})


@dataclass(frozen=True)
class Config:
    """The defaults are those of See et al.'s code."""

    # The network.
    model: str = _setting("pg", "The preset.", choices=tuple(PRESETS))
    network: str = _setting(
        "pg",
        "See et al.'s network, C-A-L's or ours.",
        choices=("pg", "cal", "tracker"),
        fixed=True,
    )
    pointer_gen: bool = _setting(True, "Copy words from the article.", fixed=True)
    general_context: bool = _setting(
        False,
        "Show the network the mean of the encoder's states.",
        fixed=True,
        only="pg cal",
    )
    coverage: bool = _setting(
        False, "Use coverage; when training, from now on.", only="pg cal"
    )
    hidden_dim: int = _setting(256, "Width of the LSTMs.", low=2, high=4096, fixed=True)
    emb_dim: int = _setting(
        128, "Width of the embedding.", low=1, high=4096, fixed=True
    )
    attention_scale: float = _setting(
        2.0, "Width of the attention over hidden_dim.", above=0, high=8, fixed=True
    )
    attention_query: str = _setting(
        "both",
        "Which of the decoder's states attention reads.",
        choices=("both", "cell"),
        only="pg cal",
        fixed=True,
    )
    encoder_layers: int = _setting(
        2, "Layers of the encoder.", low=1, high=16, fixed=True, only="cal"
    )
    decoder_context: str = _setting(
        "hidden",
        "What the output layer sees of the decoder: c_A, h_t or nothing.",
        choices=("association", "hidden", "none"),
        fixed=True,
        only="cal",
    )
    activation: str = _setting(
        "tanh",
        "In c_A and P_vocab.",
        choices=("tanh", "sigmoid", "relu"),
        fixed=True,
        only="cal",
    )
    pointer_layers: str = _setting(
        "mean",
        "How the pointer joins the layers' attention.",
        choices=("mean", "sum"),
        fixed=True,
        only="cal",
    )
    track_copying: bool = _setting(
        True, "Tell the decoder where it has copied.", fixed=True, only="tracker"
    )
    word_facts: bool = _setting(
        True,
        "Tell the encoder each word's sentence and count.",
        fixed=True,
        only="tracker",
    )
    selector: str = _setting(
        "words",
        "What it learns of the reference: which words it shares, or their counts too.",
        choices=("words", "counts"),
        fixed=True,
        only="tracker",
    )
    min_prob: float = _setting(
        1e-30, "Floor of a word's probability.", low=1e-30, high=1e-3
    )
    vocab_size: int = _setting(
        50000, "Words to use, with the 4 special ones; 0 for all.", low=0
    )

    # The data.
    data_path: str = _setting("", "Glob of .bin files.")
    val_path: str = _setting("", "Glob of .bin files to validate on.")
    max_examples: int = _setting(0, "Use only the first N; 0 for all.", low=0)
    max_enc_steps: int = _setting(
        400, "Cut articles to this many tokens.", low=1, high=10_000
    )
    max_dec_steps: int = _setting(
        100, "Most tokens in a summary, in the mode it is given in.", low=1, high=1000
    )
    strip_punctuation: bool = _setting(
        False, "Drop punctuation other than periods, quotes and parentheses."
    )

    # Training.
    batch_size: int = _setting(16, "Examples in a step.", low=1, high=4096)
    accumulation_steps: int = _setting(
        1, "Work through each batch in N parts, to save memory.", low=1, high=4096
    )
    pool_batches: int = _setting(
        100, "Match summaries in length among N batches; 1 for not at all.", low=1
    )
    epochs: int = _setting(13, "Passes over the data in all; 0 for no limit.", low=0)
    max_steps: int = _setting(0, "Steps in all; 0 for no limit.", low=0, high=2**31 - 1)
    optimizer: str = _setting("adagrad", "The optimiser.", choices=("adagrad", "adam"))
    lr: float = _setting(0.15, "Learning rate.", above=0)
    lr_schedule: str = _setting(
        "constant",
        "linear rises to lr, then falls to 0 at the run's end.",
        choices=("constant", "linear"),
    )
    adagrad_init_acc: float = _setting(0.1, "Adagrad's first accumulator.", above=0)
    max_grad_norm: float = _setting(2.0, "Clip the gradient to this norm.", above=0)
    rand_unif_init_mag: float = _setting(0.02, "Range of uniform weights.", low=0)
    trunc_norm_init_std: float = _setting(1e-4, "Spread of normal weights.", low=0)
    loss_reduction: str = _setting(
        "summary_means",
        "What the objective is the mean of.",
        choices=("summary_means", "summary_sums", "tokens"),
    )
    cov_loss_wt: float = _setting(1.0, "Weight of the coverage loss.", low=0, only="pg")
    suppression_weight: float = _setting(0.0, "Weight of the suppression loss.", low=0)
    suppression_oovs: str = _setting(
        "article",
        "Whose unknown words that loss's divisor counts.",
        choices=("article", "summary"),
    )
    selection_weight: float = _setting(
        0.0, "Weight of the selection loss.", low=0, only="tracker"
    )
    coverage_last_steps: int = _setting(
        0, "Use coverage only in the last N steps; 0 for all of them.", low=0
    )
    coverage_from_step: int = _setting(
        -1, "Start coverage after this step; -1 follows coverage_last_steps.", low=-1
    )
    seed: int = _setting(111, "Seeds weights and data order.", low=0, high=2**31 - 1)
    save_every_steps: int = _setting(0, "Checkpoint interval; 0 for 60 s.", low=0)
    log_every_steps: int = _setting(10, "Interval of metrics and events.", low=1)
    keep_epochs: bool = _setting(False, "Validate and keep every epoch's weights.")

    # Validation.
    val_every_steps: int = _setting(
        0, "Validation interval; 0 for half the run, from 100 to 2000.", low=0
    )
    val_examples: int = _setting(
        500, "Validate on this many, evenly spaced; 0 for all.", low=0
    )
    select_by: str = _setting(
        "loss",
        "What makes a checkpoint the best.",
        choices=("loss", "rouge_1", "rouge_2", "rouge_l"),
    )
    val_beam_size: int = _setting(
        4, "Width of the beam in validation.", low=1, high=100
    )

    # Decoding.
    search: str = _setting(
        "beam",
        "extract quotes the article's sentences; beam writes freely, and can be false.",
        choices=("beam", "extract"),
        only="tracker",
    )
    max_words: int = _setting(
        0, "Most words, in whole sentences; 0 for no limit.", low=0
    )
    max_sentences: int = _setting(0, "Most sentences; 0 for no limit.", low=0)
    min_words: int = _setting(
        0, "Extract at least this many words.", low=0, high=500, only="tracker"
    )
    lead_bonus: float = _setting(
        0.0, "How far extraction favours the first sentence.", low=0, only="tracker"
    )
    beam_size: int = _setting(4, "Width of the beam.", low=1, high=100, beam=True)
    min_dec_steps: int = _setting(35, "Fewest tokens before STOP.", low=0)
    min_dec_share: float = _setting(
        0.0,
        "Cap that at this share of a short article; 0 for off.",
        low=0,
        high=1,
        beam=True,
    )
    max_summary_steps: int = _setting(
        100,
        "Most tokens to decode; max_dec_steps sets it in decode mode.",
        low=1,
        high=1000,
    )
    block_ngrams: int = _setting(
        0, "Never repeat an n-gram; 0 for off.", low=0, high=100, beam=True
    )
    block_repeats: bool = _setting(
        False, "Never repeat a word or bigram at once.", beam=True
    )
    block_unk: bool = _setting(False, "Never produce UNK, PAD or START.", beam=True)
    max_summary_words: int = _setting(0, "Keep only the first N; 0 for all.", low=0)
    length_norm: str = _setting(
        "mean",
        "How log P is weighed against length.",
        choices=("mean", "wu"),
        beam=True,
    )
    length_penalty: float = _setting(
        1.0, "Exponent of length_norm=wu.", low=0, high=10, beam=True
    )
    initial_attention: bool = _setting(
        False, "Attend once before decoding, as the original does.", only="pg"
    )
    noise_at_decode: bool = _setting(
        False, "Keep coverage's noise when decoding.", only="cal"
    )
    selection_power: float = _setting(
        0.0,
        "How far to favour copying selected words.",
        low=0,
        high=4,
        only="tracker",
        beam=True,
    )

    # The hardware. These belong to a command, so a run does not keep them.
    precision: str = _setting(
        "auto",
        "Of matrix products; auto is float32 on a CPU and mixed on a GPU.",
        choices=("auto", "float32", "mixed_bfloat16", "mixed_float16"),
    )
    xla: str = _setting(
        "auto",
        "What XLA compiles; auto is kernels on a CPU and whole steps on a GPU.",
        choices=("auto", "kernels", "whole"),
    )
    search_batch: int = _setting(
        0, "Articles to decode at once; 0 to suit the device.", low=0, high=4096
    )

    def __post_init__(self) -> None:
        check(dataclasses.asdict(self))
        for field in dataclasses.fields(self):
            unread = (
                self.network not in field.metadata.get("only", self.network).split()
            )
            if unread and getattr(self, field.name) != field.default:
                raise UserError(
                    f"--{field.name} does nothing in {self.model}; leave it out."
                )

    @property
    def attention_dim(self) -> int:
        return math.ceil(self.attention_scale * self.hidden_dim)

    @property
    def part_size(self) -> int:
        """How many examples one device is asked to hold at a time, at most."""
        return math.ceil(self.batch_size / self.accumulation_steps)

    @property
    def query_dim(self) -> int:
        return self.hidden_dim * (2 if self.attention_query == "both" else 1)

    @property
    def extracts(self) -> bool:
        return self.search == "extract"

    @property
    def limits(self) -> Limits:
        tokens = min(self.max_summary_steps, self.max_summary_words or math.inf)
        return Limits(self.max_words, self.max_sentences, int(tokens), self.min_words)

    def replace(self, **changes: Any) -> "Config":
        return dataclasses.replace(self, **changes)


FIELDS = frozenset(field.name for field in dataclasses.fields(Config))
HARDWARE = ("precision", "xla", "search_batch")
BEAM_RULES = tuple(f.name for f in dataclasses.fields(Config) if f.metadata.get("beam"))
FIXED = tuple(f.name for f in dataclasses.fields(Config) if f.metadata.get("fixed"))


def preset(model: str, **changes: Any) -> Config:
    return Config(model).replace(**PRESETS[model] | changes)


def original_model(pointer_gen: bool, coverage: bool) -> str:
    """The preset that the original's two switches select."""
    if not pointer_gen:
        return "seq2seq"
    return "pgc" if coverage else "pg"


def check(values: Mapping[str, Any]) -> None:
    """Refuses any of these settings that is out of its range."""
    for field in dataclasses.fields(Config):
        if field.name in values and (
            need := _unmet_rule(values[field.name], field.metadata)
        ):
            raise UserError(
                f"--{field.name} is {values[field.name]}, but must be {need}."
            )


def _unmet_rule(value: Any, rules: Mapping[str, Any]) -> str | None:
    if isinstance(value, float) and not math.isfinite(value):
        return "a finite number"
    if "choices" in rules and value not in rules["choices"]:
        return "one of " + ", ".join(rules["choices"])
    if "low" in rules and value < rules["low"]:
        return f"at least {rules['low']}"
    if "above" in rules and value <= rules["above"]:
        return f"above {rules['above']}"
    if "high" in rules and value > rules["high"]:
        return f"at most {rules['high']}"
    return None
