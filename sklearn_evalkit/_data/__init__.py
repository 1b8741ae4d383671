"""The data set: its checks, its kind of target and its independent units."""
