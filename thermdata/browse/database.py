"""The MongoDB database that holds a project's index."""

from dataclasses import dataclass, field
from typing import Any

import pymongo.database

Document = dict[str, Any]


@dataclass(frozen=True)
class Database:
    uri: str = field(repr=False)
    mongo: pymongo.database.Database[Document]
