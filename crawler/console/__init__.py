"""The web console: `byline serve`."""
