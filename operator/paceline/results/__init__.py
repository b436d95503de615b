"""Merging workers' measurements into a round's figures, and judging, comparing and ranking those."""
