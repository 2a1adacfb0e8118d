PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test test-all lint

install: $(INSTALLED)

$(INSTALLED): setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# It runs in a folder of its own, so that it neither finds your data/ nor touches log/.
demo: $(INSTALLED)
	rm -rf build/demo && mkdir -p build/demo
	cd build/demo && ../../$(BIN)/tf-summ --mode=train --model=gcd
	cd build/demo && ../../$(BIN)/tf-summ --mode=decode > /dev/null
	$(BIN)/tf-summ-score build/demo/log/demo-gcd/decode_* --lead3 --samples=3
	cd build/demo && ../../$(BIN)/tf-summ --mode=summarize --input=../../docs/article.txt

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses=2 --dist=loadfile -m 'not slow'

# TensorFlow imports JAX wherever it finds it, so JAX has an environment of its own.
test-all: $(INSTALLED)
	$(BIN)/pip install --quiet --editable '.[dev,slow-tests]'
	$(PYTHON) -m venv build/jax && build/jax/bin/pip install --quiet 'jax~=0.12.2'
	TF_SUMM_JAX_PYTHON=$(CURDIR)/build/jax/bin/python \
		$(BIN)/pytest --numprocesses=2 --dist=loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
