"""Constructed rows that teach what small labelled sets do not: a changed fact, a half-true claim, a mere mention."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from factify.inputs.sentences import split_sentences
from train.data import Example

MENTIONS = (
    'A post shared thousands of times claims: "{}"',
    'A message going round on WhatsApp says, "{}"',
    "Claim: {}",
    "Social media users are sharing a rumour that {}",
    "A viral video comes with the claim that {}",
    "Several readers asked us whether it is true that {}",
    'The caption reads: "{}"',
    "An anonymous blog alleges that {}",
)
DENIALS = (
    "That is not true.",
    "The claim is false, and the quote was made up.",
    "Our check found that this never happened.",
    "Officials said the story is a hoax.",
    "But the records show otherwise, and the post is wrong.",
    "Verdict: fake.",
    "There is no truth to it, a spokesperson said.",
    "The story was fabricated by a satirical site.",
    "This is misleading and incorrect.",
    "हमारी पड़ताल में यह दावा गलत निकला।",
    "यह खबर फर्जी है।",
)
CONFIRMATIONS = (
    "That is true.",
    "Our check found that this is correct.",
    "Officials confirmed it, and the records agree.",
    "Verdict: accurate.",
    "It sounds unlikely, but it did happen.",
    "The post is right, a spokesperson said.",
    "हमारी पड़ताल में यह दावा सही निकला।",
)
OPEN_ENDS = ("", "", "We have not been able to check it yet.", "Officials did not reply to a request for comment.")

_PLAIN = re.compile(r"(?!(?:But|And|So|He|She|It|They|That|This|These|We|I|You|If)\b)[A-Z][^\"“”():?\n]{45,170}\.")
_NUMBER = re.compile(r"(?<![\w.,-])\d+(?![\w-]|[.,]\d)")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{3,}(?: [A-Z][a-z]{2,})*")
_AUXILIARY = re.compile(r"\b(is|are|was|were|will|has been|have been)( not)?\b")


@dataclass(frozen=True)
class Material:
    """Two plain sentences of one document, and one of another."""

    fact: str
    second: str
    foreign: str
    random: random.Random


# A claim, the sentences that its document must hold, and its label; or None where the material does not fit.
Draft = tuple[str, list[str], str] | None


def generate(examples: Sequence[Example], count: int, seed: int) -> list[Example]:
    chance = random.Random(seed)
    texts = sorted({example.document for example in examples}) if count else []
    documents = [
        [text[start:end] for start, end in split_sentences(text)]
        for text in chance.sample(texts, min(len(texts), 2 * count))
    ]
    plain = [(sentences, facts) for sentences in documents if len(facts := [*filter(_PLAIN.fullmatch, sentences)]) > 1]
    rows: list[Example] = []
    for _ in range(50 * count if len(plain) > 1 else 0):
        (sentences, facts), (unrelated, foreign) = chance.sample(plain, 2)
        fact, second = chance.sample(facts, 2)
        material = Material(fact, second, chance.choice(foreign), chance)
        if draft := KINDS[len(rows) % len(KINDS)](material):
            claim, core, label = draft
            # The context is the fact's own article or, as on a cluttered page, another one.
            pool = unrelated if chance.random() < 0.35 else [one for one in sentences[:-6] if one != material.second]
            pool = [one for one in pool if one not in (material.fact, material.foreign)]
            context = chance.sample(pool, min(len(pool), chance.choice([0, 0, 1, 2, 4])))
            cut = chance.randint(0, len(context))
            document = " ".join(context[:cut] + core + context[cut:])
            rows.append(Example(f"generated-{len(rows)}", claim, document, label))
            if len(rows) == count:
                break
    return rows


def _shortened(sentence: str) -> str:
    head = sentence.rpartition(", ")[0]
    return head if len(head) > 55 else sentence.rstrip(".")


def _both(first: str, second: str) -> str:
    return f"{_shortened(first)}, and {re.sub(r'^(The|An?|In|On|Some)(?= )', lambda word: word[0].lower(), second)}"


def _changed(given: Material, pattern: re.Pattern[str], change: Callable[[re.Match[str]], str]) -> Draft:
    claim = _shortened(given.fact)
    if not (matches := list(pattern.finditer(claim))):
        return None
    old = given.random.choice(matches)
    new = change(old)
    return (claim[: old.start()] + new + claim[old.end() :], [given.fact], "refute") if new not in given.fact else None


def _stated(given: Material) -> Draft:
    return _shortened(given.fact), [given.fact], "support"


def _other_number(given: Material) -> Draft:
    def change(number: re.Match[str]) -> str:
        value = int(number[0])
        return str(
            value + given.random.choice([-9, -4, 3, 7])
            if 1800 < value < 2100
            else value * given.random.randint(2, 4) + 1
        )

    return _changed(given, _NUMBER, change) if not re.search(r"than|least|up to|over|under", given.fact) else None


def _other_name(given: Material) -> Draft:
    names = _NAME.findall(given.foreign)
    return _changed(given, _NAME, lambda _: given.random.choice(names)) if names else None


def _negated(given: Material) -> Draft:
    def change(verb: re.Match[str]) -> str:
        first, space, rest = verb[1].partition(" ")
        return f"{first} not{space}{rest}" if not verb[2] else verb[1]

    return _changed(given, _AUXILIARY, change)


def _both_parts(given: Material) -> Draft:
    return _both(given.fact, given.second), given.random.sample([given.fact, given.second], 2), "support"


def _one_part(given: Material) -> Draft:
    return _both(*given.random.sample([given.fact, given.second], 2)), [given.fact], "insufficient"


def _same_topic(given: Material) -> Draft:
    return _shortened(given.second), [given.fact], "insufficient"


def _reported(endings: Sequence[str], label: str) -> Callable[[Material], Draft]:
    def draft(given: Material) -> Draft:
        mention = given.random.choice(MENTIONS).format(given.fact)
        return _shortened(given.fact), [mention, given.random.choice(endings)], label

    return draft


def _other_ruling(given: Material) -> Draft:
    mention = given.random.choice(MENTIONS).format(given.foreign)
    return _shortened(given.fact), [mention, given.random.choice(DENIALS)], "insufficient"


KINDS = (
    *(_stated, _stated, _stated, _both_parts, _reported(CONFIRMATIONS, "support")),
    *(_other_number, _other_name, _negated, _reported(DENIALS, "refute"), _reported(DENIALS, "refute")),
    *(_one_part, _one_part, _same_topic, _other_ruling, _reported(OPEN_ENDS, "insufficient")),
)
