"""The gate and its output for CI."""
