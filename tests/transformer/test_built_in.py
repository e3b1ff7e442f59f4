"""The compact form, and the built-in models' names. A tiny model and a Hub on loopback stand in for them."""

import hashlib
import json
import os
import re
import shutil
from dataclasses import replace
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from huggingface_hub import constants
from minicrf.cli import main
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import save

import minicrf
from minicrf import MinicrfError
from minicrf.app.tagging.components import Kinds, Links, LookAhead, kinds, links
from minicrf.storage import built_in, bundle, compact
from minicrf.storage.models import load_model, save_model
from minicrf.training.state import start
from minicrf.util.hub import REVISIONS

from .. import berts

TALK = [("A", "Do you like tea?"), ("B", "Yeah.")]


class Handler(BaseHTTPRequestHandler):
    """Serves the files of `server.folder` as the Hub does. A `server.fault` spoils the weights."""

    def do_HEAD(self):
        self.server.requests.append(self.path)
        path = self.server.folder / self.path.rpartition("/")[2]
        fault = self.server.fault if path.name == "model.safetensors" else None
        if fault == "refused" or not path.is_file():
            self.send_error(404)
            return b""
        content = path.read_bytes()
        self.send_response(200)
        self.send_header("X-Repo-Commit", "1" * 40)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return {"cut": content[:100], "wrong": save(berts.tensors(seed=1), {"format": "pt"})}.get(
            fault, content
        )

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(loopback, tiny_bert, tmp_path, monkeypatch):
    loopback.folder, loopback.fault, loopback.requests = tiny_bert, None, []
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, loopback.url)
    for name, value in {
        "ENDPOINT": loopback.url,
        "HUGGINGFACE_CO_URL_TEMPLATE": template,
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_TELEMETRY": True,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
    }.items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setattr("time.sleep", lambda _: None)  # between the library's tries
    return loopback


@pytest.fixture(autouse=True)
def shipped(hub, tiny_model, tmp_path, monkeypatch):
    """The tiny model in the place of the built-in Transformers, with a record to suit each."""
    (folder := tmp_path / "package").mkdir()
    monkeypatch.setattr(built_in, "FOLDER", folder)
    monkeypatch.setattr(compact, "LARGE", 60)
    monkeypatch.setenv(built_in.FOLDER_VARIABLE, "")
    monkeypatch.chdir(tmp_path)
    model = replace(tiny_model, config=replace(tiny_model.config, pretrained="someone/tiny"))
    for name, data in ("transformer", "swda + ami + written"), ("open", "ami + persuasion"):
        save_model(
            replace(model, training={"data": data}, corpora=tuple(data.split(" + "))), tmp_path / "whole.npz"
        )
        assert CliRunner().invoke(bundle.main, ["whole.npz", str(folder / f"{name}.npz")]).exit_code == 0
        W = model.parameters["emission.W"]
        LookAhead(0 * W, 0 * W[0]).save(folder / f"{name}-look-ahead.npz")
        weights = {key: np.zeros(each.shape, np.float32) for key, each in kinds.parameters_for(model).items()}
        Kinds(weights, np.full(9, 0.5, np.float32)).save(folder / f"{name}-kinds.npz")
        weights = {key: np.zeros(each.shape, np.float32) for key, each in links.parameters_for(model).items()}
        Links(weights, np.zeros(len(model.vocabulary), int)).save(folder / f"{name}-links.npz")


def test_large_matrices_take_a_byte_a_number_and_the_words_none(tiny_model, tiny_bert):
    with np.load(built_in.path_of("open")) as stored:
        assert stored["bert.0.qkv.W"].dtype == stored["utterances.forward.U"].dtype == np.int8
        assert not {"embeddings", "subwords"} & set(stored)
    model = load_model(built_in.path_of("open"), tiny_bert)
    assert_array_equal(model.embeddings, tiny_model.embeddings)
    for name, value in tiny_model.parameters.items():
        assert np.all(np.abs(model.parameters[name] - value) <= np.abs(value).max(axis=0) / 253), name


def test_words_that_the_hub_lacks_stay_in_the_file(tiny_model, hub):
    save_model(tiny_model, Path("small.npz"), compact=True)
    assert_allclose(load_model(Path("small.npz")).embeddings, tiny_model.embeddings, atol=0.01)
    assert not hub.requests


def test_words_are_downloaded_once(hub):
    first = minicrf.load("transformer").tag(TALK)
    assert "/someone/tiny/resolve/main/model.safetensors" in hub.requests
    hub.requests.clear()
    assert minicrf.load("open").tag(TALK) == first and not hub.requests


def test_an_encoder_to_train_is_downloaded_once(hub, toy_data):
    berts.untrained("someone/tiny", toy_data)
    hub.requests.clear()
    assert berts.untrained("someone/tiny", toy_data).model.config.layers == berts.LAYERS and not hub.requests


@pytest.mark.parametrize(
    ("fault", "cause"), [("refused", "HTTP 404"), ("cut", "connection broke off"), ("wrong", "SHA-256")]
)
def test_a_failed_download_says_what_to_do_and_the_next_works(hub, fault, cause):
    hub.fault = fault
    message = f"model.safetensors of someone/tiny: .*{cause}.*\nPut .* a folder"
    with pytest.raises(MinicrfError, match=message) as error:
        minicrf.load("transformer")
    hub.fault = None
    if fault == "wrong":  # it came whole, so it is cached until the user does as the message says
        damaged = Path(re.search(r"delete (.*)\.\n", str(error.value))[1])
        assert damaged == Path(constants.HF_HUB_CACHE, "models--someone--tiny")
        shutil.rmtree(damaged)
    assert minicrf.load("transformer").tag(TALK)[0].act == "qy"


def test_offline_the_message_does_not_say_to_try_again(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(MinicrfError, match=r"HF_HUB_OFFLINE forbids a download.\nPut .* a folder") as error:
        minicrf.load("open")
    assert "again" not in str(error.value) and not hub.requests


def test_a_pinned_revision_is_the_one_downloaded_and_is_then_found_in_the_cache(hub, monkeypatch):
    monkeypatch.setitem(REVISIONS, "someone/tiny", "1" * 40)
    minicrf.load("open")
    assert {path.split("/")[4] for path in hub.requests if "/resolve/" in path} == {"1" * 40}
    hub.requests.clear()
    assert minicrf.load("open") and not hub.requests


def test_a_tokeniser_that_was_saved_again_is_accepted(tiny_bert, tiny_model, tmp_path, monkeypatch):
    published = hashlib.sha256(tiny_model.vocabulary.definition).hexdigest()
    monkeypatch.setitem(compact._BEHAVIOURS, published, compact._behaviour(tiny_model.vocabulary))
    copy = shutil.copytree(tiny_bert, tmp_path / "copy") / "tokenizer.json"
    copy.write_text(json.dumps(json.loads(copy.read_bytes()), indent=3))
    expected = minicrf.load("open", pretrained=tiny_bert).tag(TALK)
    assert minicrf.load("open", pretrained=copy.parent).tag(TALK) == expected
    copy.write_text(copy.read_text().replace("tea", "pea"))
    with pytest.raises(MinicrfError, match="SHA-256"):
        minicrf.load("open", pretrained=copy.parent)


def test_a_folder_takes_the_place_of_the_hub(hub, tiny_bert, monkeypatch):
    Path("talk.txt").write_text("A: Do you like tea?\nB: Yeah.\n")
    result = CliRunner().invoke(main, ["tag", "talk.txt", "-m", "open", "--pretrained", str(tiny_bert)])
    assert "\tqy\t" in result.stdout and not os.environ[built_in.FOLDER_VARIABLE]
    expected = minicrf.load("open", pretrained=tiny_bert).tag(TALK)
    monkeypatch.setenv(built_in.FOLDER_VARIABLE, str(tiny_bert))
    assert minicrf.load("open").tag(TALK) == expected and not hub.requests


def test_a_folder_with_other_words_is_refused(tmp_path):
    other = berts.write(tmp_path / "other", berts.tensors(seed=1))
    with pytest.raises(MinicrfError, match=r"model\.safetensors of .*other: its SHA-256"):
        minicrf.load("open", pretrained=other)
    (other / "tokenizer.json").write_text((other / "tokenizer.json").read_text().replace("tea", "pea"))
    with pytest.raises(MinicrfError, match=r"tokenizer\.json of .*other: its SHA-256"):
        minicrf.load("open", pretrained=other)
    with pytest.raises(MinicrfError, match="There is no folder gone"):
        minicrf.load("open", pretrained="gone")


def test_a_name_means_the_built_in_model_and_a_path_a_file():
    shutil.copy(built_in.path_of("transformer"), "open")
    for given, name, data in ("open", "the open model", "ami"), ("./open", "./open", "swda"):
        assert minicrf.load(given).name == name and minicrf.load(given).training["data"].startswith(data)
        assert ("non-commercial" in CliRunner().invoke(main, ["info", given]).stdout) == (data == "swda")
    assert minicrf.load(Path("open")).name == "./open"


def test_info_downloads_nothing(hub):
    about = minicrf.describe("open")
    assert "someone/tiny" in about["Network"] and "AMI" in about["Licence"] and not hub.requests


@pytest.mark.parametrize("base", ["transformer", "open"])
def test_a_model_inherits_its_base_s_licence_and_holds_its_words(hub, tiny_bert, toy_data, base):
    minicrf.train(toy_data.train[:1], "mine.npz", start_from=base, pretrained=tiny_bert, max_epochs=1)
    minicrf.train(toy_data.train[:1], "next.npz", start_from="mine.npz", max_epochs=1)
    licence = minicrf.describe("next.npz")["Licence"]
    assert licence == minicrf.describe(base)["Licence"] and ("non-commercial" in licence) == (base != "open")
    assert not hub.requests


def test_a_student_has_its_teacher_s_licence(toy_model, toy_data, toy_state):
    data = replace(toy_data, name="ami", teacher=replace(toy_model, corpora=("swda",)))
    save_model(start(data, toy_model.config, toy_state().settings).model, Path("student.npz"))
    assert "non-commercial" in minicrf.describe("student.npz")["Licence"]
