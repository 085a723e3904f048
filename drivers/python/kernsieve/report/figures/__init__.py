"""Each module draws one kind of figure, and nothing if the study has no data for it."""
