"""Reads the address of the folder that hosts a mini-program's media."""

import re
from urllib.parse import quote

_EXAMPLE = "https://cdn.example.com/ar"


def parse_base_url(value: object) -> str:
    """Returns the address in ASCII, with no slash at its end. Nothing is looked up.

    Every character that markup, a script or XR-Frame's lists of options would read is escaped.
    """
    text = str(value).strip()
    if re.match("http://", text, re.IGNORECASE):
        raise ValueError("WeChat downloads only over HTTPS; begin the address with https://")
    parts = re.fullmatch(r"https://([^/?#]+?)(:\d{1,5})?(/[^?#]*)?([?#].*)?", text, re.IGNORECASE)
    if not parts:
        raise ValueError(f"write the HTTPS address of a folder, such as {_EXAMPLE}")
    host, port, path, query = parts.groups("")
    if query:
        raise ValueError(f"files' names are added to this address, so remove its {query[0]} part")
    if "@" in host:
        raise ValueError("the address is published, so remove the name and password from it")
    try:
        host = host.encode("idna").decode().lower()
    except UnicodeError:
        host = ""
    if not re.fullmatch(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*\.?|\[[0-9a-f:]+\]", host):
        raise ValueError(f"{parts[1]} is not the name of a host; write one as in {_EXAMPLE}")
    path = re.sub(r"%(?![0-9a-fA-F]{2})", "%25", path.rstrip("/"))
    return f"https://{host}{port}{quote(path, safe=':/%')}"
