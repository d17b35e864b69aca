"""Who can reach the server, and what a page can do to the program."""

import asyncio
import contextlib
import http.client
import socket
import subprocess
import sys
from unittest import mock
from urllib.parse import urlsplit

import msgspec
import pytest
import viser
from dimensions import run
from watching import ask, until
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import tumble
from tumble.cli import main
from tumble.debugger.server import Server

CAMERA = {
    "type": "ViewerCameraMessage",
    "wxyz": (1, 0, 0, 0),
    "position": (0, 0, 9.0),
    "fov": 1.0,
    "near": 0.1,
    "far": 100.0,
    "image_height": 480,
    "image_width": 640,
    "look_at": (0, 0, 0),
    "up_direction": (0, 1, 0),
}


@pytest.fixture(scope="module")
def server():
    started = Server(port=0)
    yield started
    started.stop()


def socket_to(url, **options):
    address, protocols = url.replace("http", "ws"), [f"viser-v{viser.__version__}"]
    options = {"proxy": None, "max_size": None, "close_timeout": 0.1, **options}
    return connect(address, subprotocols=protocols, **options)


def get(server, path="/", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.get_port())
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        response.read()
    connection.close()
    return response


def test_it_listens_on_loopback_only():
    with mock.patch("socket.create_server", wraps=socket.create_server) as listen:
        with tumble.Debugger(tumble.World(), port=0) as debugger:
            assert debugger.url == f"http://127.0.0.1:{debugger._server.get_port()}"
        assert [call.args[0][0] for call in listen.call_args_list] == ["127.0.0.1"]


def test_the_listener_that_viser_opens_is_closed_again():
    listeners, create = [], asyncio.BaseEventLoop.create_server

    async def noted(*args, **options):
        listeners.append(await create(*args, **options))
        return listeners[-1]

    with (
        mock.patch.object(asyncio.BaseEventLoop, "create_server", noted),
        tumble.Debugger(tumble.World(), port=0) as debugger,
    ):
        ports = [[s.getsockname()[1] for s in each.sockets] for each in listeners]
        assert ports == [[], [debugger._server.get_port()]]
    assert not any(each.is_serving() for each in listeners)


def test_off_loopback_the_page_and_its_websocket_need_the_secret():
    with contextlib.ExitStack() as stack:
        servers = [Server("0.0.0.0", port=0) for _ in range(2)]
        for each in servers:
            stack.callback(each.stop)
        server, (secret, other) = servers[0], (urlsplit(each.url).path for each in servers)
        assert len(secret) > 20 and secret != other
        bare = server.url.removesuffix(secret)
        for path in "/", "/index.html", other, secret[:-1], f"{secret}x", f"/?{secret}":
            assert get(server, path).status == 403
            with pytest.raises(InvalidStatus, match="403"), socket_to(bare + path):
                pass
        for path in secret, f"{secret}/", f"{secret}?a=b":
            page = get(server, path)
            assert (page.status, page.headers["Referrer-Policy"]) == (200, "no-referrer")
        with socket_to(server.url) as own:
            assert own.recv(30)


@pytest.mark.parametrize("origin", ["http://example.invalid", "http://127.0.0.1:1", "null"])
def test_another_origin_is_refused(server, origin):
    with pytest.raises(InvalidStatus, match="403"), socket_to(server.url, origin=origin):
        pass
    with socket_to(server.url, origin=server.url) as own:
        assert own.recv(30)


def test_another_name_for_this_machine_is_refused(server):
    name = f"example.invalid:{server.get_port()}"
    assert get(server, Host=name, Origin=f"http://{name}").status == 403
    page = get(server, Host=f"localhost:{server.get_port()}")
    assert page.status == 200
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self' data: blob:")


def test_no_tunnel_is_opened(server):
    with mock.patch("viser._viser.ViserTunnel") as tunnel, socket_to(server.url) as page:
        page.send(msgspec.msgpack.encode({"type": "ShareUrlRequest"}))
        page.send(msgspec.msgpack.encode(CAMERA))
        until(server.get_clients)
        assert server.request_share_url() is None
    tunnel.assert_not_called()


def test_a_port_in_use_is_named(server):
    world = tumble.World()
    with pytest.raises(
        tumble.TumbleError, match=f"cannot listen on 127.0.0.1, port {server.get_port()}"
    ):
        tumble.Debugger(world, port=server.get_port())
    assert not world._observers.members


@pytest.mark.parametrize(
    "bad", [{"port": 70000}, {"host": ""}, {"host": 1}, {"history_mb": -1}, {"paused": "yes"}]
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises((TypeError, ValueError), match=next(iter(bad))):
        tumble.Debugger(tumble.World(), **bad)


def heap(dim):
    world = dim.world()
    dim.floor(world)
    for i in range(40):
        dim.add(world, dim.convex(dim.convex_kinds[i % 4]), i % 5 * 0.7, 1 + i, vy=-i)
    return world


def test_a_page_that_sees_everything_and_reads_nothing_changes_nothing(dim):
    def play(world, look=lambda: None):
        for _ in range(25):
            run(world, 4)
            world.rigidbodies[0].position += dim.vec(0.3, 0.3)
            world.raycast(dim.vec(0, 50), dim.vec(0, -1))
            look()
        return world.state_hash()

    world = heap(dim)
    with tumble.Debugger(world, port=0) as debugger, socket_to(debugger.url, max_queue=1) as page:
        page.send(msgspec.msgpack.encode(CAMERA))
        session, shown = debugger._session, debugger._page
        until(lambda: session.viewers)
        for tick in shown._view_options._checkboxes.values():
            tick.value = True
        shown._view_options._scheme.value, session.wants_islands = "island", True
        ask(session, lambda: shown._plots._measure(True))
        for collider in world.colliders[1:3]:
            shown._inspector.select(collider)

        def look():
            with session._lock:
                session.look_back(3)
                shown.show()
                session.look_back(0)
                tumble.doctor(world)
                shown.show()
                session.resume()

        assert play(world, look) == play(heap(dim))
        with pytest.raises(tumble.TumbleError, match="already has a debugger"):
            tumble.Debugger(world, port=0)
    assert not world._observers.members and "raycast" not in vars(world)
    with pytest.raises(tumble.TumbleError, match="closed"):
        debugger.run()


def test_without_viser_the_error_names_the_extra():
    code = "import sys; sys.modules['viser'] = None; import tumble; tumble.Debugger(tumble.World())"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[debugger]"' in result.stderr.splitlines()[-1]


def test_the_view_command_plays_a_recording_even_if_cut_off(tmp_path, capsys):
    file, world = tmp_path / "run.tumble-rec", tumble.World()
    world.add_rigidbody(tumble.Sphere(1))
    with tumble.record(world, file):
        run(world, 5)
    whole = file.read_bytes()

    def view(data):
        file.write_bytes(data)
        with pytest.raises(SystemExit) as end:
            main(["view", str(file), "--no-browser", "--port", "0", "--seconds", "0.1"])
        return end.value.code, capsys.readouterr().err

    status, said = view(whole)
    assert status == 0 and said.startswith("The recording plays at http://127.0.0.1:")
    status, said = view(whole[:-20])
    assert status == 0 and "was never finished" in said and "plays at" in said
    status, said = view(whole[:40])
    assert status == 2 and "run.tumble-rec" in said and "plays at" not in said


def test_the_view_command_opens_a_demo_or_a_file(tmp_path, capsys):
    scene = tumble.Scene()
    scene.create("Ball").add_rigidbody()
    tumble.save(scene, tmp_path / "ball.tumble.json")
    for name in ("pyramid", "pyramid-2d", str(tmp_path / "ball.tumble.json")):
        with pytest.raises(SystemExit) as end:
            main(["view", name, "--no-browser", "--port", "0", "--seconds", "0.1"])
        assert end.value.code == 0
        assert capsys.readouterr().err.startswith("Tumble's debugger is at http://127.0.0.1:")
    with pytest.raises(SystemExit) as end:
        main(["view", "piramid"])
    assert end.value.code == 2 and "did you mean 'pyramid'" in capsys.readouterr().err
