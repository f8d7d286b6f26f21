import pytest

from thermdata import ThermdataError
from thermdata.store import Member
from thermdata.workflows.labelling.sharing import invite


def holder(project, link):
    return project.members.with_token(link.split("token=")[1])


@pytest.mark.parametrize(
    ("name", "how", "reason"),
    [
        ("Owner", {}, "is an owner"),
        ("owner", {"replace": True}, "is an owner"),
        ("Ada Byron", {"owner": True, "replace": True}, "is an annotator"),
        (" ada  byron", {}, "has a link already"),
    ],
)
def test_a_name_that_has_a_link_is_refused_and_the_link_goes_on(project, name, how, reason):
    links = invite(project, "Owner", owner=True), invite(project, "Ada Byron")
    with pytest.raises(ThermdataError, match=reason):
        invite(project, name, **how)
    assert [holder(project, link) for link in links] == [Member("Owner", True), Member("Ada Byron", False)]


def test_a_link_is_replaced_on_request_under_the_same_name(project):
    links = invite(project, "Ada"), invite(project, "ada", replace=True)
    assert [holder(project, link) for link in links] == [None, Member("Ada", False)]
