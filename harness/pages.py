"""Streamlit's pages, driven as a user drives them."""

from contextlib import suppress

from playwright.sync_api import expect

from harness.serving import eventually

SLOW = 120_000


def go_to(page, title):
    page.get_by_test_id("stTopNavLink").get_by_text(title, exact=True).click()


def press(page, button):
    page.get_by_role("button", name=button, exact=True).click(timeout=SLOW)


def type_choice(page, label, text):
    """A rerun that ends meanwhile closes the list or puts the old text back, so it is typed again if need be."""
    box = page.get_by_role("combobox", name=label)

    def offered():
        box.click()  # Unlike `fill`, this waits until the page has stopped moving.
        box.fill(str(text))
        with suppress(AssertionError):
            expect(page.get_by_role("option").first).to_contain_text(str(text), timeout=2000)
            return True
        box.blur()
        return False

    eventually(offered, 60)
    page.keyboard.press("Enter")
    expect(page.get_by_role("listbox")).to_have_count(0)


def type_number(page, label, number):
    page.get_by_role("spinbutton", name=label).fill(str(number))
    page.keyboard.press("Enter")


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible(timeout=SLOW)
