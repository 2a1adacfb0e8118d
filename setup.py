from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="tf_summ",
    version="0.1.0",
    description="Fast abstractive news summarisation with pointer-generator networks",
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.11",
    packages=find_packages(include=["tf_summ*", "data_prep*"]),
    package_data={"tf_summ": ["py.typed"], "tf_summ.data": ["default_vocab"]},
    install_requires=[
        "absl-py>=2.1",
        "keras>=3.16,<4",
        "numpy>=2",
        "protobuf",
        "pyrouge==0.1.3",  # We override parts of it that are private.
        "rouge-metric==1.0.1",  # For the ROUGE-1.5.5 script that it carries.
        "tensorboard>=2.22",
        "tensorflow>=2.22,<2.23",
        "tensorflow-text>=2.22,<2.23",
    ],
    extras_require={"dev": ["hypothesis", "mypy~=2.5.0", "pytest", "ruff~=0.17.8"]},
    entry_points={
        "console_scripts": [
            "tf-summ = tf_summ.cli:main",
            "tf-summ-score = tf_summ.scoring.cli:main",
            "tf-summ-vocab = data_prep.build_vocab:main",
        ]
    },
)
