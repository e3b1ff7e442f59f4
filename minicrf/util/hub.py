"""A pretrained model's files, from a folder or from the Hugging Face Hub."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from minicrf.util.errors import MinicrfError
from minicrf.util.extras import transformer_extra

Content = TypeVar("Content")
Source = Path | str  # a folder, or a repository such as "google-bert/bert-base-uncased"

# The commit to read of each repository that minicrf names, so that an edit there changes nothing here.
REVISIONS = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/all-MiniLM-L12-v2": "a50ef00143b4d5391434df20ae11632588ac25be",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
}


def read(source: Source, name: str, parse: Callable[[Path], Content], remedy: str) -> Content:
    """`parse(path)` for the file `name` of `source`. `parse` raises a ValueError if the file is wrong.

    Any error for the user ends with the `remedy`.
    """
    if isinstance(source, Path):
        path, hint = source / name, ""
        if not path.is_file():
            raise MinicrfError(f"There is no {name} in {source}. {remedy}")
    else:
        path = _download(source, name, remedy)
        hint = f" If the download is damaged, delete {path.parents[2]}."  # the repository's own cache
    try:
        return parse(path)
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise MinicrfError(f"Cannot use {name} of {source}: {cause:.200}.{hint}\n{remedy}") from error


def _download(repository: str, name: str, remedy: str) -> Path:
    """The file's path in the Hub's cache. A file that is there already needs no network."""
    hub, errors = transformer_extra("huggingface_hub"), transformer_extra("huggingface_hub.errors")
    revision = REVISIONS.get(repository)
    if isinstance(cached := hub.try_to_load_from_cache(repository, name, revision=revision), str):
        return Path(cached)
    logging.getLogger("minicrf").info("Downloading %s of %s; later runs skip this.", name, repository)
    try:
        return Path(hub.hf_hub_download(repository, name, revision=revision))
    except Exception as error:  # its HTTP client's errors have no base in common with its own
        refusals: list[Any] = [e for e in (error, error.__cause__) if isinstance(e, errors.HfHubHTTPError)]
        if refusals:
            cause = f"the Hub lacks it or refused it (HTTP {refusals[0].response.status_code})"
        elif isinstance(error, OSError) and error.strerror:
            cause = f"the cache that HF_HOME names cannot be written ({error.strerror})"
        elif hub.constants.HF_HUB_OFFLINE:
            cause = "it is not in the cache, and HF_HUB_OFFLINE forbids a download"
        else:
            cause = "the Hub cannot be reached from here, or the connection broke off"
        raise MinicrfError(f"Cannot download {name} of {repository}: {cause}.\n{remedy}") from error
