"""The loop of audit, fix, test and retest, which leaves a branch of tested fixes."""
