"""`minicrf labels`"""

import sys

import click


@click.command()
@click.option("--kinds", "only_kinds", is_flag=True, help="List only the kinds.")
def labels(only_kinds: bool) -> None:
    """List the kinds and the dialogue acts, with their meanings and examples.

    These are the nine kinds and 42 acts of the built-in models. Piped, the acts are listed as TSV,
    each with its kind if it has one, and --kinds gives the kinds as TSV.
    """
    from dataclasses import astuple

    from minicrf.app.export import delimited
    from minicrf.schemes import SWDA
    from minicrf.schemes.corrected_kinds import KIND_OF_ACT
    from minicrf.schemes.kinds import KINDS

    if sys.stdout.isatty():
        from minicrf.app.export import terminal

        terminal.show_kinds()
        if not only_kinds:
            terminal.show_acts(SWDA)
        return
    rows: list[tuple[str, ...]]
    if only_kinds:
        rows = [("kind", "meaning", "hard_cases", "acts")]
        for kind in KINDS.values():
            acts = " ".join(act for act in SWDA.acts if act in kind.acts)
            rows.append((kind.name, kind.meaning, kind.hard_cases, acts))
    else:
        rows = [("act", "act_name", "group", "description", "example", "kind")]
        rows += [(*astuple(act), KIND_OF_ACT.get(act.label, "")) for act in SWDA.acts.values()]
    click.echo("".join(delimited.lines(rows[0], rows[1:], "\t", guarded=False)), nl=False)
    if not only_kinds:
        click.echo("Those are the acts. Add --kinds for the kinds, with their meanings.", err=True)
