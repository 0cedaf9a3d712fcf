"""HTTPS_PROXY and its kin are honoured, but a proxy cannot reach this machine's loopback."""

LOOPBACK_DIRECT = {f"all://{host}": None for host in ("localhost", "127.0.0.1", "[::1]")}
"""The `mounts` of every HTTP client."""
