"""Reads and writes media files: clips, stills, sound, fonts and models.

Inside: alpha/, audio/, decode/, encode/, models/, paint/, pictures/, report/, text/, recipes.
"""
