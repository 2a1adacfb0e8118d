"""Fetches CNN/Daily Mail 3.0.0 into the Hugging Face cache."""

import logging
from pathlib import Path

import huggingface_hub

from tf_summ.common.errors import UserError

log = logging.getLogger("tf_summ.data_prep")

REPOSITORY = "abisee/cnn_dailymail"
# By name, since a snapshot falls back on whatever part of it is cached.
FILES = [
    f"3.0.0/{split}-{shard:05}-of-{shards:05}.parquet"
    for split, shards in [("train", 3), ("validation", 1), ("test", 1)]
    for shard in range(shards)
]


def fetch() -> list[Path]:
    log.info("No --input, so fetching %s from the Hugging Face Hub.", REPOSITORY)
    try:
        return [
            Path(huggingface_hub.hf_hub_download(REPOSITORY, name, repo_type="dataset"))
            for name in FILES
        ]
    except Exception as error:  # Its HTTP and Xet clients share no class of error.
        cause = str(error).partition("\n")[0]
        raise UserError(
            f"Cannot download {REPOSITORY} ({cause}); try again, or give --input."
        ) from error
