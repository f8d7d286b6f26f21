"""How much each annotator has done, summed from the revisions."""

from dataclasses import dataclass

from thermdata.store.database import Database

_ACCEPTED = "action = 'accept' AND outcome != 'conflict'"


@dataclass(frozen=True)
class Work:
    """One annotator's totals. A frame that they accepted more than once counts once, as they last left it."""

    author: str
    frames: int = 0
    blind_frames: int = 0
    seconds: float = 0
    """Spent on the frames that they accepted."""
    reviewed: int = 0
    assisted_frames: int = 0
    """Accepted frames that began from a proposal."""
    assisted_people: int = 0
    drags: int = 0
    untouched_frames: int = 0


class Pace:
    def __init__(self, database: Database) -> None:
        self._database = database

    def by_author(self) -> list[Work]:
        query = f"""
            WITH visits AS (
                SELECT author, total(seconds) AS seconds, max(iif({_ACCEPTED}, id, NULL)) AS accepted_id,
                       max(action IN ('approve', 'send_back') AND outcome = 'applied') AS reviewed,
                       max(mode = 'blind') AS began_blind
                FROM revisions WHERE mode != 'import' GROUP BY frame_id, author
            )
            SELECT v.author, count(r.id), count(iif(r.mode = 'blind' OR began_blind AND r.aids = '[]', 1, NULL)),
                   total(iif(r.id, v.seconds, 0)), sum(reviewed), count(r.drags), sum(iif(r.drags IS NULL, 0, r.poses)),
                   coalesce(sum(r.drags), 0), coalesce(sum(r.untouched), 0)
            FROM visits v LEFT JOIN revisions r ON r.id = v.accepted_id GROUP BY v.author ORDER BY 2 DESC, 1
        """
        return [Work(*row) for row in self._database.execute(query)]

    def by_day(self) -> list[tuple[str, str, int]]:
        """The day, the annotator, and how many frames they accepted on it."""
        query = f"""
            SELECT date(created, 'unixepoch', 'localtime'), author, count(DISTINCT frame_id) FROM revisions
            WHERE {_ACCEPTED} AND mode != 'import' GROUP BY 1, 2 ORDER BY 1, 2
        """
        return [(day, author, frames) for day, author, frames in self._database.execute(query)]
