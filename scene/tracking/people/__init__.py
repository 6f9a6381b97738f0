"""Faces, hands and the outlines of people, by MediaPipe's models."""
