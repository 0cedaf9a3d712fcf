"""One set of trusted authorities for every HTTP client, since loading them takes some 50 ms."""

import ssl
from functools import cache

import httpx2


@cache
def tls_context() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
