"""Someone at the calibration page, with a real pointer and real keys."""

import signal
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.command import start


@contextmanager
def calibrating(page, *arguments, cwd):
    with start("calibrate", *arguments, "--no-browser", cwd=cwd) as process:
        try:
            line = process.stdout.readline()
            assert line.startswith("Open http://127.0.0.1:"), process.stderr.read()
            page.goto(line.split()[1])
            yield User(page)
        finally:
            process.send_signal(signal.SIGTERM)


class User:
    def __init__(self, page):
        self.page = page

    def press(self, name, within="body"):
        self.page.locator(within).get_by_role("button", name=name, exact=True).last.click()

    def look_at(self, number):
        thumbnail = self.page.locator("#strip button").nth(number)
        thumbnail.click()
        self.page.locator("#shot").evaluate("image => image.decode()")

    def drag(self, name, box, within="body"):
        self.press(name, within)
        expect(self.page.locator("#stage")).to_have_class("armed")
        self.page.mouse.move(*self._place(*box[:2]))
        self.page.mouse.down()
        self.page.mouse.move(*self._place(*box[2:]), steps=3)
        self.page.mouse.up()

    def click_at(self, x, y):
        self.page.mouse.click(*self._place(x, y))

    def answer(self, text):
        self.page.locator("#answer").fill(text)
        self.page.keyboard.press("Enter")

    def key(self, name, within, key):
        self.press(name, within)
        self.page.keyboard.press(key)

    def type(self, label, text):
        self.page.get_by_label(label).last.fill(text)
        self.page.keyboard.press("Tab")

    def sees(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    def save(self):
        self.press("Save")
        self.sees("#status", "Saved.")

    def _place(self, x, y):
        shot = self.page.locator("#shot").bounding_box()
        return shot["x"] + x * shot["width"], shot["y"] + y * shot["height"]
