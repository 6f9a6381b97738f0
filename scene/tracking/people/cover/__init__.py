"""Makes masks of where people and their fingers are in a picture.

Inside: blobs, bodies, cutout, edges, fingers, locator, masks, plate, selfie, silhouette.
"""
