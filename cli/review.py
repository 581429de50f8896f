"""`diagramnet review`: correct a split's labels in the browser."""

import argparse
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="diagramnet review", description="Correct labels in a local page. Every edit is saved at once."
    )
    parser.add_argument("split", type=Path, metavar="DIR", help="a folder that holds images/ and jsons/")
    parser.add_argument("--port", type=int, default=0, help="on 127.0.0.1 (default: any free one)")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    arguments = parser.parse_args(argv)

    from ..labeling.review import Review
    from ..labeling.server import ReviewServer

    review = Review(arguments.split)
    for fault in review.faults:
        print(f"left out {fault}", file=sys.stderr)
    with ReviewServer(review, arguments.port) as server, suppress(KeyboardInterrupt):
        print(f"Reviewing {len(review.entries)} diagrams at {server.url} (Ctrl-C stops)", flush=True)
        if not arguments.no_browser:  # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
        server.serve_forever()
    return 0
