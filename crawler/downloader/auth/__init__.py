"""Authentication for sites that have a `login` table in byline.toml."""
