#!/bin/sh
# Installs TheSpider from this checkout, at its locked versions, into the folder that $1 names.
# The scanning engine goes into the user's cache folder.
set -eu
# A CI job starts in the code under review, whose files must configure neither Python nor uv.
cd "$(dirname "$0")/.."

uv=uv
if ! uv --version >/dev/null 2>&1; then
  python3 -I -m venv "$1-tools"
  "$1-tools/bin/pip" install --quiet --disable-pip-version-check uv==0.14.0
  uv="$1-tools/bin/uv"
fi
UV_PROJECT_ENVIRONMENT="$1" "$uv" sync --quiet --frozen --no-dev --no-editable --all-extras
# Without the engine the audit still runs, and says which files were not reviewed.
"$1/bin/thespider" install-engine || true
