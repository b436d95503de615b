"""`paceline run`: starting runs, following them to their end, and showing their results."""
