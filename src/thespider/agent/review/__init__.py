"""Reviews by a host agent: the coding agent that runs TheSpider takes the slices, and hands in its answers."""
