"""Where a selftest works: beside the run's stages, none of which it touches."""

from pathlib import Path

from ...runtime.errors import UserError
from ...runtime.runs import RunFolder, is_run

REPORT_FILE = "report.txt"


def selftest_folder(run_dir: Path) -> Path:
    return run_dir / "selftest"


def claim_folder(run_dir: Path) -> RunFolder:
    folder = selftest_folder(run_dir)
    if any(folder.glob("[!.]*")) and not is_run(folder):
        raise UserError(f"{folder} holds files that no selftest wrote. Choose another run.dir.")
    claimed = RunFolder(folder)
    claimed.create()
    return claimed
