"""The array engine: statistics over a source's text and firings. `stages.py` names what a load works out, in order."""
