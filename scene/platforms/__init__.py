"""XR-Frame effects in, and XR-Frame and web projects out."""
