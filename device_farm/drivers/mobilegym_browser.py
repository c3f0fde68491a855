"""A page in a Chromium of its own, which any thread may call, and which reaches one address alone."""

import asyncio
import os
import shutil
import threading
import uuid
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

from device_farm.errors import DeviceError

if TYPE_CHECKING:
    from playwright.async_api import Browser, Page

VIEWPORT, SCALE = (360, 800), 3
TIMEOUT_S = 60.0

_READY = "() => Boolean(window.__SIM__ && window.__OS__ && window.__SIM_INPUT__)"

T = TypeVar("T")


def find_chromium() -> str | None:
    """None leaves it to Playwright's own download."""
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return os.environ.get("FLYWHEEL_CHROMIUM") or next(filter(None, found), None)


class Tab:
    """It opens when it is first used. Playwright lives on one thread, and callers wait for it there."""

    def __init__(self, url: str, timeout_s: float = TIMEOUT_S) -> None:
        self.url, self._timeout_s = url, timeout_s
        self._turn = threading.RLock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._started = AsyncExitStack()
        self._browser: Browser | None = None
        self._page: Page | None = None
        self.boot = ""
        """It changes whenever the page is loaded."""

    def run(self, work: "Callable[[Page], Awaitable[T]]") -> T:
        """Once, and never again after a failure. A page that fails to answer is dropped, with its state."""
        try:
            from playwright.async_api import Error
        except ImportError as error:
            raise DeviceError("MobileGym needs Playwright. Run `pip install playwright`.") from error

        async def on_page() -> T:
            return await work(self._page or await self._open())

        with self._turn:
            try:
                return self._wait(on_page())
            except (Error, TimeoutError) as error:
                self.close()
                said = str(error).partition("\n")[0].rstrip(".") or f"no answer in {self._timeout_s:g} s"
                raise DeviceError(
                    f"MobileGym at {self.url} failed: {said}. Check that this address serves it."
                ) from error

    def forget(self) -> None:
        """Drop the page and all that it stored, so that the next call finds a new phone."""
        with self._turn:
            if self._page:
                self.run(lambda page: page.context.close())
                self._page = None

    def close(self) -> None:
        with self._turn:
            if loop := self._loop:
                with suppress(Exception):
                    self._wait(self._started.aclose())
                self._loop = self._browser = self._page = None
                loop.call_soon_threadsafe(loop.stop)

    def _wait(self, work: Awaitable[T]) -> T:
        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            threading.Thread(target=_serve, args=[self._loop], name="mobilegym", daemon=True).start()
        limited = asyncio.wait_for(work, self._timeout_s)
        return asyncio.run_coroutine_threadsafe(limited, self._loop).result()

    async def _open(self) -> "Page":
        self._browser = self._browser or await self._launch()
        context = await self._browser.new_context(
            viewport={"width": VIEWPORT[0], "height": VIEWPORT[1]},
            device_scale_factor=SCALE,
            is_mobile=True,
            has_touch=True,
            accept_downloads=False,
            # MobileGym's own gateway signs its certificate itself.
            ignore_https_errors=urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1"),
        )
        context.set_default_timeout(0)
        await context.add_init_script(path=Path(__file__).with_name("mobilegym_page.js"))
        page = await context.new_page()
        page.on("load", lambda _: setattr(self, "boot", uuid.uuid4().hex))
        await page.goto(self.url)
        await page.wait_for_function(_READY, timeout=self._timeout_s * 500)
        self._page = page
        return page

    async def _launch(self) -> "Browser":
        from playwright.async_api import async_playwright

        playwright = await self._started.enter_async_context(async_playwright())
        if not Path(program := find_chromium() or playwright.chromium.executable_path).is_file():
            raise DeviceError(
                f"MobileGym needs Chromium, and there is no {program}. Install it with your package manager "
                "or `playwright install chromium`, or set FLYWHEEL_CHROMIUM to its path."
            )
        url = urlsplit(self.url)
        place = url.netloc if url.port else f"{url.netloc}:{443 if url.scheme == 'https' else 80}"
        browser = await playwright.chromium.launch(
            executable_path=program,
            handle_sigint=False,  # The teardown runs after Ctrl-C.
            args=[
                # Unlike a page's routes, this also holds for workers, sockets and redirects.
                f"--host-resolver-rules=MAP {place} {place}, MAP * ~NOTFOUND",
                "--no-proxy-server",
                "--webrtc-ip-handling-policy=disable_non_proxied_udp",
            ],
        )
        self._started.push_async_callback(browser.close)
        return browser


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()
