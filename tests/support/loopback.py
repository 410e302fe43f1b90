"""Serve a WSGI application on loopback, in threads of the test's own process."""

import threading
from contextlib import contextmanager

from werkzeug.serving import WSGIRequestHandler, make_server

POLL_SECONDS = 0.01


class _QuietHandler(WSGIRequestHandler):
    disable_nagle_algorithm = True

    def log(self, *_):
        pass


@contextmanager
def serve_on_loopback(app):
    """Yield the base URL of `app`."""
    server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=_QuietHandler)
    thread = threading.Thread(target=server.serve_forever, args=[POLL_SECONDS], daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        thread.join()
