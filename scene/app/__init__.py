"""Puts the parts together: loading, one frame step, and the live and offline loops."""
