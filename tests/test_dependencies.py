import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
LINES = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
TESTED = {canonicalize_name(name): version for name, _, version in (line.partition("==") for line in LINES)}


@pytest.mark.parametrize("line", [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["ray"]])
def test_a_dependency_is_bounded_around_its_tested_version(line):
    requirement = Requirement(line)
    assert {one.operator for one in requirement.specifier} == {">=", "<"}
    assert TESTED[canonicalize_name(requirement.name)] in requirement.specifier
