import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from diagramnet.runtime.offline import disable_telemetry

disable_telemetry()
pytest_plugins = [f"fixtures.{path.stem}" for path in sorted(Path(__file__).parent.glob("fixtures/*.py"))]
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def require():
    """`require(condition, reason)` skips the test for users, but fails it in CI, which must run them all."""

    def check(condition, reason):
        if not condition:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)

    return check


@pytest.fixture(scope="session")
def shared():
    """The folder of real diagrams, which is not part of the project."""
    folder = os.environ.get("DIAGRAMNET_SHARED")
    if not folder:
        pytest.skip("DIAGRAMNET_SHARED does not name the folder of real data")
    return Path(folder).resolve()


@pytest.fixture(scope="module")
def browser(require):
    """Closed after each module: while Playwright runs, its event loop makes `asyncio.run` fail."""
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    require(program, "Chromium is not on PATH")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()
