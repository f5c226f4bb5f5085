# Each target sets up what it needs inside this folder: uv in .tools, then the locked packages in .venv.
PYTHON ?= python3
UV := .tools/bin/uv
DENO := DENO_DIR=.venv/deno-cache DENO_NO_UPDATE_CHECK=1 .venv/bin/deno
FORMAT_ASSETS = $(DENO) fmt --quiet --line-width 120 $(shell find src -name '*.css' -o -name '*.js')
DIR ?= examples/helpdesk
export DIR

.PHONY: audit test quick lint format engine install

audit: install
	@.venv/bin/thespider run "$$DIR" --fail-on off $(ARGS); status=$$?; \
	printf "\nTo put thespider on this shell's PATH: . .venv/bin/activate\n"; exit $$status

test: engine
	.venv/bin/pytest -n auto --dist loadfile $(ARGS)

quick: engine
	.venv/bin/pytest -n auto --dist loadfile -m "not slow" $(ARGS)

lint: install
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/djangofmt --check src
	@# djangofmt leaves a long Jinja expression as it is.
	! LC_ALL=C.UTF-8 grep -rnE --include='*.html' '.{121}' src
	@$(FORMAT_ASSETS) --check
	.venv/bin/mypy
	.venv/bin/lint-imports

format: install
	.venv/bin/ruff format
	.venv/bin/djangofmt src
	@$(FORMAT_ASSETS)

# It goes into the user's cache folder, which all tests share.
engine: install
	@.venv/bin/thespider install-engine >/dev/null

install: $(UV)
	@$(UV) sync --quiet --frozen --all-extras

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
