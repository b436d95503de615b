"""The ways in which a request can fail. The class names appear as the kinds of error in a round's figures."""


class HttpError(Exception):
    """The base class of the errors raised when a request gets no complete response. A status such as 500 is
    not an error."""


class NameNotResolved(HttpError):
    """The DNS lookup of the host's name failed."""


class ConnectionRefused(HttpError):
    """Nothing listens on the port."""


class ConnectFailed(HttpError):
    """The host cannot be reached."""


class OutOfSockets(HttpError):
    """The worker ran out of file descriptors or local ports. This is the load generator's limit, not the
    server's."""


class TLSError(HttpError):
    """The TLS handshake failed, the certificate is not trusted, or encrypted data was damaged."""


class ConnectionReset(HttpError):
    """The connection broke before the response was complete."""


class ConnectionClosed(HttpError):
    """The server closed the connection before the response was complete."""


class ProtocolError(HttpError):
    """What the server sent is not valid HTTP/1."""


class BodyTooLarge(HttpError):
    """The response's body is larger than the client's `max_body`."""


class Timeout(HttpError, TimeoutError):
    """The request took longer than the client's `timeout`."""


class TooManyRedirects(HttpError):
    """A request was redirected more than 20 times."""


class RedirectRefused(HttpError):
    """A redirect has an invalid Location, or would take the request's body to another origin."""


class ProxyError(HttpError):
    """The proxy did not open a tunnel to the server."""


class DecompressionError(HttpError):
    """The response's compressed body is damaged, or is neither gzip nor deflate."""


class FileUnreadable(HttpError):
    """A file that is being sent has been removed or has become shorter."""
