"""A job's first process: it runs the command as its submitter would have, and records how it ended."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from device_farm.fleet.locks import locked
from device_farm.fleet.machine import as_user
from flywheel.progress import PROGRESS_FILE
from flywheel.running.jobs import JobFiles, now


def main(files: JobFiles, pipe: Path) -> int:
    command: subprocess.Popen[bytes] | None = None

    def note_stop(*_: object) -> None:
        # Ray signals the command itself, and a second signal would cut its teardown short.
        files.stop_note.touch()
        if command is None:
            sys.exit(1)

    signal.signal(signal.SIGTERM, note_stop)
    # Ray blocks SIGINT in its processes, and a child would inherit that.
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    with locked(files.lock), as_user():
        environment = _received(pipe) | {PROGRESS_FILE: str(files.progress)}
        for name in ("RAY_JOB_CONFIG_JSON_ENV_VAR", "PYTHONUNBUFFERED"):
            environment[name] = os.environ[name]
        job = files.read()
        with files.log.open("ab") as log:
            command = subprocess.Popen(
                [sys.executable, "-Pm", "flywheel", *job.command],
                cwd=job.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        files.write(replace(job, status="running"))
        code = command.wait()
        job = replace(job, ended=now(), exit_status=code, status="failed" if code else "succeeded")
        if files.stop_note.exists():
            job = replace(job, status="stopped")
        elif code < 0:
            job = replace(job, reason=f"It was ended by signal {-code} ({signal.strsignal(-code)})")
        files.write(job)
    return 1 if code else 0


def _received(pipe: Path) -> dict[str, str]:
    """If the submitter has gone, this fails where a plain `open` would wait for ever."""
    descriptor = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    with os.fdopen(descriptor, "rb") as lines:
        return dict(json.loads(lines.readline()))


if __name__ == "__main__":
    sys.exit(main(JobFiles(Path(sys.argv[1])), Path(sys.argv[2])))
