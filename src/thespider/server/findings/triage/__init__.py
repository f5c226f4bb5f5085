"""What people and their tools decide about findings: a status, a merge or split, a verdict, a fix."""
