"""Moving between pages, so that Back, Forward and a reload find each page as it was left.

A page keeps a choice in its address with Streamlit's own `key="name", bind="query-params"`. Streamlit's ways of
changing pages don't go with that: they rewrite the address that is being left, and drop a parameter that both pages
use. So the browser changes the address instead. One with parameters is loaded afresh, and a bare one is shown at once.
"""

from urllib.parse import urlencode
from uuid import uuid4

import streamlit as st

_SCRIPT = """
const visit = (address) => {
  const url = new URL(address, location.href);
  if (url.search) return location.assign(url);
  if (url.href !== location.href) history.pushState({}, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
};
const onClick = (event) => {
  const link = event.target.closest?.("header a[href], [data-testid*=NavLink][href], .steps a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  event.stopPropagation();
  if (link.pathname !== location.pathname) visit(link.closest(".steps") ? link.href : link.pathname);
};
const onBack = (event) => {
  if (!event.isTrusted || !location.search) return;
  event.stopImmediatePropagation();
  location.reload();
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
    """Take over the navigation's links, and the browser's Back and Forward."""
    st.html("<style>[class*=st-key-address-] { display: none; }</style>")
    _mount("address-links", None)


def go(page: str, **query: str) -> None:
    """Send the browser to a page. The rest of this one still runs."""
    path = "/" if page == "home" else f"/{page}"
    _mount(f"address-{uuid4().hex}", f"{path}?{urlencode(query)}" if query else path)


def _mount(key: str, address: str | None) -> None:
    component = st.components.v2.component("thermdata.address", js=_SCRIPT, isolate_styles=False)
    component(key=key, data=address)
