"""Calls the command that the user configured, when the farm needs someone."""

import logging
import os
import subprocess
import threading

from device_farm.fleet.messages import News

_PATIENCE_S = 60

log = logging.getLogger(__name__)


def raise_alarm(command: str, news: News) -> None:
    """In the background. Words from a phone reach the command in its environment, never in its text."""
    told = {"FLYWHEEL_EVENT": news.alarm, "FLYWHEEL_SUBJECT": news.subject, "FLYWHEEL_MESSAGE": news.text}
    environment = os.environ | {name: str(value).replace("\0", "") for name, value in told.items()}
    threading.Thread(target=_run, args=(command, environment), daemon=False).start()


def _run(command: str, environment: dict[str, str]) -> None:
    try:
        # Standard output is kept for the command line's results.
        subprocess.run(
            command,
            shell=True,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=2,
            timeout=_PATIENCE_S,
            check=True,
        )
    except subprocess.CalledProcessError as error:
        log.warning("The farm.alarm command ended with status %d.", error.returncode)
    except subprocess.TimeoutExpired:
        log.warning("The farm.alarm command took over %d s, and was stopped.", _PATIENCE_S)
