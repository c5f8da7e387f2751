"""Coloured triangle meshes: how they are drawn, and written."""
