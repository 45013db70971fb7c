"""User review and correction of extracted pages."""
