import pytest
from gltf_maker import Maker


@pytest.fixture
def gltf(tmp_path):
    return Maker(tmp_path)
