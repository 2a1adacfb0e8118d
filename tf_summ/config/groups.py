"""The settings that every network has. The defaults are those of See et al.'s code."""

from typing import Any

from tf_summ.config.fields import Changes, Group, setting
from tf_summ.config.presets import PRESETS, RECIPES


def training_setting[T](default: T, doc: str, **rules: Any) -> T:
    """A setting that changes no summary once the weights are trained."""
    return setting(default, doc, changes=Changes.NONE, **rules)


def beam_setting[T](default: T, doc: str, **rules: Any) -> T:
    """A setting that the beam search reads and extraction does not."""
    return setting(default, doc, changes=Changes.BEAM, **rules)


class NetworkSettings(Group):
    model: str = training_setting("pg", "The preset.", choices=PRESETS, inherited=True)
    recipe: str = setting(
        "paper",
        "quick trains a small model of the same equations, in minutes on a CPU.",
        choices=RECIPES,
        fixed=True,
        defines_preset=False,
    )
    network: str = setting(
        "pg", "pg (See et al.'s), cal, tracker (ours) or an extension's.", fixed=True
    )
    pointer_gen: bool = setting(True, "Copy words from the article.", fixed=True)
    coverage: bool = beam_setting(
        False,
        "Use coverage; when training, from now on.",
        suffix="",
        inherited=True,
        defines_preset=True,
        needs="coverage",
    )
    hidden_dim: int = setting(
        256, "Width of the LSTMs.", low=2, high=4096, fixed=True, defines_preset=False
    )
    emb_dim: int = setting(
        128,
        "Width of the embedding.",
        low=1,
        high=4096,
        fixed=True,
        defines_preset=False,
    )
    attention_scale: float = setting(
        2.0, "Width of the attention over hidden_dim.", above=0, high=8, fixed=True
    )
    min_prob: float = beam_setting(
        1e-30, "Floor of a word's probability.", low=1e-30, high=1e-3, suffix=""
    )
    vocab_size: int = training_setting(
        50000,
        "Words to use, with the 4 special ones; 0 for all.",
        low=0,
        inherited=True,
    )


class DataSettings(Group):
    data_path: str = training_setting("", "Glob of .bin files.")
    val_path: str = training_setting("", "Glob of .bin files to validate on.")
    max_examples: int = training_setting(0, "Use only the first N; 0 for all.", low=0)
    max_enc_steps: int = setting(
        400, "Cut articles to this many tokens.", low=1, high=10_000, suffix=""
    )
    max_dec_steps: int = training_setting(
        100, "Most tokens in a summary, in the mode it is given in.", low=1, high=1000
    )
    strip_punctuation: bool = setting(
        False,
        "Drop punctuation other than periods, quotes and parentheses.",
        suffix="nopunct",
        inherited=True,
    )


class TrainingSettings(Group):
    batch_size: int = training_setting(16, "Examples in a step.", low=1, high=4096)
    accumulation_steps: int = training_setting(
        1, "Work through each batch in N parts, to save memory.", low=1, high=4096
    )
    pool_batches: int = training_setting(
        100, "Match summaries in length among N batches; 1 for not at all.", low=1
    )
    epochs: int = training_setting(
        13, "Passes over the data in all; 0 for no limit.", low=0
    )
    max_steps: int = training_setting(
        0, "Steps in all; 0 for no limit.", low=0, high=2**31 - 1
    )
    optimizer: str = training_setting(
        "adagrad", "The optimiser.", choices=("adagrad", "adam")
    )
    lr: float = training_setting(0.15, "Learning rate.", above=0)
    lr_schedule: str = training_setting(
        "constant",
        "linear rises to lr, then falls to 0 at the run's end.",
        choices=("constant", "linear"),
    )
    adagrad_init_acc: float = training_setting(
        0.1, "Adagrad's first accumulator.", above=0
    )
    max_grad_norm: float = training_setting(
        2.0, "Clip the gradient to this norm.", above=0
    )
    rand_unif_init_mag: float = training_setting(
        0.02, "Range of uniform weights.", low=0
    )
    trunc_norm_init_std: float = training_setting(
        1e-4, "Spread of normal weights.", low=0
    )
    embeddings: str = training_setting(
        "", "Start a new run's embedding from this GloVe or word2vec text file."
    )
    freeze: str = training_setting(
        "", "Layers to leave untrained, such as embedding,encoder; none for none."
    )
    dropout: float = training_setting(
        0.0, "On the article's embeddings and the encoder's states.", low=0, high=0.9
    )
    loss_reduction: str = training_setting(
        "summary_means",
        "What the objective is the mean of.",
        choices=("summary_means", "summary_sums", "tokens"),
    )
    suppression_weight: float = training_setting(
        0.0, "Weight of the suppression loss.", low=0, defines_preset=True
    )
    suppression_oovs: str = training_setting(
        "article",
        "Whose unknown words that loss's divisor counts.",
        choices=("article", "summary"),
    )
    coverage_last_steps: int = training_setting(
        0,
        "Use coverage only in the last N steps; 0 for all of them.",
        low=0,
        defines_preset=True,
    )
    coverage_from_step: int = training_setting(
        -1, "Start coverage after this step; -1 follows coverage_last_steps.", low=-1
    )
    seed: int = training_setting(
        111, "Seeds weights, dropout and data order.", low=0, high=2**31 - 1
    )
    save_every_steps: int = training_setting(
        0, "Checkpoint interval; 0 for 60 s.", low=0
    )
    log_every_steps: int = training_setting(
        10, "Interval of metrics and events.", low=1
    )
    keep_epochs: bool = training_setting(
        False, "Validate and keep every epoch's weights."
    )


class ValidationSettings(Group):
    val_every_steps: int = training_setting(
        0, "Validation interval; 0 for half the run, from 100 to 2000.", low=0
    )
    val_examples: int = training_setting(
        500, "Validate on this many, evenly spaced; 0 for all.", low=0
    )
    select_by: str = training_setting(
        "loss",
        "What makes a checkpoint the best.",
        choices=("loss", "rouge_1", "rouge_2", "rouge_l"),
    )
    val_beam_size: int = training_setting(
        4, "Width of the beam in validation.", low=1, high=100
    )


class SearchSettings(Group):
    """In the order of their suffixes in a decode folder's name."""

    search: str = setting(
        "beam",
        "extract quotes the article's sentences; beam writes freely, and can be false.",
        choices=("beam", "extract"),
        suffix="{}",
        needs="extraction",
    )
    lead_bonus: float = setting(
        0.0,
        "How far extraction favours the sentence with the main news.",
        low=0,
        changes=Changes.EXTRACT,
        suffix="lead{:g}",
        needs="extraction",
    )
    min_words: int = setting(
        0,
        "Extract at least this many words.",
        low=0,
        high=500,
        changes=Changes.EXTRACT,
        suffix="minwords{}",
        needs="extraction",
    )
    max_words: int = setting(
        0, "Most words, in whole sentences; 0 for no limit.", low=0, suffix="words{}"
    )
    max_sentences: int = setting(
        0, "Most sentences; 0 for no limit.", low=0, suffix="sentences{}"
    )
    beam_size: int = beam_setting(4, "Width of the beam.", low=1, high=100, suffix="")
    min_dec_steps: int = beam_setting(
        35, "Fewest tokens before STOP.", low=0, suffix=""
    )
    max_summary_steps: int = setting(
        100,
        "Most tokens to decode; max_dec_steps sets it in decode mode.",
        low=1,
        high=1000,
        suffix="",
    )
    block_ngrams: int = beam_setting(
        0, "Never repeat an n-gram; 0 for off.", low=0, high=100, suffix="block{}"
    )
    block_repeats: bool = beam_setting(
        False, "Never repeat a word or bigram at once.", suffix="norepeat"
    )
    block_unk: bool = beam_setting(
        False, "Never produce UNK, PAD or START.", suffix="nounk"
    )
    length_norm: str = beam_setting(
        "mean",
        "How log P is weighed against length.",
        choices=("mean", "wu"),
        suffix="{}",
    )
    length_penalty: float = beam_setting(
        1.0, "Exponent of length_norm=wu.", low=0, high=10, suffix="penalty{:g}"
    )
    max_summary_words: int = setting(
        0, "Keep only the first N; 0 for all.", low=0, suffix="cut{}"
    )
    min_dec_share: float = beam_setting(
        0.0,
        "Cap min_dec_steps at this share of a short article; 0 for off.",
        low=0,
        high=1,
        suffix="share{:g}",
    )


class HardwareSettings(Group):
    """These belong to a command, so a run does not keep them."""

    precision: str = training_setting(
        "auto",
        "Of matrix products; auto is float32 on a CPU and mixed on a GPU.",
        choices=("auto", "float32", "mixed_bfloat16", "mixed_float16"),
        saved=False,
    )
    xla: str = training_setting(
        "auto",
        "What XLA compiles; auto is single kernels on a CPU and whole steps on a GPU.",
        choices=("auto", "kernels", "whole"),
        saved=False,
    )
    search_batch: int = training_setting(
        0,
        "Articles to decode at once; 0 to suit the device.",
        low=0,
        high=4096,
        saved=False,
    )
