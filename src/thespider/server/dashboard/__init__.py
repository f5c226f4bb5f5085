"""The figures of a workspace's overview, a project's dashboard and its scoreboard."""
