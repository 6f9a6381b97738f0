"""The web export, served to phones on the local network while it is edited.

Inside: certificate, network, phones, preview, qr_code, server, snapshot, terminal.
"""
