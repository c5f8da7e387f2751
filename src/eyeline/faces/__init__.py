"""Finding faces, fitting the mesh to them, and following them from frame to frame."""
