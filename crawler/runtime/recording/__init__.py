"""Step 7 of a request's path: the writes for each type of outcome. `recorder` is the entry point."""
