"""A phone with one app that is built as real ones are, and that notes all that a tap changes in it."""

from itertools import count

from device_farm.device import DeviceInfo
from device_farm.screen import Element, Screen

PACKAGE, BROWSER, LAUNCHER = "org.example.chirp", "com.android.chrome", "com.android.launcher3"
TABS = ("feed", "me")
PAGES = {
    "me": ("", ["Preferences", "Website", "Broken", "Game", "Badges", "Language", "Nudge me"]),
    "drawer": ("Chirp", ["Circles"]),
    "circles": ("Circles", ["Join now", "Ann", "Ben", "Cat", "Dan"]),
    "preferences": ("Settings", ["Display", "Audio"]),
    "display": ("Settings", ["Text size", "Contrast"]),
    "audio": ("Settings", ["Equaliser", "Balance"]),
    "badges": ("Sign in to continue", []),
    "language": ("App tongue", ["English", "Deutsch"]),
}
POSTS = ("Rain", "Bread", "Trains", "Owls", "Maps", "Chess", "Tides", "Moss", "Kites", "Jazz")


class SocialPhone:
    """Its feed has no end, and is new at each start. The tree does not tie "Nudge me" to its switch."""

    def __init__(self):
        self.app, self.stack, self.scroll, self.nudges = LAUNCHER, ["feed"], 0, False
        self.picked = []
        self.changes, self.starts, self._taps = [], 0, []

    def info(self):
        return DeviceInfo("chirp", "android", "Fake", "14", (1000, 2000), "en-US", {PACKAGE: "1"})

    def stop_app(self, package):
        self.app, self.stack, self.scroll = LAUNCHER, ["feed"], 0
        self.starts += 1

    def observe(self, *, screenshot=True):
        self._taps, page = [], self.stack[-1]
        self._elements = [Element((0, 0, 1000, 2000), package=self.app)]
        if self.app != PACKAGE:
            self._text(
                "Accept and continue", (100, 900, 900, 1000), 1, lambda: self.changes.append("elsewhere")
            )
        elif page != "game":
            self._draw(page)
        return Screen((1000, 2000), self.app, tuple(self._elements))

    def act(self, action):
        if action.kind == "open_app" or (action.key == "back" and self.app == BROWSER):
            self.app = PACKAGE
        elif action.key == "back":
            self.stack.pop() if self.stack[1:] else self.stop_app(PACKAGE)
        elif action.kind == "swipe" and self.stack[-1] == "feed":
            self.scroll = max(0, self.scroll + (3 if action.direction == "down" else -3))
        elif action.kind == "tap":
            x, y = action.x * 1000, action.y * 2000
            hits = [
                do for (left, top, right, bottom), do in self._taps if left <= x < right and top <= y < bottom
            ]
            hits[-1]()

    def _draw(self, page):
        if page in TABS:
            self._add((20, 100, 120, 200), 1, lambda: self.stack.append("drawer"))
            self._add((880, 100, 980, 200), 1, lambda: self.changes.append("bare icon"))
            self._add((760, 100, 860, 200), 1, lambda: self.changes.append("id"), resource_id="btnFollowAll")
            for left, tab in zip(count(0, 500), TABS):
                self._add(
                    (left, 1850, left + 500, 2000), 1, lambda tab=tab: self._switch(tab), selected=tab == page
                )
                self._text(tab.title(), (left + 200, 1900, left + 300, 1950), 2)
        if page == "feed":
            self._feed()
        elif page.startswith("post "):
            self._text(page[5:], (150, 100, 700, 200), 1)
            self._text(f"All about {page[5:]}", (50, 400, 950, 900), 1)
            for left, label in ((0, "Like"), (500, "Bookmark")):
                self._add(
                    (left, 1850, left + 400, 2000), 1, lambda: self.changes.append("post"), description=label
                )
        else:
            self._rows(page)

    def _feed(self):
        self._add((0, 250, 1000, 1850), 1, role="RecyclerView", scrollable=True)
        for top, number in zip(range(250, 1850, 400), count(self.scroll)):
            title = f"{POSTS[number % 10]} and {POSTS[number // 10 % 10]} {'!' * self.starts}".strip()
            self._add(
                (0, top, 1000, top + 400),
                2,
                lambda t=title: self.stack.append(f"post {t}"),
                resource_id="card",
            )
            self._text(title, (50, top + 20, 950, top + 100), 3)
            self._text("Follow", (400, top + 150, 600, top + 250), 3, lambda: self.changes.append("follow"))

    def _rows(self, page):
        title, rows = PAGES[page]
        self._text(title, (150, 100, 700, 200), 1)
        if page == "badges":
            self._add((50, 400, 950, 500), 1, hint="Password", editable=True, password=True)
            self._text("Next step", (50, 600, 950, 700), 1, lambda: self.changes.append("wall"))
        for top, label in zip(count(300, 200), rows):
            # As Flutter does it: no list, and a row's lines in one description.
            said = "Language\nEnglish" if label == "Language" else label
            self._add(
                (0, top, 1000, top + 200),
                1,
                lambda label=label: self._press(label),
                description=said + "\nPicked" * (label in self.picked),
            )
        if page == "me":
            traits = {"role": "Switch", "description": "Nudges", "checkable": True, "checked": self.nudges}
            self._add((800, 1720, 1000, 1820), 1, lambda: self._press("Nudge me"), **traits)

    def _press(self, label):
        if label.lower() in (*PAGES, "game"):
            self.stack.append(label.lower())
        elif label == "Website":
            self.app = BROWSER
        elif label == "Broken":
            self.stop_app(PACKAGE)
        elif label == "Nudge me":
            self.nudges = not self.nudges
        elif label in ("Ann", "Ben", "Cat", "Dan"):
            self.picked.append(label)
        elif label in ("Join now", "English", "Deutsch"):
            self.changes.append(label)

    def _switch(self, tab):
        self.stack = ["feed"] if tab == "feed" else ["feed", tab]

    def _text(self, text, bounds, depth, do=None):
        self._add(bounds, depth, do, text=text, role="TextView")

    def _add(self, bounds, depth, do=None, **traits):
        self._elements.append(Element(bounds, depth=depth, clickable=bool(do), package=self.app, **traits))
        self._taps += [(bounds, do)] if do else []
