"""A splitter for a user's model, made from the user's rows."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from minicrf.conversation import Conversation
from minicrf.model.model import Model
from minicrf.storage.splitters import built_in_splitter
from minicrf.training import splitting
from minicrf.workflows.licences import is_open

log = logging.getLogger("minicrf")

ENOUGH_ROWS = 2000  # to make one unasked
# Passes over the rows, and the least and the most words to read in all. It reads about 30,000 a second.
FROM_NOTHING, GOING_ON = (12, 300_000, 6_000_000), (3, 60_000, 2_000_000)
WORDS_IN_EPOCH = 100_000


def with_splitter(model: Model, conversations: Sequence[Conversation], choice: str, seed: int) -> Model:
    """The model with a new splitter: always with "model", and with "auto" for a new language."""
    rows = sum(map(len, conversations))
    if choice == "sentences" or (choice == "auto" and (rows < ENOUGH_ROWS or model.training["whole_turns"])):
        return model
    typed = [word for each in conversations for u in each for word in u.text.split()]
    start = model.splitter or built_in_splitter(is_open(model))
    is_known = start.knows(typed)
    if is_known and choice == "auto":
        return model
    log.info("Learning from the %s rows where an utterance ends.", f"{rows:,}")
    passes, least, most = GOING_ON if is_known else FROM_NOTHING
    pieces, words = splitting.in_pieces(conversations), min(max(passes * len(typed), least), most)
    epochs = splitting.dealt(
        pieces, round(words / len(typed) * len(pieces)) + 1, -(-words // WORDS_IN_EPOCH), seed
    )
    record = {"data": model.training["data"], "base": start.training if is_known else None}
    if is_known:
        splitter = splitting.trained(start, epochs, record, splitting.LEARNING_RATE / 4, seed)
    else:
        splitter = splitting.trained(splitting.untrained(conversations, seed), epochs, record, seed=seed)
    return replace(model, splitter=splitter)
