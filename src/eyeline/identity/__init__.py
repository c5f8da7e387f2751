"""Who a face belongs to: its embedding, and the distances at which two are one person."""
