"""`serve`, `replay` and `demo`."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import typer

from earlyrisk.service.cli.main import app
from earlyrisk.service.client import Client
from earlyrisk.service.http.guard import Keys
from earlyrisk.service.limits import Limits
from tests import servers, tiny

COMMAND = Path(sys.executable).with_name("earlyrisk")


@pytest.fixture
def corpus(tmp_path):
    posts = [(user, post) for each in tiny.corpus(5, 6).rounds() for user, post in each]
    lines = [json.dumps({"user": user, "text": post.text}) for user, post in posts]
    (tmp_path / "corpus.jsonl").write_text("\n".join(lines))
    return tmp_path / "corpus.jsonl"


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_help_and_the_client_import_no_torch():
    script = """
import atexit, sys
import earlyrisk.service.client, earlyrisk.service.remote
from earlyrisk.service.cli.main import main
atexit.register(lambda: print("torch" in sys.modules))
main()
"""
    printed = subprocess.check_output([sys.executable, "-c", script, "--help"], text=True)
    assert "serve" in printed
    assert printed.endswith("False\n")


@pytest.mark.parametrize("group", [[], ["alerts"], ["erisk"], ["posts"]])
def test_no_summary_of_a_command_is_cut_short(run, monkeypatch, group):
    monkeypatch.setenv("COLUMNS", "100")
    assert "..." not in run(*group, "-h").out.partition("Commands:")[2]


def test_it_tells_its_version(run):
    assert re.fullmatch(r"earlyrisk \d\S+\n", run("--version").out)


def test_every_server_flag_has_an_environment_twin():
    for flag in typer.main.get_command(app).commands["serve"].params:
        twin = f"EARLYRISK_{flag.name.upper()}"
        assert flag.envvar == twin or twin in flag.help


def test_a_server_set_up_by_its_environment_answers_the_request_in_hand_on_sigterm(
    model_folder, tmp_path
):
    (tmp_path / "my model").symlink_to(model_folder)
    twins = {
        "EARLYRISK_PORT": "0",
        "EARLYRISK_API_KEY": "private-key",
        "EARLYRISK_DATA_DIR": str(tmp_path / "data"),
        "EARLYRISK_DETECTOR": f"a={tmp_path}/my model:recent,threshold=0.5; b={model_folder}:ig;",
        "EARLYRISK_MAX_POST_CHARS": "99",
    }
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([COMMAND, "serve"], env=os.environ | twins, **pipes) as process:
        try:
            url = next(line for line in process.stdout if "Serving on" in line).split()[-1]
            address = httpx.URL(url).host, httpx.URL(url).port
            assert address[0] == "127.0.0.1"
            with Client(url, api_key="private-key") as client:
                info = client.info()
                client.post("private-name", "private-text")
                client.user("private-name")
            assert [each.name for each in info.detectors] == ["a", "b"]
            assert info.limits == Limits(max_post_chars=99)

            body = b'{"user": "private-name", "text": "rain"}'
            with socket.create_connection(address) as connection, connection.makefile() as reply:
                connection.sendall(
                    b"POST /v1/posts HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer private-key\r\n"
                    b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(body)
                )
                assert "100 Continue" in reply.readline()
                process.terminate()
                servers.until(lambda: refuses(address))
                connection.sendall(body)
                assert '"seq":2' in reply.read()
            assert process.wait(servers.DEADLINE) == 0
            assert "private" not in process.stdout.read()
        finally:
            process.kill()
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["earlyrisk.sqlite3"]


def refuses(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) != 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--host", "0.0.0.0"], "set --api-key"),
        (["--host", "::"], "set --api-key"),
        (["--host", ""], "set --api-key"),
        (["--api-key", ""], "printable ASCII"),
        (["--data-dir", "data", "--redis-url", "redis://127.0.0.1:1"], "not both"),
    ],
)
def test_unsafe_or_unclear_settings_are_refused_before_listening(run, monkeypatch, flags, message):
    monkeypatch.setattr("earlyrisk.service.http.server.bind", lambda *_: pytest.fail("It listens."))
    assert message in run("serve", *flags, status=1).err


def test_a_port_in_use_is_reported(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        printed = run("serve", "--port", taken.getsockname()[1], status=1)
    assert "Choose another --host or --port" in printed.err


def test_replay_to_a_server_writes_what_replay_here_does(run, serve, named, corpus, model_folder):
    url = serve([named("tiny"), named("other")], limits=Limits(max_request_posts=7)).url
    run("replay", corpus, "--detector", f"tiny={model_folder}:recent,threshold=0.5", "--out", "a")
    for _ in range(2):  # Each time in a fresh cohort.
        run("replay", corpus, "--detector", "tiny", "--out", "b", "--url", url)
        assert lines_of("b") == [pytest.approx(line, abs=1e-4) for line in lines_of("a")]
    assert len(lines_of("a")) == 30


def test_replay_into_a_named_cohort_can_be_run_again(run, serve, corpus):
    served = serve()
    for out in "ab":
        flags = ["--out", out, "--url", served.url, "--cohort", "default"]
        run("replay", corpus, "--detector", "tiny", *flags)
    assert lines_of("a") == lines_of("b")
    assert served.client.user("u0").posts == 6


@pytest.mark.parametrize("wanted", ["absent", "tiny:ig", "tiny,threshold=0.9"])
def test_replay_refuses_a_detector_that_the_server_does_not_run(run, serve, corpus, wanted):
    served = serve()
    printed = run(
        "replay", corpus, "--detector", wanted, "--out", "a", "--url", served.url, status=1
    )
    assert "It runs tiny" in printed.err
    assert (served.metric("posts_total"), Path("a").exists()) == (0, False)


def test_a_key_that_cannot_finish_the_work_sends_nothing(run, serve, corpus):
    served = serve(api_key=Keys(ingest="key"))
    server = "--url", served.url, "--api-key", "key\r"  # As read from a Windows file.
    printed = run("replay", corpus, "--detector", "tiny", "--out", "a", *server, status=1)
    assert ("`read`" in printed.err, "keeps" in printed.err) == (True, False)
    assert "`admin`" in run("demo", *server, status=1).err
    assert served.metric("posts_total") == 0


def test_a_wrong_or_missing_address_is_explained(run, serve, corpus):
    assert "without /v1" in run("ingest", corpus, "--url", f"{serve().url}/v1", status=1).err
    flags = "--detector", "tiny", "--out", "a", "--cohort", "forum"
    assert "give --url too" in run("replay", corpus, *flags, status=1).err


def test_replay_never_writes_over_its_corpus(run, corpus):
    assert (
        "part of the corpus"
        in run("replay", corpus, "--detector", "x", "--out", corpus, status=1).err
    )


def test_the_demo_prints_each_ranking_and_the_post_behind_each_alert(run, model_folder, caplog):
    always, never = f"always={model_folder},threshold=0", f"never={model_folder},threshold=1"
    printed = run("demo", "--detector", always, "--detector", never).out
    opening, alerted, quiet = printed.split("\n\n")
    assert "model-written" in opening
    assert "Request" not in caplog.messages
    assert re.findall(r"^ +(\d) .*sample-.* none$", quiet, re.MULTILINE) == list("12345678")
    assert alerted.count("at post 1 of ") == 8
    assert '"Finally got the bookshelves up' in alerted


def test_the_demo_leaves_nothing_on_a_server_that_it_is_pointed_at(run, serve, tmp_path):
    served = serve(api_key="key")
    served.client.post("ann", tiny.CALM)
    printed = run("demo", "--url", served.url, "--api-key", "key").out
    assert (printed.count("sample-"), "ann " in printed) == (8, False)
    assert not any(b"sample-" in path.read_bytes() for path in (tmp_path / "data").iterdir())
    assert served.client.user("ann").posts == 1
