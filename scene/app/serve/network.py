"""Chooses where to listen: this computer's address on the local network, and a port."""

import errno
import re
import socket
from ipaddress import ip_address, ip_network
from typing import NamedTuple

import ifaddr

from scene.model.errors import InputError, MachineError, Mistake

_USUAL_PORTS = range(8443, 8453)
# Home routers use the first of these ranges, and containers mostly the last.
_PRIVATE = [*map(ip_network, ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12"))]
_VIRTUAL = re.compile(
    r"^(docker|br-|veth|virbr|vmnet|vboxnet|lxc|lxd|podman|cni|u?tun|tap|wg|ppp|zt|bridge)"
    r"|virtual|vmware|vpn|wireguard|tailscale|zerotier",
    re.IGNORECASE,
)


class Listener(NamedTuple):
    """A listening socket, and the address by which phones reach it."""

    socket: socket.socket
    host: str  # the name or address that a phone uses
    others: list[str]  # addresses to try if the guess was wrong

    @property
    def origin(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"https://{host}:{self.socket.getsockname()[1]}"

    @property
    def is_loopback(self) -> bool:
        return ip_address(self.socket.getsockname()[0]).is_loopback


def local_addresses() -> list[str]:
    """Returns this computer's private IPv4 addresses, the likeliest first.

    A public address is never chosen for the user. No packet is sent to find them.
    """
    ranked = sorted(
        (bool(_VIRTUAL.search(adapter.nice_name)), rank, each.ip)
        for adapter in ifaddr.get_adapters()
        for each in adapter.ips
        for rank, network in enumerate(_PRIVATE)
        if isinstance(each.ip, str) and ip_address(each.ip) in network
    )
    return [address for _, _, address in ranked]


def listen(host: str | None, port: int | None) -> Listener:
    """Opens the listening socket. With no `port`, it takes the first usual one that is free."""
    host = host and host.strip("[]")
    if host and host not in ("0.0.0.0", "::"):
        shown, others = host, []
    elif found := local_addresses():
        shown, *others = found
    else:
        raise MachineError(
            "this computer is on no local network; join the phone's Wi-Fi or hotspot, "
            "or name an address with `serve --host`"
        )
    for each in _USUAL_PORTS if port is None else [port]:
        if bound := _bind(host or shown, each):
            return Listener(bound, shown, others)
    taken = f"port {port} is" if port else f"ports {_USUAL_PORTS[0]} to {_USUAL_PORTS[-1]} are"
    raise MachineError(f"{taken} in use by another program; stop that, or choose another --port")


def _bind(host: str, port: int) -> socket.socket | None:
    """Returns a listening socket, or None if the port is taken."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    unknown = Mistake("--host", None, f"{host} is not an address of this computer; leave it out")
    try:
        address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
    except (socket.gaierror, UnicodeError) as error:
        raise InputError(unknown) from error
    try:
        return socket.create_server(address, family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            return None
        if error.errno == errno.EADDRNOTAVAIL:
            raise InputError(unknown) from error
        reason = str(error.strerror).partition(" (while")[0]
        raise MachineError(
            f"port {port} cannot be used ({reason}); choose another --port"
        ) from error
