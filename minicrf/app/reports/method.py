"""The report's paragraph on method, which a paper can quote. It says only what this report did."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from minicrf.app.reports import agreement, questions, replies
from minicrf.app.reports.actions import Action
from minicrf.app.reports.comparisons import MOST_COMPARED, MOST_IN_PAIRS, Comparison
from minicrf.app.reports.origin import Origin
from minicrf.app.reports.sample import Sample
from minicrf.app.reports.sheets import SETTLED
from minicrf.app.reports.statistics import FEWEST_CONVERSATIONS
from minicrf.app.reports.talk import Talk
from minicrf.app.tagging.answer_rule import WITHIN
from minicrf.util.messages import counted, percent
from minicrf.version import __version__

MOST_NAMED = 6  # conditions whose agreement the paragraph gives
REFERENCES = {  # by how the text cites each
    "Angelopoulos et al., 2023": "Angelopoulos, A. N., Duchi, J. C., and Zrnic, T. (2023). PPI++: Efficient "
    "prediction-powered inference. arXiv:2311.01453.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
    "Journal of Statistics, 6(2), 65–70.",
    "Krippendorff's (2004)": "Krippendorff, K. (2004). Content Analysis: An Introduction to Its Methodology, "
    "2nd edition. Sage.",
    "Särndal et al., 1992": "Särndal, C.-E., Swensson, B., and Wretman, J. (1992). Model Assisted Survey "
    "Sampling. Springer.",
    "Shang et al., 2020": "Shang, G., Tixier, A. J.-P., Vazirgiannis, M., and Lorré, J.-P. (2020). "
    "Speaker-change aware CRF for dialogue act classification. Proceedings of COLING, 450–464.",
}


def paragraph(
    talk: Talk,
    origin: Origin,
    sample: Sample | None,
    comparisons: list[Comparison],
    asked: questions.Questions,
    actions: list[Action],
) -> str:
    """The method, and then the references that it cites."""
    sentences = [*_on_talk(talk, origin), *_on_mapping(talk, origin), *_on_kinds(talk)]
    if sample:
        sentences += [*_on_sample(talk, sample), *_on_agreement(talk, sample), *_on_estimator(sample)]
    elif not talk.is_all_labelled:
        sentences.append(
            "The model's tags were not checked by people, so their accuracy in this talk is not known, and "
            "the figures describe the tags and not the talk."
        )
    sentences += _on_comparisons(talk, comparisons)
    sentences += _on_replies(talk, asked, actions)
    text = " ".join(sentences)
    cited = [reference for citation, reference in REFERENCES.items() if citation in text]
    return f"{text} References: {' '.join(cited)}" if cited else text


def _on_talk(talk: Talk, origin: Origin) -> Iterator[str]:
    conversations = counted(len(talk.conversation.names), "conversation")
    yield f"minicrf {__version__} analysed {counted(len(talk), 'utterance')} in {conversations}."
    if origin.unread_files:
        yield f"{counted(origin.unread_files, 'file')} could not be read, so the talk is not complete."
    own, coded = int(talk.is_own.sum()), int(np.sum(~talk.is_uncoded))
    sources = {
        f"from {origin.model}": origin.tagged_now,
        "from a table that was tagged before, by a model that it does not name": coded
        - own
        - origin.tagged_now,
        "from the analyst's own labels, which count before any model's": own,
    }
    used = {source: count for source, count in sources.items() if count}
    each = [
        source if len(used) == 1 else f"{source}, for {counted(count, 'utterance')}"
        for source, count in used.items()
    ]
    yield f"Dialogue acts came {'; and '.join(each)}."
    if uncoded := int(np.sum(~talk.selections[0])):
        yield f"No code was given to {counted(uncoded, 'utterance')}, and the shares leave those out."
    if origin.only:
        yield f"Only the {talk.counted.sum():,} utterances whose {origin.only} were counted."


def _on_mapping(talk: Talk, origin: Origin) -> Iterator[str]:
    acts = defaultdict(list)
    for act, code in origin.mapping.items():
        acts[code].append(act)
    if talk.is_all_labelled or all(own == [code] for code, own in acts.items()):
        return
    parts = [f"“{code}” for {', '.join(own)}" for code, own in acts.items()]
    yield f"A codebook mapped the model's acts to codes: {'; '.join(parts)}."


def _on_kinds(talk: Talk) -> Iterator[str]:
    if talk.leads_with_kinds:
        yield "The model also gave each utterance any of nine everyday kinds, such as request or thanks."
    elif talk.has_kinds and not talk.has_given_kinds[talk.counted].all():
        yield "Where no model gave an utterance's everyday kinds, it has only the kind of its act."


def _on_replies(talk: Talk, asked: questions.Questions, actions: list[Action]) -> Iterator[str]:
    is_linked = talk.links.is_known[[*asked.asked, *(each.at for each in actions)]]
    if is_linked.any():
        yield (
            "The model linked each question, request and offer to its reply, or to none; a link with a "
            "confidence under 50% is called unsure."
        )
    if not is_linked.all():
        why = "Where it gave no link," if is_linked.any() else "The talk had no links to replies, so"
        what = "a question or a request" if actions else "a question"
        if not (replies.has_question_codes(talk) or talk.has_kinds):
            what += ", known by its question mark,"
        yield (
            f"{why} {what} counts as answered if another speaker replies within {WITHIN} utterances, "
            "before the asker's next turn."
        )
    if actions:
        yield "Rules picked out the action items, their owners and their deadlines."


def _on_sample(talk: Talk, sample: Sample) -> Iterator[str]:
    sizes = np.bincount(talk.condition.codes[sample.rows])
    least, most = sizes[sizes > 0].min(), sizes.max()
    each = (
        f" ({least:,}{f' to {most:,}' * int(most > least)} for each {talk.by})"
        if np.count_nonzero(sizes) > 1
        else ""
    )
    codes = "the groups of acts" if sample.is_by_groups else "the acts"
    codes = "a codebook" if sample.codes.name == "your codebook" else codes
    codes = "the everyday kinds" if sample.is_by_kinds else codes
    yield (
        f"A random sample of {counted(len(sample.rows), 'utterance')}{each}, stratified by condition "
        f"and by the model's confidence, was coded with {codes}, on sheets that do not show the tags."
    )
    if sample.skipped:
        yield f"The coders passed over {counted(sample.skipped, 'drawn row')}, taken as missing at random."
    if found := agreement.between_coders(talk, sample):
        alpha, kappa = (_score(found[name], found[f"{name}_interval"]) for name in ("alpha", "kappa"))
        settled = sum(SETTLED in given for given in sample.given)
        yield (
            f"On the {counted(found['rows'], 'row')} with more than one coder, Krippendorff's (2004) "
            f"alpha was {alpha} and kappa was {kappa}. The coders differed on {found['disagreements']:,}."
        )
        yield (
            f"A settled label was given for {counted(settled, 'row')}; elsewhere the" if settled else "The"
        ) + " commonest label counted, and a tie was split."


def _score(value: float | None, interval: tuple[float, float] | None) -> str:
    ends = f" (95% interval {interval[0]:.2f} to {interval[1]:.2f})" if interval else ""
    return "undefined" if value is None else f"{value:.2f}{ends}"


def _on_agreement(talk: Talk, sample: Sample) -> Iterator[str]:
    if (in_all := agreement.accuracy(sample, talk.counted)) is None:
        return
    each = [
        f"{percent(share)} for “{talk.condition.names[code]}”"
        for code in np.sort(talk.largest_conditions[:MOST_NAMED])
        if (share := agreement.accuracy(sample, talk.counted & (talk.condition.codes == code))) is not None
    ]
    apart = f" ({', '.join(each)})" if each[1:] else ""
    yield f"The tags agreed with the sample's labels on an estimated {percent(in_all)} of utterances{apart}."


def _on_estimator(sample: Sample) -> Iterator[str]:
    if sample.tagged is None:
        yield (
            "The tags had changed since the draw, so shares, rates and differences were estimated from the "
            "sample alone, weighted by its probabilities (Särndal et al., 1992)."
        )
    else:
        if not sample.is_mapped:
            yield "What the model's acts say of the coders' codes was learnt from the sample."
        yield (
            "Shares, rates and differences were corrected with a model-assisted difference estimator "
            "(Särndal et al., 1992), a form of prediction-powered inference (Angelopoulos et al., 2023), in "
            "which the weight given to the tags was cross-fitted on the sample."
        )
    if sample.categories[0].kind and not sample.is_by_kinds:
        yield "A corrected kind is that of the act which the coders gave, so no utterance counts in two."
    yield (
        f"{'Acts, their groups, sequences' if sample.is_by_kinds else 'Sequences'}, answers, actions, and "
        "the counts for each speaker, turn or conversation were not corrected."
    )


def _on_comparisons(talk: Talk, comparisons: list[Comparison]) -> Iterator[str]:
    tested = [row for row in comparisons if row.p is not None]
    if bases := {row.basis for row in tested}:
        conditions = len(talk.largest_conditions)
        which = f"each of the {MOST_COMPARED} largest" if conditions > MOST_COMPARED else "each"
        others = f", {which} against all the others" if conditions > MOST_IN_PAIRS else ""
        yield f"Shares of utterances were compared by {talk.by}{others}."
        paired = (
            ", paired where the sides share them" if any(row.shared_conversations for row in tested) else ""
        )
        yield f"The 95% intervals resample whole conversations (a jackknife with Student's t){paired}."
        if talk.pair_by:
            yield f"Conversations with the same “{talk.pair_by}” were resampled together."
        if "checked" in bases:
            yield "Those of corrected figures are score intervals, which cover the choice of the sample too."
        if "model" in bases:
            yield "Those of unchecked tags do not allow for the model's errors."
        yield (
            f"A difference is called {'a lead' if bases == {'model'} else 'clear'} if p < 0.05 after Holm's "
            f"correction for {counted(len(tested), 'comparison')} (Holm, 1979); the intervals are not "
            "adjusted for that."
        )
    if len(tested) < len(comparisons):
        yield f"Comparisons with fewer than {FEWEST_CONVERSATIONS} {talk.unit}s on a side have no interval."
