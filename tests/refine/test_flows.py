"""Fixing a flow that crosses files."""

import pytest

pytestmark = pytest.mark.slow
