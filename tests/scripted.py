"""A checker with no model, whose verdicts follow from the words, for tests of what is built on verdicts."""

import re
import threading
from pathlib import Path

from factify.checker import Checker
from factify.explain.explanation import INPUTS, Explanation, WordHeat
from factify.inputs.pair import Pair
from factify.labels import LABELS, STANCES, stance_of
from factify.passages.sentences import split_sentences
from factify.verdict import Disputed, Passage, Verdict

WORD, NUMBER = re.compile(r"\w{4,}"), re.compile(r"\d[\d.,]*\d%?")


def verdict_of(label, evidence, **changes):
    probabilities = {name: 0.96 if name == label else 0.01 for name in LABELS}
    text = {stance: sum(p for name, p in probabilities.items() if stance_of(name) == stance) for stance in STANCES}
    return Verdict(
        label, probabilities, text, **{"image_match": None, "needs_review": False} | changes, evidence=evidence
    )


def passage(document, text):
    return Passage(document.index(text), document.index(text) + len(text), text)


class ScriptedChecker:
    """The sentence that shares most words decides. It refutes with "not" or with another number."""

    name, folder, hardware = "scripted", Path("nowhere"), ("cpu", "float32")

    def __init__(self):
        # A claim, or a (layer, head), that is listed here is answered only once its event is set.
        self.held, self.asked, self.changes = {}, [], []

    check_sources = Checker.check_sources

    def hold(self, key):
        self.held[key] = threading.Event()
        return self.held[key]

    def judge(self, pairs):
        for pair in pairs:
            self._wait(pair.claim)
        return [_verdict(pair) for pair in pairs]

    def judge_all(self, pairs):
        return (self.judge([pair])[0] if isinstance(pair, Pair) else pair for pair in pairs)

    def check(self, *inputs):
        return self.judge([Pair.read(*inputs)])[0]

    def explain(self, *inputs, layer=None, head=None):
        self._wait((layer, head))
        pair = Pair.read(*inputs)
        attention = (layer or 0) / 10 + (head or 0) / 100
        claim, document = (
            [WordHeat(*word.span(), word[0], float(word[0] in other), attention) for word in WORD.finditer(text[:999])]
            for text, other in ((pair.claim, pair.document), (pair.document, pair.claim))
        )
        links = [[float(one.text == other.text) for other in document] for one in claim]
        reliance = dict.fromkeys(INPUTS, 0.25)
        return Explanation(_verdict(pair), claim, document, links, None, None, None, reliance, None, 4, 3, self.changes)

    def _wait(self, key):
        self.asked.append(key)
        if key in self.held:
            assert self.held[key].wait(60)


def _verdict(pair):
    words = set(WORD.findall(pair.claim))
    sentences = [Passage(start, end, pair.document[start:end]) for start, end in split_sentences(pair.document[:9999])]
    best = max(sentences, key=lambda sentence: len(words & set(WORD.findall(sentence.text))))
    pictures = {"image_match": 0.99} if pair.both_images else {}
    ending = "Multimodal" if pair.both_images else "Text"
    if not words & set(WORD.findall(best.text)):
        return verdict_of(f"Insufficient_{ending}", [best], evidence_bears=False, **pictures)
    ours, theirs = NUMBER.search(pair.claim), NUMBER.search(pair.document, best.start, best.end)
    if ours and theirs and ours[0] != theirs[0]:
        disputed = [Disputed(*ours.span(), ours[0], "refute", Passage(*theirs.span(), theirs[0]))]
        return verdict_of("Refute", [best], disputed=disputed, **pictures)
    return verdict_of("Refute" if " not " in best.text else f"Support_{ending}", [best], **pictures)
