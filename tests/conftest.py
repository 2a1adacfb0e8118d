import logging
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from tf_summ.cli import main_command
from tf_summ.common import backend

backend.quiet = True
backend.load_tensorflow()

from tf_summ.data import demo_corpus, records
from tf_summ.training.step import TrainStep
from tf_summ.training.validation import Evaluator


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("TF_SUMM_TEST_DATA")):
        pytest.skip("TF_SUMM_TEST_DATA is unset")
    return Path(folder)


@pytest.fixture(scope="session")
def chunks(tmp_path_factory):
    """A folder of generated data, with its vocabulary."""
    folder = tmp_path_factory.mktemp("chunks")
    for split, count in [("train", 40), ("val", 8), ("test", 6)]:
        records.write(folder / f"{split}_000.bin", demo_corpus.pairs(split, count))
    demo_corpus.vocab().save(folder / "vocab")
    return folder


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def error(self):
        """The one line that a user's mistake gives."""
        assert self.status == 1, self.err
        assert self.out == ""
        last = self.err.splitlines()[-1]
        assert last.startswith("error: ")
        return last


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    """Calls a command's `main` in an empty working directory."""
    monkeypatch.chdir(tmp_path)

    def run(main, *args, check=True, **flags):
        capsys.readouterr()
        status = main([*map(str, args), *(f"--{k}={v}" for k, v in flags.items())])
        result = Result(status, *capsys.readouterr())
        assert status == 0 or not check, result.err
        return result

    return run


@pytest.fixture
def tf_summ(call):
    return lambda mode, *args, **flags: call(
        main_command.main, *args, mode=mode, **flags
    )


@pytest.fixture
def tiny(chunks):
    """Flags of a run that takes five steps an epoch."""
    return {
        "data_path": chunks / "train_*",
        "hidden_dim": 8,
        "emb_dim": 6,
        "batch_size": 8,
        "max_enc_steps": 30,
        "max_dec_steps": 12,
    }


@pytest.fixture(autouse=True)
def _plain_logging():
    """Undoes what a command of an earlier test did to the package's logger."""
    log = logging.getLogger("tf_summ")
    log.handlers, log.propagate = [], True


@pytest.fixture
def fake_step(monkeypatch):
    """For tests of the loop and the run's files: nothing is traced or compiled.

    A step adds 1 to the output layer's bias, which so counts the steps that the
    weights have had. The validation loss falls as it grows.
    """

    def step(self, batch, rate=None):
        self.network.mixture.W_V.bias.assign_add(np.ones(self.network.vocab_size))
        extra = (
            {"coverage_loss": 0.0, "total_loss": 1.0}
            if self.network.config.coverage
            else {}
        )
        return {"loss": 1.0, "global_norm": 1.0, "tokens": batch.mask.sum()} | extra

    def remember(self, network):
        self.network = network

    def losses(self, batches):
        return {"loss": 100 - round(float(self.network.mixture.W_V.bias[0]))}

    monkeypatch.setattr(TrainStep, "__call__", step)
    monkeypatch.setattr(Evaluator, "__init__", remember)
    monkeypatch.setattr(Evaluator, "__call__", losses)
