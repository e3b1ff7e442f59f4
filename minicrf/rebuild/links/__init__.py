"""A built-in model's reply links: `talk.py` is the data, and `training.py` fits `Links` to it."""
