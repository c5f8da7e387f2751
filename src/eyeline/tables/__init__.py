"""Tables of results, as CSV, Parquet, JSON lines or pandas."""
