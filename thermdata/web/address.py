"""Moving between pages, so that Back, Forward and a reload find each page as it was left.

A page keeps a choice in its address with Streamlit's own `key="name", bind="query-params"`. Streamlit's ways of
changing pages don't go with that: they rewrite the address that is being left, and drop a parameter that both pages
use. So the browser changes the address instead. One with parameters is loaded afresh, and a bare one is shown at once.
"""

from urllib.parse import urlencode
from uuid import uuid4

import streamlit as st

_SCRIPT = """
const visit = ({ address, how = "pushState" }) => {
  const url = new URL(address, location.href);
  if (url.search) return location.assign(url);
  if (url.href !== location.href) history[how]({}, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
};
const onClick = (event) => {
  const link = event.target.closest?.("[data-testid*=NavLink][href], a.page");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  event.stopPropagation();
  const address = link.matches(".page") ? link.href : link.pathname;
  if (address !== location.pathname) visit({ address });
};
const onBack = (event) => {
  if (!event.isTrusted || !location.search) return;
  event.stopImmediatePropagation();
  location.reload();
};
// Streamlit adds an entry to the history when it drops the parameter of a widget that is gone. Back would stall on it.
history.pushState = (state, title, address) => {
  const url = new URL(address, location.href);
  const drops = url.pathname === location.pathname && url.searchParams.size < new URL(location.href).searchParams.size;
  History.prototype[drops ? "replaceState" : "pushState"].call(history, state, title, address);
};
export default ({ data }) => {
  if (data) return visit(data);
  const listening = new AbortController();
  addEventListener("click", onClick, { capture: true, signal: listening.signal });
  addEventListener("popstate", onBack, { capture: true, signal: listening.signal });
  return () => listening.abort();
};
"""


def follow_links() -> None:
    """Take over the navigation's links, links of the class `page`, and the browser's Back and Forward."""
    _mount("unseen-links", None)


def address(page: str, **query: str) -> str:
    path = "/" if page == "home" else f"/{page}"
    return f"{path}?{urlencode(query)}" if query else path


def go(page: str, **query: str) -> None:
    """Send the browser to a page. The rest of this one still runs."""
    _mount(f"unseen-{uuid4().hex}", {"address": address(page, **query)})


def redirect(page: str) -> None:
    """As `go`, but Back passes over this page."""
    _mount("unseen-redirect", {"address": address(page), "how": "replaceState"})


def _mount(key: str, visit: dict[str, str] | None) -> None:
    st.components.v2.component("thermdata.address", js=_SCRIPT)(key=key, data=visit)
