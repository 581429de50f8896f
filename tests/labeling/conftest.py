import threading

import pytest

from diagramnet.labeling.review import Review
from diagramnet.labeling.server import ReviewServer


@pytest.fixture
def serve():
    """`serve(folder)` starts the review server. Its `stop` ends it early."""
    running = []

    def start(folder):
        server = ReviewServer(Review(folder))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        server.stop = lambda: (server.shutdown(), server.server_close())
        running.append(server)
        return server

    yield start
    for server in running:
        server.stop()
