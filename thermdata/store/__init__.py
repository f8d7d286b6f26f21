"""The project folder: the only source of truth, and the only place for SQL."""

from thermdata.store.frames import LABELLED, Frame, Repeat, State
from thermdata.store.jobs import Job, JobState
from thermdata.store.labels import Action, Edit, Effort, Mode, Outcome, Revision
from thermdata.store.members import Member
from thermdata.store.models import Model
from thermdata.store.project import Project
from thermdata.store.proposals import Method, Proposal
from thermdata.store.provenance import Aid, Origin, Provenance
from thermdata.store.queues import Purpose, Queue
from thermdata.store.recordings import Recording
from thermdata.store.runs import Run
