"""What the wording of a question, request or offer tells beyond its kinds. These rules are for English."""

import re
from collections.abc import Collection, Iterable
from itertools import pairwise


def _any(*patterns: str) -> re.Pattern[str]:
    """Any of the patterns, as whole words in any case. An apostrophe may be curly, or left out."""
    return re.compile(rf"(?i)\b(?:{'|'.join(patterns)})\b".replace("'", "['’]?"))


_LONGEST = 2000  # characters of an utterance that are looked at

# Questions in form only: a greeting, a listener's surprise, or a check to which silence is the answer.
_FORMULA = re.compile(
    r"(?:(?:oh|ah|wow|wait|so|and|well|hi|hey|hello|there|all|everyone|good|morning|afternoon|evening) )*"
    r"(?:how (?:are|r|have) (?:you|u|we|things)(?: all| both| guys)?(?: doing| been)?(?: today)?"
    r"|hows (?:it going|everyone(?: doing)?|life|things)|how do you do|whats up|sup"
    r"|really|seriously|is that (?:so|right)|you know(?: what(?: i mean)?)?|guess what|right|ok|okay|yeah|eh"
    r"|(?:(?:is|are) there )?(?:anything else|any (?:other |more |further )?(?:questions|comments|business))"
    r"|(?:does that )?makes? sense)"
)

# Requests and offers that serve the conversation itself, and are over when it is.
_IN_PASSING = _any(
    r"(?:hold|hang) on|please (?:hold|wait)|bear with|on hold|stay on the line",
    r"^\W*(?:wait|listen|look(?! (?:in|at|for)))",
    r"(?:one|a|two|a few) (?:moments?|secs?|seconds|second(?=\W*$|[,.]| (?:please|while|to|and|i|let)\b))",
    r"(?:just|give me|wait) (?:a|one|two|a few) min(?:ute)?s?",
    r"let me(?! (?:send|e?mail|ask|talk|speak|write|draft|book|set|take (?:that|this|it)|handle|know))",
    r"(?:let's|shall we|we|i'll|i will|i can) (?:just |now )?(?:start|begin|get (?:going|started)|kick off"
    r"|move on|go|go (?:first|next|on)|wrap up|continue)(?=\W*$| (?:with|by|to the next|then|here|there))",
    r"move on|go ahead(?! and)|go on(?=\W*$)|carry on|come in(?=\W*$|,)|sit down|(?:take|have) a seat",
    r"(?:share|sharing|see) (?:my|your|the) screen|(?:stop|start) (?:sharing|recording|the recording)",
    r"(?:un)?mute|scroll|zoom (?:in|out)|next slide|speak up|repeat that|say (?:that|it) again|paste",
    r"(?:tell|show|remind|walk|talk) (?:me|us)|explain|describe|spell|ask me",
    r"(?:confirm|verify|enter|provide|type|give me|have) (?:me with |us with )?your",
    r"i(?:'ll| will| can) (?:just )?(?:say|admit|be honest|be brief|tell you|show you|wait|hold|help)",
    r"(?:check|look|pull)\w* (?:\w+ ){0,3}(?:for you|(?:right )?now)",
    r"(?:skip|come back to) (?:that|this|it)|(?:make|take) a note",
    r"(?:happy|glad) to (?:help|assist)",
    r"let (?:me|us) know if|feel free|hesitate|if you (?:need|have) any\w*|would you like to",
)
_FOR_LATER = _any(r"get back to|follow up|(?:call|ring) you back")

# A proposal to the group, advice, a forecast, or a request for leave. Whoever says yes takes nothing on.
_SUGGESTION = _any(
    r"let's|(?:why don't|shall|should|could|can) we|(?:how|what) about|what if|you (?:could|might)",
    r"we(?: \w+ly| also| all| still| just)?(?: (?:should|could|can|need|must|might|ought|have to)|'d better)",
    r"some(?:one|body) (?:should|ought|needs|has to|must)|(?:can|could|may) i(?! (?:get|have|ask))",
    r"you (?:should|ought to)(?: \w+ly| now| then| soon)? (?:see|receive|hear|notice|be able|get an? e?mail)",
)
_ADDRESSED = _any(r"(?:can|could|would|will) (?:you|u)|please|pls")
_TENTATIVE = _any(
    r"(?:i|we) (?:could|might)|shall i|should i|(?:like|want) (?:me|us) to|if (?:you|that|it|needed)"
)
_RETRACTION = _any(
    r"^\W*(?:(?:oh|ah|hm+)\W+)?(?:actually|wait|on second thoughts?)(?:\W+(?:actually|wait|sorry))*"
    r"\W+(?:yes|yeah|sure|ok|okay|no|nope|i (?:can|can't|cannot|will|won't))"
)
_ANOTHER = _any(r"also|too|as well|separately|meanwhile|^\W*and")

# "Tea or coffee?" offers a choice, but "Is it ready or not?" and "Any tea or anything?" do not.
_CHOICE = _any(r"or(?! (?:not|no|so|what|something|anything|whatever|more|less|two)\b)(?= \w)")
_YES_OR_NO = _any(
    r"y(?:es+|ea|eah|ep|up|a)|sure|ok(?:ay)?|of course|certainly|absolutely|uh-?huh",
    r"no+|nope|nah|not|neither|never|sorry|(?:ca|do|wo)n't|cannot",
)

_DO_YOU_MIND = _any(r"(?:you|u|anyone|anybody) mind|^\W*mind if")
_NOT_AT_ALL = _any(r"^\W*(?:not (?:at all|a bit|in the (?:least|slightest))|of course not|course not)")

_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_UNIT = r"(?:min(?:ute)?|h(?:ou)?r|day|week|fortnight|month|quarter|year|sprint|term)"
_NUMBER = (
    r"(?:\d{1,3}|an?|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fifteen|twenty|thirty)"
)
_RANGE = rf"{_NUMBER}(?:(?: to | or |[-–]){_NUMBER})?"
_SPAN = rf"(?:the next |about )?(?:(?:a )?few|(?:a )?couple(?: of)?|half an|{_RANGE})"
_CLOCK = rf"(?:{_NUMBER}(?:[:.]\d\d)? ?(?:[ap]\.?m|o'clock)|\d\d?:\d\d|noon|midday|midnight)"
_DATE = (
    rf"(?:(?:the )?\d\d?(?:st|nd|rd|th)?(?: of)? {_MONTH}|{_MONTH} (?:the )?\d\d?(?:st|nd|rd|th)?"
    r"|the \d\d?(?:st|nd|rd|th)(?! floor)|\d\d?/\d\d?(?:/\d{2,4})?|\d{4}-\d\d-\d\d)"
)
_TIME = (  # that needs no preposition
    rf"(?:(?:(?:this|next) )?{_DAY}|today|tonight|tomorrow|tmrw?)(?![\x27’]s)"
    r"(?: (?:morning|afternoon|evening|night))?"
    rf"|(?:this|next) (?:morning|afternoon|evening|weekend|{_UNIT})(?![\x27’]s)"
    rf"|(?:the )?(?:end|start|middle|close) of (?:the |this |next )?(?:{_UNIT}|play|business|{_MONTH})"
    r"|eo[dwm]|cob|asap|as soon as (?:possible|i can|you can)|first thing|(?:right|straight) away|overnight"
)
_POINT = (
    rf"(?:(?:by|before|on|at|until|no later than|after|early|later) )?(?:{_TIME})"
    rf"|(?:by|before|on|at|until|no later than) (?:{_CLOCK}|{_DATE})"
    rf"|(?:by|before|in) (?:mid-?)?{_MONTH}|(?:by|before|over|at) the weekend|in the (?:morning|afternoon)"
    rf"|(?:in|within) (?:{_SPAN}|the(?: next)?) (?:working |business )?{_UNIT}s?"
    rf"|(?:by|before) (?:\d\d?|{_NUMBER}(?<!a)(?<!an))(?=\W*$|,)|(?:by|before|after) (?:lunch(?:time)?|then)"
    r"|(?:by|after) (?:the|this|our) (?:next )?(?:meeting|call|stand-?up|deadline)"
)
# An event, as in "before the board meets": up to three words, and not into the next clause.
_EVENT = (
    r"(?:before|ahead of|in time for|prior to)"
    r"(?: (?!(?:and|but|so|or|if|please|that|this|i|would|could|can|for|to|with|ok|okay)\b)[\w\x27’-]+){1,3}"
)
_DEADLINE = _any(rf"(?:{_POINT})(?:,? (?:{_POINT}|{_DATE}))*", _EVENT)
_NO_DEADLINE = re.compile(
    r"(?i)\b(?:not|last|since|from|to|of|about|every|for|than)\s+$"
)  # "move it to Friday"
_READY_FOR = re.compile(r"(?i)\b(?:ready|done|it|that|them) for\s+$")

_COMMON = frozenset(
    """a about actually after again ahead all also am an and any are as at back be been before both but by can
    cant care could course definitely do does doing done dont fine for from get getting give go going
    gonna good got great had handle happy has have he hello her hey hi him his i id idea if ill im in
    into is it its ive just know leave let lets like look make maybe me mind mine more my myself need
    needs no not now of off oh ok okay on one or our out over own perfect please pls problem really
    right shall she should so some somebody someone sorry sort sounds sure take than thank thanks that
    thats the their them then there these they theyll thing think this those though to too try u up us
    very want was we well were what when which who will with would yeah yep yes you youll your""".split()  # noqa: SIM905
)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub("['’]", "", text[:_LONGEST].casefold()))


def words_of(names: Iterable[str]) -> frozenset[str]:
    """The words of the speakers' names, as the functions here take them."""
    return frozenset(word for name in names for word in _words(name)) - _COMMON


def is_formula(question: str, names: Collection[str]) -> bool:
    """Whether it is only such as "How are you, Ana?" or "Oh, really?", which nobody need answer."""
    return bool(_FORMULA.fullmatch(" ".join(word for word in _words(question) if word not in names)))


def deadline(text: str) -> str | None:
    """The first words that say when something is to be done, as they were said.

    >>> deadline("Move Friday's call to Monday, and tell Ana by 3 pm tomorrow.")
    'by 3 pm tomorrow'
    """
    for found in _DEADLINE.finditer(text[:_LONGEST]):
        before = text[max(found.start() - 20, 0) : found.start()]
        if _READY_FOR.search(before) or not _NO_DEADLINE.search(before):
            return found[0]
    return None


def topic(text: str, names: Collection[str]) -> frozenset[str]:
    """The stems of the words that say what is to be done. "Okay, I'll do it by Friday" has none."""
    words = (word for word in _words(_DEADLINE.sub(" ", text[:_LONGEST])) if word not in _COMMON)
    return frozenset(
        re.sub(r"(?<=...)(?:ing|e?[ds]|e)$", "", word)[:5] for word in words if word not in names
    )


def is_in_passing(text: str) -> bool:
    """Whether it is such as "Let me check" or "Can you share your screen?", and leaves nothing to do."""
    return bool(_IN_PASSING.search(text[:_LONGEST])) and not _FOR_LATER.search(text[:_LONGEST])


def is_suggestion(text: str) -> bool:
    return bool(_SUGGESTION.search(text[:_LONGEST])) and not _ADDRESSED.search(text[:_LONGEST])


def is_tentative(text: str) -> bool:
    """Whether an offer waits for a yes, like "I could send it, if you like"."""
    return bool(_TENTATIVE.search(text[:_LONGEST]))


def does_not_mind(request: str, reply: str) -> bool:
    """Whether a no in form is a yes in effect: "Would you mind ringing them?" "Not at all." """
    return bool(_DO_YOU_MIND.search(request[:_LONGEST]) and _NOT_AT_ALL.search(reply[:_LONGEST]))


def supplies_what_was_asked(question: str, answer: str) -> bool:
    """Whether the question asks for a choice or for details, and the answer has no word of yes or no.

    >>> supplies_what_was_asked("Would you like a refund or a voucher?", "A voucher, please.")
    True
    """
    asks_for_more = _CHOICE.search(question[:_LONGEST]) or is_in_passing(question)
    return bool(asks_for_more) and not _YES_OR_NO.search(answer[:_LONGEST])


def is_retraction(text: str) -> bool:
    """Whether it takes back the speaker's own yes or no, like "Actually, wait, yes I can"."""
    return bool(_RETRACTION.search(text[:_LONGEST]))


def adds_another(text: str) -> bool:
    """Whether it brings up a further task, like "I'll also book the room"."""
    return bool(_ANOTHER.search(text[:_LONGEST]))


def has_pronoun(text: str) -> bool:
    """Whether it has a word such as "it". The "that" of "that report" is none."""
    return any(
        word in ("it", "them", "they")
        or (word in ("this", "that", "these", "those", "both") and after in _COMMON)
        for word, after in pairwise([*_words(_DEADLINE.sub(" ", text[:_LONGEST])), "now"])
    )
