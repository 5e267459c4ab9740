"""Pages in real headless Chromium, for tests marked `compiled_only`."""

import shutil
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright
from support import lacking

PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True}

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@asynccontextmanager
async def open_page(url, **options):
    """A Playwright page at `url`. `options` are its context's, such as color_scheme="dark".

    `page.problems` lists script errors, console errors and dialogs; `page.requested`, every URL.
    """
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if program is None:
        lacking("chromium is not on PATH")
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=program, args=_OFFLINE) as browser,
    ):
        page = await browser.new_page(**{"viewport": {"width": 1200, "height": 900}} | options)
        page.set_default_timeout(60_000)
        page.problems, page.requested = [], []

        async def dismiss(dialog):
            page.problems.append(f"dialog: {dialog.message}")
            await dialog.dismiss()

        page.on("dialog", dismiss)
        page.on("pageerror", lambda error: page.problems.append(str(error)))
        page.on("console", lambda line: line.type == "error" and page.problems.append(line.text))
        page.on("request", lambda request: page.requested.append(request.url))
        await page.goto(url)
        yield page


async def overflows(page):
    """Whether the page scrolls sideways."""
    root = "document.documentElement"
    return await page.evaluate(f"{root}.scrollWidth > {root}.clientWidth")
