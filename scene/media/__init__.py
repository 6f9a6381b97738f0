"""Files in and files out.

Inside: alpha/, audio/, decode/, encode/, models/, paint/, pictures/, report/, text/, recipes.
"""
