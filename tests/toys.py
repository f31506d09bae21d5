"""Small model-written corpora with a rule to learn."""

import random

TOPICS = {
    "fruit": ["apple", "pear", "plum", "cherry", "melon", "grape", "lemon", "peach"],
    "tools": ["hammer", "saw", "drill", "chisel", "wrench", "pliers", "spade", "clamp"],
    "birds": ["robin", "swan", "heron", "finch", "eagle", "raven", "stork", "wren"],
}
FILLERS = ["the", "a", "we", "see", "some", "here", "and", "one", "of", "that"]
PEOPLE, PLACES = ["Ada Lind", "Bo", "Cem van Dijk", "Dana"], ["Oslo", "New Delhi", "Lima"]


def sentence(draw, *topics, size=2):
    words = draw.choices(FILLERS, k=4) + [word for topic in topics for word in draw.sample(TOPICS[topic], size)]
    return " ".join(draw.sample(words, len(words)))


def labelled(count, seed=0, size=2):
    draw = random.Random(seed)
    return [(topic, sentence(draw, topic, size=size)) for topic in draw.choices(list(TOPICS), k=count)]


def tagged(count, seed=0):
    """Sentences of (word, IOB2 tag)."""
    draw, sentences = random.Random(seed), []
    for _ in range(count):
        parts = [
            (draw.choice(PEOPLE), "PER"),
            (draw.choice(PLACES), "LOC"),
            *((x, "") for x in draw.sample(FILLERS, 4)),
        ]
        sentences.append(
            [
                (word, f"{'I' if place else 'B'}-{kind}" if kind else "O")
                for text, kind in [*draw.sample(parts, len(parts)), (".", "")]
                for place, word in enumerate(text.split())
            ]
        )
    return sentences


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join((row if isinstance(row, str) else "\t".join(row)) + "\n" for row in rows), "utf-8")
    return path


def write_conll(path, sentences):
    return write(path, (row for words in sentences for row in [*words, ""]))
