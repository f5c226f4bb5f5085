# Each target sets up what it needs inside this folder: uv in .tools, then the locked packages in .venv.
PYTHON ?= python3
UV := .tools/bin/uv
DIR ?= examples/helpdesk
export DIR

.PHONY: audit test quick lint install

audit: install
	@.venv/bin/thespider run "$$DIR" --fail-on off $(ARGS); status=$$?; \
	printf "\nTo put thespider on this shell's PATH: . .venv/bin/activate\n"; exit $$status

test: install
	.venv/bin/pytest -n auto --dist loadfile $(ARGS)

quick: install
	.venv/bin/pytest -n auto --dist loadfile -m "not slow" $(ARGS)

lint: install
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

install: $(UV)
	@$(UV) sync --quiet --frozen --all-extras

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
