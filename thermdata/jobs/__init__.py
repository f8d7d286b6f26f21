"""The one way to start, hear from, cancel and outlive a child process."""

from thermdata.jobs.processes import find_process, is_alive, output_of, spawn, stop
from thermdata.jobs.worker import Ending, Worker, WorkerLostError
