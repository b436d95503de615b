"""A history in each format of `paceline history`. `wording.py` has what they share."""
