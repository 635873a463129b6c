"""A certificate authority that lives as long as this process. Its key is never written down."""

import ssl
from functools import cache

import trustme


class Authority:
    def __init__(self) -> None:
        self._authority = trustme.CA(organization_name="Stillweb (temporary)")
        self.certificate = self._authority.cert_pem.bytes().decode()
        self.context_for = cache(self._context_for)

    def _context_for(self, host: str) -> ssl.SSLContext:
        """For a client that names no other host in its greeting."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._authority.issue_cert(host).configure_cert(context)
        context.sni_callback = self._choose
        return context

    def _choose(
        self, connection: ssl.SSLSocket | ssl.SSLObject, host: str | None, _: ssl.SSLContext
    ) -> int | None:
        try:
            if host:
                connection.context = self.context_for(host)
        except ValueError:
            return ssl.ALERT_DESCRIPTION_UNRECOGNIZED_NAME
        return None
