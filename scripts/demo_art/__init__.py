"""Seeded, procedural artwork for the demo stage."""
