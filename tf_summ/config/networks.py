"""The settings that belong to each of our three networks."""

from tf_summ.config.config import CONFIG_CLASSES, Config
from tf_summ.config.fields import setting
from tf_summ.config.groups import beam_setting, training_setting


class AttentionalConfig(Config):
    """What the papers' two networks share."""

    abilities = frozenset(["coverage"])

    general_context: bool = setting(
        False, "Show the network the mean of the encoder's states.", fixed=True
    )
    attention_query: str = setting(
        "both",
        "Which of the decoder's states attention reads.",
        choices=("both", "cell"),
        fixed=True,
    )


class PointerGeneratorConfig(AttentionalConfig):
    cov_loss_wt: float = training_setting(1.0, "Weight of the coverage loss.", low=0)
    initial_attention: bool = beam_setting(
        False,
        "Attend once before decoding, as the original does.",
        suffix="",
        inherited=True,
    )

    @property
    def loss_weights(self) -> dict[str, float]:
        return super().loss_weights | {"coverage_loss": self.cov_loss_wt}


class CALConfig(AttentionalConfig):
    encoder_layers: int = setting(
        2, "Layers of the encoder.", low=1, high=16, fixed=True
    )
    decoder_context: str = setting(
        "hidden",
        "What the output layer sees of the decoder: c_A, h_t or nothing.",
        choices=("association", "hidden", "none"),
        fixed=True,
    )
    activation: str = setting(
        "tanh",
        "In c_A and P_vocab.",
        choices=("tanh", "sigmoid", "relu"),
        fixed=True,
        defines_preset=False,
    )
    pointer_layers: str = setting(
        "mean",
        "How the pointer joins the layers' attention.",
        choices=("mean", "sum"),
        fixed=True,
    )
    noise_at_decode: bool = beam_setting(
        False, "Keep coverage's noise when decoding.", suffix="noise"
    )


class TrackerConfig(Config):
    abilities = frozenset(["extraction"])

    track_copying: bool = setting(
        True, "Tell the decoder where it has copied.", fixed=True
    )
    word_facts: bool = setting(
        True, "Tell the encoder each word's sentence and count.", fixed=True
    )
    selector: str = setting(
        "words",
        "What it learns of the reference: which words it shares, or their counts too.",
        choices=("words", "counts"),
        fixed=True,
    )
    selection_weight: float = training_setting(
        0.0, "Weight of the selection loss.", low=0
    )
    selection_power: float = beam_setting(
        0.0,
        "How far to favour copying selected words.",
        low=0,
        high=4,
        suffix="select{:g}",
    )

    @property
    def loss_weights(self) -> dict[str, float]:
        return super().loss_weights | {"selection_loss": self.selection_weight}

    @property
    def is_portable(self) -> bool:
        # An extension's code may change under a stored model, so it runs in Keras.
        return self.network == "tracker"


CONFIG_CLASSES.update(pg=PointerGeneratorConfig, cal=CALConfig, tracker=TrackerConfig)
