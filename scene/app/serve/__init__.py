"""The web export, served to phones on the local network while it is edited.

Inside: certificate, codes, network, phones, preview, server, snapshot, terminal.
"""
