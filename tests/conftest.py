import gc
import os
import sys
import threading
from functools import partial
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from minicrf.backends.cuda import find
from minicrf.util.errors import MinicrfError

from .backends.cuda import sanitiser

# Containers often turn the bytecode cache off. Every worker, command and notebook that the tests start would
# then compile Numba, SciPy and pandas from source again, which takes longer than most tests.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# Searching all of those libraries' objects for garbage, again and again, would take a tenth of the time.
gc.set_threshold(200_000)

try:
    GPU = find.describe()
except MinicrfError:  # no GPU. Numba reads this when it is first imported.
    os.environ["NUMBA_ENABLE_CUDASIM"], GPU = "1", find.SIMULATOR
CUDA = pytest.param("cuda", marks=pytest.mark.cuda, id="cuda_simulator" if find.simulated() else "cuda")

settings.register_profile(
    "minicrf", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("minicrf")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        for item in items:
            if item.get_closest_marker("slow") or "start" in item.fixturenames:  # that starts a process
                item.add_marker(pytest.mark.skip(reason="slow: pass --slow to run it"))
            elif (
                (mark := item.get_closest_marker("cuda"))
                and find.simulated()
                and not mark.kwargs.get("quick")
            ):
                item.add_marker(pytest.mark.skip(reason="slow on the CUDA simulator: pass --slow to run it"))


def pytest_terminal_summary(terminalreporter):
    reports = [*terminalreporter.getreports("passed"), *terminalreporter.getreports("failed")]
    if count := sum("cuda" in report.keywords for report in reports):
        where = f"{GPU}, not on a GPU" if find.simulated() else GPU
        terminalreporter.write_line(f"{count} CUDA tests ran on {where}.")


@pytest.fixture(autouse=True)
def watch_simulated_kernels(request):
    if find.simulated() and request.node.get_closest_marker("cuda"):
        sanitiser.install(request.getfixturevalue("monkeypatch"))


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or writes the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MINICRF_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def loopback(request, monkeypatch, tmp_path):
    """A server that answers with the test module's `Handler`, and an empty cache to download into.

    A handler that stalls waits for `go_on`, which is set when the test ends.
    """
    monkeypatch.delenv("MINICRF_DATA", raising=False)
    monkeypatch.setenv("MINICRF_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), request.module.Handler) as server:
        server.url, server.go_on = f"http://127.0.0.1:{server.server_port}", threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.go_on.set()
        server.shutdown()


@pytest.fixture(scope="session")
def swda_zip():
    if not os.environ.get("MINICRF_DATA"):
        pytest.skip("needs the corpus: set MINICRF_DATA to a folder that holds swda.zip")
    return Path(os.environ["MINICRF_DATA"], "swda.zip")


@pytest.fixture(scope="session")
def swda_corpus(swda_zip):
    from minicrf.corpora import swda

    return swda.load(swda_zip)


_corpora = {}


@pytest.fixture
def corpora_read_once(monkeypatch):
    """For tests that run many commands on SwDA or MRDA, which take seconds to read."""
    from minicrf.corpora import mrda, swda

    def once(load, *arguments, **options):
        key = load, repr(arguments), repr(options)
        if key not in _corpora:
            _corpora[key] = load(*arguments, **options)
        return _corpora[key]

    for corpus in swda, mrda:
        monkeypatch.setattr(corpus, "load", partial(once, corpus.load))


@pytest.fixture(params=["reference", "cpu", CUDA])
def backend(request):
    """Each back end in turn: one contract suite holds them all equal."""
    return request.param


@pytest.fixture(params=["cpu", CUDA])
def fast_backend(request):
    """Each back end but the reference, for tests whose oracle is the reference."""
    return request.param


@pytest.fixture
def thread_count():
    """A function that sets the number of threads until the test ends."""
    from minicrf.backends.cpu import threads

    yield threads.set_count
    threads.set_count(None)


@pytest.fixture(scope="session")
def toy_data():
    """Invented talk in which only a change of speaker tells an answer "Yeah." from a backchannel."""
    import random

    from minicrf.conversation import Conversation, Utterance
    from minicrf.training.state import Data

    rng = random.Random(0)

    def conversation(name):
        utterances = []
        for _ in range(rng.randint(3, 6)):
            speaker, thing = rng.choice("AB"), rng.choice(["tea", "the rain", "old red boats"])
            if rng.random() < 0.3:
                utterances.append(Utterance(speaker, f"I like {thing}.", label="sd"))
            else:
                replier = rng.choice("AB")
                utterances.append(Utterance(speaker, f"Do you like {thing}?", label="qy"))
                utterances.append(Utterance(replier, "Yeah.", label="b" if replier == speaker else "ny"))
        return Conversation(name, utterances)

    conversations = [conversation(f"toy{number}") for number in range(40)]
    return Data(
        name="toy", labels=["sd", "b", "qy", "ny"], train=conversations[:30], valid=conversations[30:]
    )


@pytest.fixture(scope="session")
def toy_state(toy_data):
    """A function that gives a small untrained run on the toy data."""
    from minicrf.model.config import Config
    from minicrf.training.state import Settings, start

    def make(variant="a", encoder="lstm", **settings):
        config = Config(variant=variant, encoder=encoder, embedding_size=6, hidden_size=5)
        return start(toy_data, config, Settings(**{"learning_rate": 0.03, **settings}))

    return make


@pytest.fixture(scope="session")
def toy_model(toy_data, toy_state):
    """A small model, trained on the toy data."""
    from minicrf.training.loop import fit

    state = toy_state(max_epochs=15, patience=15)
    list(fit(state, toy_data))
    return state.best_model()
