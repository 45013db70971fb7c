"""Detection of crawler traps: calendars, facets, repeating paths and session tokens."""
