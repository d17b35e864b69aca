import pytest
from unity_maker import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "My Gäme")
