"""Agent entries: the sessions that coding agents report, and the attempts of audits."""
