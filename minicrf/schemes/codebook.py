"""A user's codebook beside a model's labels: which code, if any, each label becomes."""

from collections.abc import Mapping
from dataclasses import replace

from minicrf.schemes.scheme import Act, Scheme, loose

THE_REST = "*"  # among a code's acts, it stands for every act that no code names


def recoding(codebook: Scheme, model: Scheme) -> dict[str, str]:
    """The code for each of the model's labels that has one."""
    named = {model.spell(act): code for code, acts in codebook.act_sets.items() for act in acts}
    spelt = {label: _code_called(act, codebook) for label, act in model.acts.items()}
    shared = sum(code is not None for code in spelt.values())
    if shared <= min(len(model.acts), len(codebook.acts) + len(codebook.merged)) / 2:
        # A few likenesses are chance: a user's own "B" or "Other" is not the model's.
        spelt = {model.spell(typed): code for typed, code in codebook.merged.items()}
    found = {label: named.get(label) or spelt.get(label) or named.get(THE_REST) for label in model.acts}
    return {label: code for label, code in found.items() if code}


def _code_called(act: Act, codebook: Scheme) -> str | None:
    codes = (codebook.spell(name) for name in (act.label, act.name))
    return next((code for code in codes if code in codebook.acts), None)


def recoded(model: Scheme, codebook: Scheme, codes: Mapping[str, str]) -> Scheme:
    """The codes that the model's labels become, and then those of its labels that become none."""
    used = set(codes.values())
    acts = {code: act for code, act in codebook.acts.items() if code in used}
    acts |= {label: act for label, act in model.acts.items() if label not in codes and label not in acts}
    merged = {**model.merged, **codebook.merged, **codes}
    merged = {typed: code for typed, code in merged.items() if loose(typed) != loose(code) and code in acts}
    return replace(codebook, merged=merged).with_acts(acts, {**model.groups, **codebook.groups})
