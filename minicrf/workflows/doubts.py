"""Warnings that a transcript is not of the kind that a model has learnt from."""

import logging
from itertools import islice

from minicrf.messages import counted, listed
from minicrf.model.roles import UNKNOWN, places_among
from minicrf.model.tagger import Tagger
from minicrf.transcripts.transcript import Transcript
from minicrf.workflows.licences import corpora_in

log = logging.getLogger("minicrf")

FOREIGN_SHARE = 0.45  # of words unknown


def check_roles(tagger: Tagger, transcript: Transcript) -> None:
    if not (roles := tagger.models[0].roles):
        return
    lacking = sum(
        all(places_among(roles.names, each.utterances) == UNKNOWN) for each in transcript.conversations
    )
    if lacking:
        log.warning(
            "%s: in %s, no speaker has one of the model's roles, %s, so any code may go to anyone. "
            "Name the speakers so, or give `role_column`.",
            *(transcript.name, counted(lacking, "conversation"), listed(filter(None, roles.names))),
        )


def check_language(tagger: Tagger, transcript: Transcript) -> None:
    texts = (utterance.text for utterance in islice(transcript.spoken(), 50))
    share, words = tagger.vocabulary.unknown_share(texts)
    if share > FOREIGN_SHARE and share * words >= 4:
        advice = (
            "Is it English? If not, the acts mean little."
            if corpora_in(tagger.training)
            else "It learnt from another language, or from too little text, so check its labels."
        )
        log.warning(
            "%s: the model knows only %.0f%% of its words. %s", transcript.name, 100 * (1 - share), advice
        )
