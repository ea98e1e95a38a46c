PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: run demo test test-quick test-system lint bench soak lock

run: .venv/installed
	$(BIN)/xenia-monitor --config config/sites.toml

demo: .venv/installed
	$(BIN)/xenia-monitor demo

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 4 --dist worksteal

# The rules, the config and the comparison of documents, less their slowest tests.
QUICK := config conformance content drift openapi probe render schemas surface test_docs.py \
	alerts/test_announce.py alerts/test_formats.py mcp/test_changes.py secrets/test_masking.py
SLOW := content/test_upgrade.py drift/test_acceptance_properties.py \
	drift/test_through_the_daemon.py openapi/test_daemon.py schemas/test_properties.py
test-quick: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 $(QUICK:%=tests/%) $(SLOW:%=--ignore tests/%)

# Builds and runs the image, and boots the systemd units in an emulator. Slow, so not in `make test`.
SYSTEM_PACKAGES := buildah e2fsprogs iproute2 mmdebstrap qemu-system-x86 redis-server
test-system: .venv/installed-dev
	@echo "Needs root on Debian 12 (amd64), micromamba, and: apt-get install $(SYSTEM_PACKAGES)"
	FAIL_ON_SKIP=1 $(BIN)/pytest --verbose --timeout 1800 tests/system

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks

soak: .venv/installed-dev
	$(BIN)/python -m tests.faults.soak

# Needs uv. Add UPGRADE=--upgrade to move to newer versions. The image and the action bring their
# own uv, for servers that start with uvx.
LOCK := uv pip compile --quiet --universal --python-version 3.11 \
	--generate-hashes --no-header --no-annotate $(UPGRADE)
lock:
	$(LOCK) pyproject.toml --output-file requirements.txt
	$(LOCK) pyproject.toml --all-extras --group dev --constraint requirements.txt --output-file requirements-dev.txt
	echo uv | $(LOCK) - --output-file requirements-uv.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "xenia-monitor needs Python 3.11 or newer: run make with PYTHON=python3.11")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/installed: pyproject.toml requirements.txt | $(BIN)/python
	$(PIP) --requirement requirements.txt
	$(PIP) --no-deps --editable .
	$(BIN)/python -m compileall -q monitor
	@touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(PIP) --requirement requirements-dev.txt
	@touch $@
