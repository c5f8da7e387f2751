"""Reading photos, videos, cameras and streams, and writing pictures and videos."""
