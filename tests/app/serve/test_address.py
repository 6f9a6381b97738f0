"""The address, its certificate and its code."""

import re
import sys
from datetime import timedelta
from ipaddress import ip_address
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from cryptography import x509

from scene.app.serve import certificate, network, qr_code

ADDRESS = "https://127.0.0.1:8443/Ab3_dEf-0123456789xyzQ/"


def test_the_wifi_is_preferred_and_a_public_address_never_chosen(monkeypatch):
    named = {"docker0": "172.17.0.1", "VirtualBox Host-Only": "192.168.56.1", "en0": "10.0.0.7"}
    named |= {"lo": "127.0.0.1", "eth0": "203.0.113.5", "en1": ("fe80::1", 0, 1)}
    adapters = [
        SimpleNamespace(nice_name=n, ips=[SimpleNamespace(ip=ip)]) for n, ip in named.items()
    ]
    monkeypatch.setattr(network.ifaddr, "get_adapters", lambda: adapters)
    assert network.local_addresses() == ["10.0.0.7", "192.168.56.1", "172.17.0.1"]


def pem_for(host):
    certificate.tls_context(host)
    return certificate.certificate_path(host).read_bytes()


def test_the_certificate_meets_apples_rules_and_signs_nothing():
    made = x509.load_pem_x509_certificate(pem_for("127.0.0.1"))
    parts = {type(each.value): each.value for each in made.extensions}
    assert [*parts[x509.SubjectAlternativeName]] == [x509.IPAddress(ip_address("127.0.0.1"))]
    assert [*parts[x509.ExtendedKeyUsage]] == [x509.ExtendedKeyUsageOID.SERVER_AUTH]
    assert not parts[x509.BasicConstraints].ca and not parts[x509.KeyUsage].key_cert_sign
    assert made.not_valid_after_utc - made.not_valid_before_utc < timedelta(398)
    assert made.signature_hash_algorithm.name == "sha256"
    if sys.platform != "win32":
        assert certificate.certificate_path("127.0.0.1").stat().st_mode & 0o077 == 0


def test_it_is_made_again_only_for_another_address_damage_or_age(monkeypatch):
    first = pem_for("127.0.0.1")
    assert pem_for("localhost") != first == pem_for("127.0.0.1")
    certificate.certificate_path("127.0.0.1").write_bytes(first[:-60])
    assert (second := pem_for("127.0.0.1")) not in (first, first[:-60])
    monkeypatch.setattr(certificate, "_MARGIN", timedelta(400))
    assert pem_for("127.0.0.1") != second


@pytest.mark.parametrize("coloured", [True, False])
def test_the_terminals_code_scans(coloured):
    text, rows = qr_code.as_text(ADDRESS, coloured=coloured), []
    for line in text.splitlines():
        cells = re.findall(r"\x1b\[38;5;(\d+);48;5;(\d+)m(.)", line) or [
            ("231", "16", c) for c in line
        ]
        for inked in ("▀█", "▄█"):
            rows.append(
                [(ink if each in inked else ground) == "231" for ink, ground, each in cells]
            )
    picture = (255 * np.array(rows, np.uint8)).repeat(6, 0).repeat(6, 1)
    assert cv2.QRCodeDetector().detectAndDecode(picture)[0] == ADDRESS
    assert text.encode("cp437") and ("\x1b" in text) == coloured
