"""Importing the libraries that a plain install lacks."""

from importlib import import_module
from types import ModuleType

from minicrf.util.errors import MinicrfError


def imported(module: str, extra: str, needed_by: str) -> ModuleType:
    """The module, or an error that says which extra has it. `needed_by` starts that sentence."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MinicrfError(
            f"{needed_by} needs the {extra} extra, which is not installed. "
            f'In the minicrf checkout, run: pip install ".[{extra}]"'
        ) from error
    except ImportError as error:  # as when Windows cannot find a DLL that it uses
        raise MinicrfError(
            f"{needed_by} needs {module}, which is installed but does not load: {error!s:.200}\n"
            f"Try: pip install --force-reinstall {module.partition('.')[0]}"
        ) from error


def transformer_extra(module: str) -> ModuleType:
    """One of huggingface_hub, safetensors and tokenizers, or an error that says how to get them."""
    return imported(module, "transformer", "A Transformer")
