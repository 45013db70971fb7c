"""HTTP message handling shared by crawls, `fetch()` and archives. Nothing here performs I/O."""
