PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: run test lint browser

run: .venv/.runtime
	$(BIN)/factify app $(if $(CI),,--open)

test: lint browser
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# The browser tests take the Chromium on PATH. Without one, Debian's is installed, or else Playwright's own.
browser: .venv/.dev
	@command -v chromium || command -v chromium-browser || command -v google-chrome || \
	if [ "$$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; \
	then apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium; \
	else $(BIN)/playwright install chromium; fi

.venv/.runtime: requirements.txt pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install -e .
	touch $@

.venv/.dev: .venv/.runtime
	$(BIN)/pip install -q -e '.[dev]'
	touch $@
