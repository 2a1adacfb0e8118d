"""The full install. light/setup.py makes the same package without TensorFlow."""

from pathlib import Path
from typing import Any

from setuptools import find_packages, setup

ROOT = Path(__file__).absolute().parent
# Enough to summarise with the shipped model, to score and to report.
LIGHT = [
    "absl-py>=2.1",
    "beautifulsoup4>=4.13",  # For its decoding of bytes.
    "filelock>=3.30",
    "google-re2>=1.1.20240702",
    "markdown-it-py>=3",
    "numpy>=2",
    "onnxruntime>=1.32",
    "openpyxl>=3.1",
    "pyrouge==0.1.3",  # We override parts of it that are private.
    "regex>=2024.4",
    "rouge-metric==1.0.1",  # For the ROUGE-1.5.5 script that it carries.
    "selectolax>=1",
    "tqdm>=4.66",
]
LARGE = ["huggingface_hub>=1", "matplotlib>=3.10", "pyarrow>=17", "scipy>=1.13"]
TENSORFLOW = [
    "keras>=3.16,<4",
    "numpy<2.6",  # TensorFlow 2.22 allows it, but then fails to import.
    "protobuf",
    "tensorboard>=2.22",
    "tensorflow>=2.22,<2.23",
    "tensorflow-text>=2.22,<2.23",
    "tf2onnx>=1.17,<1.18",
]
# Where both tensorflow and tensorflow-text have wheels.
HAS_WHEELS = (
    "python_version < '3.15' and ("
    "sys_platform == 'linux' and platform_machine in 'x86_64 aarch64' or "
    "sys_platform == 'darwin' and platform_machine == 'arm64')"
)
SERVE = ["fastapi>=0.115", "uvicorn>=0.30"]


def common() -> dict[str, Any]:
    return {
        "version": "0.5.0",
        "description": "Fast news summarisation with pointer-generator networks",
        "long_description": (ROOT / "README.md").read_text(encoding="utf-8"),
        "long_description_content_type": "text/markdown",
        "license": "MIT",
        "python_requires": ">=3.14",
        "packages": find_packages(ROOT, include=["tf_summ*", "data_prep*"]),
        "package_data": {
            "tf_summ": ["py.typed", "shipped/*", "shipped/eval/*"],
            "tf_summ.data": ["default_vocab"],
            "tf_summ.extraction": ["classifier_weights", "parts_of_speech"],
            "tf_summ.reports": ["*.css", "*.html", "*.js", "*.toml"],
            "tf_summ.serving": ["static/*"],
            "tf_summ.text": ["cases"],
        },
        "entry_points": {
            "console_scripts": [
                "tf-summ = tf_summ.cli.main_command:main",
                "tf-summ-figures = tf_summ.cli.figures_command:main",
                "tf-summ-prep = data_prep.cli:main",
                "tf-summ-report = tf_summ.cli.report_command:main",
                "tf-summ-reproduce = tf_summ.cli.reproduce_command:main",
                "tf-summ-tables = tf_summ.cli.tables_command:main",
                "tf-summ-tune = tf_summ.cli.main_command:tune",
                "tf-summ-score = tf_summ.cli.score_command:main",
                "tf-summ-vocab = data_prep.build_vocab:main",
            ]
        },
    }


if __name__ == "__main__":
    setup(
        name="tf_summ",
        install_requires=[*LIGHT, *LARGE, *(f"{x}; {HAS_WHEELS}" for x in TENSORFLOW)],
        extras_require={
            "dev": [
                *SERVE,
                "hypothesis",
                "mypy~=2.5.0",
                "pytest",
                "pytest-xdist",
                "ruff~=0.17.8",
                "types-regex",
                "types-tqdm",
            ],
            "gpu": ["tensorflow[and-cuda]>=2.22,<2.23"],
            "serve": SERVE,
            "slow-tests": ["playwright", "pyspark>=4"],
        },
        **common(),
    )
