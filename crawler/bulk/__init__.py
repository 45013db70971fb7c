"""Bulk extraction, import and re-extraction of saved pages, on local processes or a Dask cluster."""
