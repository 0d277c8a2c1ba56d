"""What we would have said of a sweep that InferenceX's own workflow ran."""
