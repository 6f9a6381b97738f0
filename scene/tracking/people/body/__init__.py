"""Face and hand anchors."""
