"""The same package without TensorFlow, which an extra cannot take away."""

import runpy

from setuptools import setup

full = runpy.run_path("../setup.py")
setup(
    name="tf_summ_light",
    package_dir={"": ".."},
    install_requires=full["LIGHT"],
    extras_require={"serve": full["SERVE"]},
    **full["common"](),
)
