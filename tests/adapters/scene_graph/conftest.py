import pytest


@pytest.fixture(scope="session")
def app():
    import frameworks_3d  # Only in the processes that test_3d.py starts.

    return frameworks_3d.start()


@pytest.fixture
def game(app):
    from frameworks_3d import Game

    game = Game(app)
    yield game
    game.close()


@pytest.fixture(params=["world", "scene"])
def either(request, game):
    """A game over a world, and one over a scene."""
    if request.param == "scene":
        game.use_scene()
    return game
