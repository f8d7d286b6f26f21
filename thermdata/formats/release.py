"""What a published data set says about itself."""

import re
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Release:
    """The details that every export carries. Each is free text, and empty until it is set."""

    name: str = ""
    version: str = ""
    licence: str = ""
    citation: str = ""
    camera: str = ""

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}".strip()

    @property
    def licence_url(self) -> str:
        """The address in the licence's text, or that of a Creative Commons licence such as CC BY-NC 4.0."""
        if address := re.search(r"https?://[^\s<>()]*[^\s<>().,]", self.licence):
            return address[0]
        words = "-".join(re.split(r"[\s-]+", self.licence.lower()))
        if match := re.fullmatch(r"cc-(by(?:-nc)?(?:-sa|-nd)?)-([1-4]\.0)", words):
            return f"https://creativecommons.org/licenses/{match[1]}/{match[2]}/"
        return "https://creativecommons.org/publicdomain/zero/1.0/" if words in ("cc0", "cc0-1.0") else ""

    def stated(self) -> dict[str, str]:
        return {field: text for field, text in asdict(self).items() if text}

    def __str__(self) -> str:
        return "\n".join(f"{field.capitalize()}: {text or 'not set'}" for field, text in asdict(self).items())
