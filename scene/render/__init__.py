"""Draws with Panda3D."""
