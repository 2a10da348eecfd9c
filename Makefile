# Every target sets up .venv first, so a fresh clone needs only Python and make.
PYTHON ?= python3
# The tests start the rig hundreds of times, and each would have to compile it.
unexport PYTHONDONTWRITEBYTECODE
BIN := .venv/bin
READY := .venv/.ready
PYTEST := $(BIN)/pytest -n 2 --dist worksteal
LOWEST := .venv/lowest
DRIVER_TESTS := tests/drivers tests/bench/test_lock.py tests/bench/test_config.py \
	tests/bench/test_opening.py tests/cli/test_serve.py tests/cli/test_doctor.py \
	tests/virtual/machine/test_sd_card.py
TOOLS := gcc libc6-dev gcc-avr avr-libc avrdude simavr libsimavr-dev libelf-dev \
	fuse-emulator-sdl xvfb xdotool pasmo zmakebas chromium chromium-driver alsa-utils ffmpeg mame

.PHONY: play test test-slow test-lowest lint tools soak bench

play: $(READY)
	$(BIN)/rig play --difficulty hard

test: $(READY)
	$(PYTEST) -m "not slow"

test-slow: $(READY)
	$(PYTEST) -m slow

test-lowest: $(LOWEST)/.ready
	$(LOWEST)/bin/pytest -n 2 --dist worksteal -m "not slow" $(DRIVER_TESTS)

# `make soak SIZE=100 SEED=20000` takes a smaller sample, from that seed on.
soak: $(READY)
	$(BIN)/python -u -m tests.soak $(if $(SIZE),--size $(SIZE)) $(if $(SEED),--seed $(SEED)) $(PARTS)

bench: $(READY)
	$(BIN)/python -m benchmarks $(PARTS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
tools:
	$(SUDO) apt-get update -qq
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $(TOOLS)

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

$(LOWEST)/.ready: $(READY) .ci/lowest.py
	$(PYTHON) -m venv $(LOWEST)
	$(BIN)/python .ci/lowest.py >$(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install --quiet --no-compile --constraint $(LOWEST)/constraints.txt \
		--editable ".[divmmc]" hypothesis
	touch $@
