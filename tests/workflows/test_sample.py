import pytest

from harness.projects import add_recording
from thermdata import ThermdataError
from thermdata.workflows import sample


def test_the_sample_never_goes_into_a_real_project(project):
    add_recording(project, "real", 1)
    with pytest.raises(ThermdataError, match="holds real footage"):
        sample.open_sample(project.folder)
