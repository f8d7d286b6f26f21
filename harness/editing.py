"""The editor in a browser, driven as an annotator drives it."""

import json
from contextlib import contextmanager

from playwright.sync_api import expect

PATIENCE = 45
"""Seconds; enough for a busy machine."""

expect.set_options(timeout=PATIENCE * 1000)


class Tab:
    """One tab on /annotate. Points are in the frame's pixels."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.root = page.locator(".editor")
        self.errors = []
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))

    def open(self, **query):
        self.page.goto(f"{self.url}/annotate?" + "&".join(f"{name}={value}" for name, value in query.items()))
        return self.shows(query.get("frame"))

    def enter(self, queue):
        """Choose a queue in the editor, which is quicker than loading the page."""
        picker = self.page.get_by_label("Queue")
        picker.blur()
        picker.focus()  # This fetches the queues again.
        picker.select_option(queue)
        self.painted()
        return self

    def shows(self, frame_id=None):
        """Wait until this frame, or any, is painted."""
        self.page.wait_for_selector(f'[data-frame="{frame_id}"]' if frame_id else "[data-frame]")
        self.painted()
        return self

    def reload(self):
        """The address follows just after the paint."""
        self.painted()
        follows = "root => location.search.endsWith(`frame=${root.dataset.frame}`)"
        self.page.wait_for_function(follows, arg=self.root.element_handle())
        self.page.reload()

    def painted(self):
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    @property
    def frame(self):
        return int(self.root.get_attribute("data-frame"))

    @property
    def view(self):
        """The scale, and the offset of the frame on the stage."""
        self.painted()
        return [float(number) for number in self.page.locator(".picture").get_attribute("data-view").split()]

    def on_screen(self, point):
        scale, x, y = self.view
        stage = self.page.locator(".picture").bounding_box()
        return stage["x"] + x + point[0] * scale, stage["y"] + y + point[1] * scale

    def hover(self, point):
        self.page.mouse.move(*self.on_screen(point))

    def click(self, point, **options):
        self.page.mouse.click(*self.on_screen(point), **options)

    def drag(self, start, end, *, release=True):
        start, end = self.on_screen(start), self.on_screen(end)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        if release:
            self.page.mouse.up()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def go(self, key):
        """Press a key that leads to another frame; return that frame."""
        here = self.frame
        self.press(key)
        self.page.wait_for_selector(f'[data-frame]:not([data-frame="{here}"])')
        return self.frame

    def button(self, command):
        return self.page.locator(f'[data-command="{command}"]')

    def says(self, text):
        expect(self.root).to_contain_text(text, use_inner_text=True)

    def saving(self, status):
        self.painted()
        self.page.wait_for_selector(f'[data-saving="{status}"]')

    def saved(self):
        self.saving("saved")


@contextmanager
def own_tab(browser, server, annotator=None):
    """A tab in a profile of its own. An error in the page fails the test."""
    with new_context(browser, annotator) as context:
        tab = Tab(context.new_page(), server.url)
        yield tab
        assert not tab.errors
        for page in context.pages:
            page.goto("about:blank")


def new_context(browser, annotator=None, size=(1366, 768)):
    """A browser profile of its own, as each annotator has."""
    context = browser.new_context(viewport={"width": size[0], "height": size[1]})
    if annotator:
        context.add_init_script(f"localStorage['thermdata:annotator'] ??= {json.dumps(json.dumps(annotator))}")
    return context


def head(project, frame_id):
    """The revision that the editor would open."""
    return project.labels[project.frames[frame_id].head_id]


def recording_queue(project, frame_id):
    return f"recording-{project.frames[frame_id].recording_id}"
