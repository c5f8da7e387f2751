"""The log of `watch`, in SQLite or PostgreSQL. `address` and `spool` are light; the rest load SQLAlchemy."""
