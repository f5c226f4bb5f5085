"""What a model is told about a slice. `briefer.py` lists the sections, and the texts are in `agent/prompts/`."""
