"""A user's codebook: which codes each speaker may use, and which code each of a model's labels becomes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from minicrf.conversation import Utterance
from minicrf.schemes.scheme import Act, Scheme, loose, role_in
from minicrf.schemes.swda import SWDA

THE_REST = "*"  # among a code's acts, it stands for every act that no code names
KIND = "kind:"  # goes before a kind's name there, since "no" is also an act and "question" a group
_NO = SWDA.acts["no"]  # "I don't know". Beside a code that is called "no", it goes by its name


def allowed_codes(codebook: Scheme, conversation: Sequence[Utterance]) -> list[frozenset[str]]:
    """The codes that each utterance may be given, by the codebook's roles. With none, it stays uncoded.

    An utterance's role is its `role`, or else its speaker's name. Beside "Teacher", "Mia" has the roles that
    name nobody in this conversation. Where nobody has a role, any code may go to anyone, unless
    all the codes are for one of the speakers: then it cannot be known whose rows to code.
    """
    every, rules = frozenset(codebook.acts), codebook.roles
    of_role = {
        role: frozenset(code for code in every if role in rules.get(code, [role]))
        for role in frozenset[str]().union(*rules.values())
    }
    people = {(u.role, u.speaker) for u in conversation} if rules else set()
    named = {who: of_role.get(role_in(who[0], of_role) or role_in(who[1], of_role) or "") for who in people}
    present = [codes for codes in named.values() if codes is not None]
    for_anyone = every.difference(rules)
    taken = for_anyone.union(*present)
    absent = [codes for codes in of_role.values() if codes - taken]  # "moderator" may be "interviewer" again

    def codes_of(role: str | None, speaker: str | None) -> frozenset[str]:
        if (codes := named[role, speaker]) is not None:
            return codes
        if role:  # one that the codebook does not mention
            return for_anyone
        if not present and speaker is not None and len(people) > 1 and is_for_one_role(codebook):
            return for_anyone
        is_ambiguous = not absent and len(set(present)) > 1  # "Mia", beside "Teacher" and "Student 1"
        return every if not present or speaker is None or is_ambiguous else for_anyone.union(*absent)

    found = {who: codes_of(*who) for who in people}
    return [found.get((u.role, u.speaker), every) for u in conversation]


def is_for_one_role(codebook: Scheme) -> bool:
    """Whether every code is for the same speakers, such as the interviewer, so that others stay uncoded."""
    return codebook.roles.keys() >= codebook.acts.keys() and len(set(codebook.roles.values())) == 1


def recoding(codebook: Scheme, model: Scheme, allowed: frozenset[str] | None = None) -> dict[str, str]:
    """The code for each of the model's labels that has one: of any code, or of those that are `allowed`."""
    allowed = frozenset(codebook.acts) if allowed is None else allowed
    named = {
        model.spell(act): code for code, acts in codebook.act_sets.items() if code in allowed for act in acts
    }
    spelt = {label: _code_called(act, codebook) for label, act in model.acts.items()}
    spelt = {label: None if code in codebook.rules.values() else code for label, code in spelt.items()}
    shared = sum(code is not None for code in spelt.values())
    if shared <= min(len(model.acts), len(codebook.acts) + len(codebook.merged)) / 2:
        # A few likenesses are chance: a user's own "B" or "Other" is not the model's.
        spelt = {model.spell(typed): code for typed, code in codebook.merged.items()}
    spelt = {label: code for label, code in spelt.items() if code in allowed}
    found = {label: named.get(label) or spelt.get(label) or named.get(THE_REST) for label in model.acts}
    if model.acts.get("no") == _NO and not found["no"] and codebook.spell("no") in codebook.act_sets:
        found["no"] = _NO.name
    return {label: code for label, code in found.items() if code}


def code_by_kinds(
    codebook: Scheme, act: str, kinds: Collection[str] | None, allowed: frozenset[str] | None = None
) -> str | None:
    """The code that an utterance's kinds give it, of any code or of those that are `allowed`.

    It is None where `recoding` decides: if the codebook names the act itself, or none of the kinds.
    """
    met = {act, *(KIND + kind for kind in kinds or ())} if act in SWDA.acts else set()
    for rule, code in codebook.rules.items():
        if rule in met and (allowed is None or code in allowed):
            return None if rule == act else code
    return None


def _code_called(act: Act, codebook: Scheme) -> str | None:
    codes = (codebook.spell(name) for name in (act.label, act.name))
    return next((code for code in codes if code in codebook.acts), None)


def recoded(model: Scheme, codebook: Scheme, codes: Mapping[str, str]) -> Scheme:
    """The codes that the model's labels become, and then those of its labels that become none."""
    used = {*codes.values(), *(codebook.act_sets if codebook.roles else ())}  # a role may need the rest
    acts = {
        code: act for code, act in codebook.acts.items() if code in used or code in codebook.rules.values()
    }
    if _NO.name in used:
        acts.setdefault(_NO.name, replace(_NO, label=_NO.name))
    acts |= {label: act for label, act in model.acts.items() if label not in codes and label not in acts}
    merged = {**model.merged, **codebook.merged, **codes}
    merged = {typed: code for typed, code in merged.items() if loose(typed) != loose(code) and code in acts}
    return replace(codebook, merged=merged).with_acts(acts, {**model.groups, **codebook.groups})
