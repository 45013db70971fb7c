"""Site learning: stored observations and profiles, and the revision of pages that preceded their evidence."""
