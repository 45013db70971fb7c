"""Route handlers, one module per view."""
