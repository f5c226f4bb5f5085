"""Gating a pull request in GitHub Actions or GitLab CI, and publishing the answer there."""
