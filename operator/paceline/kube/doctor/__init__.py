"""`paceline doctor --cluster`."""
