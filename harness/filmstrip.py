"""The filmstrip in a browser, driven as an annotator drives it."""

from playwright.sync_api import expect


class Strip:
    """The filmstrip of a `Tab`. Cells go by their frame's id, and points are in the frame's pixels."""

    def __init__(self, tab):
        self.tab, self.page = tab, tab.page

    def open(self):
        self.tab.press("Shift+F")
        self.page.wait_for_selector("[data-filmstrip]")
        return self.settled()

    def settled(self):
        """Wait until the fill is painted, and has been for long enough to be accepted."""
        self.tab.painted()
        self.page.wait_for_selector('.filmstrip[aria-busy="false"] [data-command="stripAccept"]:enabled')
        return self

    def press(self, *keys):
        for key in keys:
            self.tab.press(key)
            self.settled()

    def cell(self, frame_id):
        return self.page.locator(f'[data-cell="{frame_id}"]')

    @property
    def frames(self):
        return self.page.locator("[data-cell]").evaluate_all("cells => cells.map(cell => Number(cell.dataset.cell))")

    def notes(self, *texts):
        expect(self.page.locator("[data-cell] .note")).to_have_text(list(texts))

    def on_screen(self, frame_id, point):
        scale, x, y = map(float, self.cell(frame_id).get_attribute("data-view").split())
        sheet = self.page.locator(".sheet").bounding_box()
        return sheet["x"] + x + point[0] * scale, sheet["y"] + y + point[1] * scale

    def hover(self, frame_id, point):
        self.page.mouse.move(*self.on_screen(frame_id, point))

    def has_joint_at(self, frame_id, point):
        self.hover(frame_id, point)
        self.tab.painted()
        return self.page.locator(".sheet").evaluate("sheet => sheet.style.cursor") == "pointer"

    def drag(self, frame_id, start, end, *, release=True):
        start, end = self.on_screen(frame_id, start), self.on_screen(frame_id, end)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        if release:
            self.page.mouse.up()
            self.settled()
