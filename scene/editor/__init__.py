"""The placement editor: picking, gizmos and panels. It changes a scene only through its text."""
