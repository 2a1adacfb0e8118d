"""The models that `--model` names, each as its changes to the default settings."""

from typing import Any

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
# How a preset is trained: the same equations under other sizes and another optimiser.
RECIPES: dict[str, dict[str, Any]] = {
    "paper": {},
    "quick": {
        "hidden_dim": 96,
        "emb_dim": 64,
        "vocab_size": 3000,
        "max_enc_steps": 120,
        "max_dec_steps": 70,
        "batch_size": 16,
        "pool_batches": 100,
        "epochs": 3,
        "max_steps": 3000,
        "optimizer": "adam",
        "lr": 0.005,
        "lr_schedule": "linear",
        "trunc_norm_init_std": 0.05,
        "val_examples": 200,
        # So small a model stops too early, and says UNK for all that it cannot copy.
        "min_dec_steps": 55,
        "max_summary_steps": 80,
        "block_unk": True,
    },
}
# What a recipe changes for one preset alone.
CURRICULA: dict[tuple[str, str], dict[str, Any]] = {
    ("quick", "pgc"): {"coverage_last_steps": 600},
    # C-A-L's network learns more slowly.
    **{("quick", model): {"max_steps": 5000} for model in ("c", "ca", "cl", "cal")},
}
# What a preset changes for a run that starts from trained weights.
FINE_TUNING: dict[str, dict[str, Any]] = {"best": {"lr": 0.001}}
