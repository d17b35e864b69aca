import itertools

import pytest


@pytest.fixture(
    params=itertools.product((30, 60, 240), (1, 4)), ids=lambda p: f"{p[0]}Hz-{p[1]}substeps"
)
def pace(request):
    """A world's keywords, for answers that must not depend on them."""
    hertz, substeps = request.param
    return {"fixed_delta_time": 1 / hertz, "substeps": substeps}
