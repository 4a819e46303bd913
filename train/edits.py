"""Small changes to an English sentence: those that change a fact, and one that only says less."""

import calendar
import re
from collections.abc import Callable, Sequence
from random import Random

_OPPOSITES = """
increase/decrease increases/decreases increased/decreased increasing/decreasing increase/reduce increases/reduces
increased/reduced raise/lower raises/lowers raised/cut rise/fall rises/falls rose/fell rising/falling grew/shrank
higher/lower high/low highest/lowest more/less more/fewer most/least larger/smaller large/small largest/smallest
biggest/smallest longer/shorter faster/slower older/younger oldest/youngest better/worse best/worst good/bad
stronger/weaker strong/weak majority/minority above/below before/after earlier/later first/last always/never
positive/negative positively/negatively likely/unlikely possible/impossible effective/ineffective safe/unsafe
safe/dangerous legal/illegal legally/illegally able/unable common/rare similar/different severe/mild public/private
open/closed opened/closed opens/closes opening/closing began/ended started/stopped start/stop continue/stop
won/lost win/lose wins/loses winning/losing victory/defeat gained/lost gain/loss succeeded/failed success/failure
passed/rejected approved/rejected accepted/refused agreed/refused allowed/banned allow/forbid allows/prohibits
support/oppose supports/opposes supported/opposed confirmed/denied confirms/denies admitted/denied praised/criticized
hired/fired joined/left arrived/departed bought/sold buy/sell added/removed included/excluded includes/excludes
alive/dead survived/died survives/dies arrested/released captured/freed guilty/innocent convicted/acquitted
improves/worsens improved/worsened improve/impair enhances/impairs promotes/inhibits promote/inhibit promotes/prevents
activates/suppresses activation/inhibition induces/blocks causes/prevents caused/prevented protects/harms
helps/hinders present/absent presence/absence with/without sensitive/resistant dependent/independent
sufficient/insufficient necessary/unnecessary required/optional north/south east/west northern/southern
eastern/western men/women male/female imports/exports surplus/deficit profit/loss cheap/expensive full/empty
"""
OPPOSITES: dict[str, list[str]] = {}
for _first, _second in (pair.split("/") for pair in _OPPOSITES.split()):
    OPPOSITES.setdefault(_first, []).append(_second)
    OPPOSITES.setdefault(_second, []).append(_first)

# Any member of a family excludes the others.
_FAMILIES = (
    [month for month in calendar.month_name[1:] if month != "May"],
    list(calendar.day_name),
    "two three four five six seven eight nine ten twelve twenty".split(),
    "second third fourth fifth".split(),
    "thousand million billion".split(),
    "hours days weeks months years".split(),
)
NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{3,}(?: [A-Z][a-z]{2,})*")
_NUMBER = re.compile(r"(?<![\w.,-])\d+(?![\w-])")
_BOUND = re.compile(r"than|least|up to|over|under")
_AUXILIARY = re.compile(
    r"\b(is|are|was|were|will|can|could|should|would|ha(?:s|ve|d)(?=(?: not|n['’]t)? been))( not|n['’]t)?\b(?!['’])"
)
_DO_NOT = re.compile(r"\b(?:do not|don['’]t|never) ")
_DETAIL = re.compile(
    r" (?:in|on|at|from|since|near|by|with|for|during) (?:the )?(?:[A-Z][a-z]+|\d+)(?:,? (?:[A-Z][a-z]+|\d+))*(?=[ ,.])"
    r"|, (?:an?|the|who|which) [^,]{8,70}(?:,|(?=\.$))"
    r"|,? (?:and|after|while|because|when|before) [^,]{20,90}(?=\.$)"
)

# Takes a sentence and some names from elsewhere. Gives None where the sentence has nothing of the kind.
Edit = Callable[[str, Sequence[str], Random], str | None]


def other_number(sentence: str, _names: Sequence[str], chance: Random) -> str | None:
    def change(number: re.Match[str]) -> str:
        value = int(number[0])
        if 1800 < value < 2100:
            return str(value + chance.choice([-9, -4, -2, -1, 1, 2, 3, 7]))
        return str(chance.choice([value * chance.randint(2, 4) + 1, value * 2 + 2, value // 2 if value > 3 else 9]))

    return None if _BOUND.search(sentence) else _replace_one(sentence, _NUMBER, change, chance)


def other_date_or_unit(sentence: str, _names: Sequence[str], chance: Random) -> str | None:
    family = chance.choice(_FAMILIES)
    pattern = re.compile(rf"\b(?:{'|'.join(family)})\b")
    others = [word for word in family if word not in sentence]
    if _BOUND.search(sentence) or not others:
        return None
    return _replace_one(sentence, pattern, lambda _: chance.choice(others), chance)


def other_name(sentence: str, names: Sequence[str], chance: Random) -> str | None:
    others = [name for name in names if name not in sentence]
    return _replace_one(sentence, NAME, lambda _: chance.choice(others), chance) if others else None


def negated(sentence: str, _names: Sequence[str], _chance: Random) -> str | None:
    # The first verb is the likeliest to be the main one.
    if verb := _AUXILIARY.search(sentence):
        return f"{sentence[: verb.start()]}{verb[1]}{'' if verb[2] else ' not'}{sentence[verb.end() :]}"
    return _DO_NOT.sub("", sentence, 1) if _DO_NOT.search(sentence) else None


def opposite(sentence: str, _names: Sequence[str], chance: Random) -> str | None:
    pattern = re.compile(rf"\b(?:{'|'.join(OPPOSITES)})\b")
    return _replace_one(sentence, pattern, lambda word: chance.choice(OPPOSITES[word[0]]), chance)


CONTRADICTIONS: tuple[Edit, ...] = (other_number, other_date_or_unit, other_name, negated, opposite)


def less_detail(sentence: str, chance: Random) -> str | None:
    """Without one place, date, aside or last clause."""
    return _replace_one(sentence, _DETAIL, lambda _: "", chance)


def details(sentence: str) -> list[str]:
    return _DETAIL.findall(sentence)


def _replace_one(
    sentence: str, pattern: re.Pattern[str], change: Callable[[re.Match[str]], str], chance: Random
) -> str | None:
    if not (matches := list(pattern.finditer(sentence))):
        return None
    old = chance.choice(matches)
    return sentence[: old.start()] + change(old) + sentence[old.end() :]
