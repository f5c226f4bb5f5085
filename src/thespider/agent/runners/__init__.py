"""Reviewers: one interface in `contract`, and a file for each way to run one."""
