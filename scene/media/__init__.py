"""Files in and files out.

Inside: alpha/, audio/, decode/, encode/, paint/, report/, gltf.
"""
