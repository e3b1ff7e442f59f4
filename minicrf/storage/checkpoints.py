"""The checkpoint file: a training run between two steps. `docs/architecture.md` describes its format."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from minicrf.errors import MinicrfError
from minicrf.model.config import Config
from minicrf.storage import archives
from minicrf.storage.models import parameters_in, put_together, take_apart
from minicrf.training.adam import Adam
from minicrf.training.state import Data, Epoch, Progress, Settings, State

CHECKPOINT_FORMAT = 3


def save_checkpoint(state: State, path: Path) -> None:
    """Write the whole state to one file."""
    header, arrays = take_apart(state.model)
    header |= {
        "settings": asdict(state.settings),
        "history": [asdict(epoch) for epoch in state.history],
        "steps": state.adam.steps,
        "progress": asdict(state.progress),
    }
    sets = {"m/": state.adam.m, "v/": state.adam.v, "best/": state.best, "average/": state.average}
    for prefix, parameters in sets.items():
        arrays |= {prefix + name: value for name, value in parameters.items()}
    archives.write(path, "checkpoint", CHECKPOINT_FORMAT, header, arrays)


def load_checkpoint(path: Path) -> State:
    """The state as it was saved."""
    with archives.read(path, "checkpoint", CHECKPOINT_FORMAT) as (header, arrays):
        model, settings = put_together(header, arrays), Settings(**header["settings"])
        under = partial(parameters_in, arrays, model.config, len(model.labels))
        return State(
            model=model,
            settings=settings,
            adam=Adam(under("m/", 1e15), under("v/", 1e30), int(header["steps"])),
            best=under("best/"),
            average=under("average/") if settings.averaging else {},
            history=[Epoch(**epoch) for epoch in header["history"]],
            progress=Progress(**header.get("progress", {})),
        )


def resume(path: Path, data: Data, config: Config, settings: Settings) -> State:
    """The saved state, if it is of this very run. Only the number of epochs may differ."""
    state = load_checkpoint(path)
    settings = replace(settings, by_macro_f1=state.settings.by_macro_f1)  # a run keeps its way of choosing
    saved = asdict(state.model.config) | asdict(state.settings)
    asked = asdict(config) | asdict(settings)
    for name in saved:
        if name != "max_epochs" and saved[name] != asked[name]:
            raise MinicrfError(
                f"{path} is from a run with {name.replace('_', ' ')} {saved[name]}, not {asked[name]}. "
                "Repeat that run's options to resume it."
            )
    if state.model.training.get("fingerprint") != data.fingerprint():
        raise MinicrfError(
            f"{path} is from a run on other data ({state.model.training.get('conversations')} training "
            f"conversations, and now {len(data.train)}). Repeat that run's options to resume it."
        )
    state.settings = settings
    return state
