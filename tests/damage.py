"""Files as they arrive after an accident, for the property tests of every reader."""

import json
from contextlib import suppress

from hypothesis import strategies as st

from wordferry.core.errors import WordferryError

# What means something to one parser or another, and so reaches further than random bytes do.
MARKS = [bytes([byte]) for byte in b"\0\t\n\r \"#%&',-./09:;<=>@[\\]_{|}\x80\xff"]
MARKS += [b"\n\n", b"\xef\xbb\xbf", b"\xff\xff\xff\xff", b"\0\0\0\0", b"-1", b"1e999", b"null", b"[]", b"{}", b"9" * 30]


@st.composite
def damaged(draw, data):
    """`data`, which is bytes, after one to three accidents: it is cut, or a part is lost, doubled or replaced."""
    # Hypothesis favours small numbers, which would leave all but the start of a file alone.
    random = draw(st.randoms(use_true_random=True))
    for _ in range(draw(st.integers(1, 3))):
        start = random.randint(0, len(data))
        end = start + random.choice([1, 1, 2, 4, 16, 1 + len(data) // 4])
        before, part, after = data[:start], data[start:end], data[end:]
        mark = random.choice([*MARKS, *(random.randbytes(len(part)) for _ in range(10))])
        data = random.choice(
            [
                before,
                before + after,
                before + part + part + after,
                before + mark + after,
                before + mark + part + after,
                before + mark + data[start + len(mark) :],  # Of the same length, so that offsets still hold.
            ]
        )
    return data


def result_or_refusal():
    """Around a reader that is given a damaged file: any exception but a `WordferryError` fails the test."""
    return suppress(WordferryError)


@st.composite
def edited(draw, data):
    """`data`, which is JSON, with one value at any depth changed or left out, as a careless editor would."""
    random = draw(st.randoms(use_true_random=True))
    parent = root = json.loads(data)
    while True:
        key = random.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (isinstance(value := parent[key], dict | list) and value and random.random() < 0.9):
            break
        parent = value
    near = [value + 1, value - 1, value * 2] if isinstance(value, int | float) else []
    parent[key] = random.choice([None, True, False, 0, 1, -1, 0.5, 10**6, 10**30, "", "x", [], {}, ..., *near])
    if parent[key] is ...:
        del parent[key]
    return json.dumps(root).encode()
