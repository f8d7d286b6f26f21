"""Working on the next items in another thread, while the caller works on this one."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_DEPTH = 6


def ahead(items: Iterator[_Item]) -> Iterator[_Item]:
    """The same items, none of which may be None, and any error in its place among them."""
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, items, None) for _ in range(_DEPTH))
        while (item := coming.popleft().result()) is not None:
            coming.append(thread.submit(next, items, None))
            yield item
