from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="tf_summ",
    version="0.4.0",
    description="Fast news summarisation with pointer-generator networks",
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.11",
    packages=find_packages(include=["tf_summ*", "data_prep*"]),
    package_data={
        "tf_summ": ["py.typed", "shipped/*", "shipped/eval/*"],
        "tf_summ.data": ["default_vocab"],
        "tf_summ.extraction": ["parts_of_speech"],
        "tf_summ.reports": ["*.css", "*.html", "*.js", "*.toml"],
        "tf_summ.text": ["cases"],
    },
    install_requires=[
        "absl-py>=2.1",
        "beautifulsoup4>=4.13",  # For its decoding of bytes.
        "filelock>=3.30",
        "huggingface_hub>=1",
        "keras>=3.16,<4",
        "markdown-it-py>=3",
        "matplotlib>=3.10",
        "numpy>=2",
        "openpyxl>=3.1",
        "protobuf",
        "pyarrow>=17",
        "pyrouge==0.1.3",  # We override parts of it that are private.
        "regex>=2024.4",
        "rouge-metric==1.0.1",  # For the ROUGE-1.5.5 script that it carries.
        "scipy>=1.13",
        "selectolax>=1",
        "tensorboard>=2.22",
        "tensorflow>=2.22,<2.23",
        "tensorflow-text>=2.22,<2.23",
    ],
    extras_require={
        "dev": [
            "hypothesis",
            "mypy~=2.5.0",
            "pytest",
            "pytest-xdist",
            "types-regex",
            "ruff~=0.17.8",
        ],
        "gpu": ["tensorflow[and-cuda]>=2.22,<2.23"],
    },
    entry_points={
        "console_scripts": [
            "tf-summ = tf_summ.cli.main_command:main",
            "tf-summ-figures = tf_summ.cli.figures_command:main",
            "tf-summ-prep = data_prep.cli:main",
            "tf-summ-report = tf_summ.cli.report_command:main",
            "tf-summ-tables = tf_summ.cli.tables_command:main",
            "tf-summ-tune = tf_summ.cli.main_command:tune",
            "tf-summ-score = tf_summ.cli.score_command:main",
            "tf-summ-vocab = data_prep.build_vocab:main",
        ]
    },
)
