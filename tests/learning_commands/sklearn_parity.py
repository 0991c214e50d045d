"""Checks the `sklearn` analyzer against scikit-learn. Usage: sklearn_parity.py PATH_TO_ODDLINE"""

import io
import json
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction.text import TfidfVectorizer

ODDLINE = sys.argv.pop(1)
TOLERANCE = 1e-6

AWKWARD = [
    "GET /a/user_id=7 from 10.0.0.12 can't Größe",
    "",
    "a b c ! ?",
    "İstanbul ΟΔΟΣ ΣΑΣ STRAẞE ǅungla ﬁnal",
    "cafe\u0301s café CAFÉ naïve Ångström",
    "x² ½½ ⅣⅤ ٣٤ １２ __init__ a‿b",
    "磁盘已满 ディスク 디스크 डिस्क भरा",
    "𝐀𝐁 😀😀 ok😀ok tab\there no\u00a0break zero\u200dwidth",
]
SENTENCE = "the disk is not full The DISK error on node retry mount of lost link peer timed out"
WORDS = SENTENCE.split()


def sample_documents():
    seeded = random.Random(1)
    falling = [1 / rank for rank in range(1, len(WORDS) + 1)]
    return AWKWARD + [" ".join(seeded.choices(WORDS, falling, k=seeded.randint(1, 12))) for _ in range(72)]


DOCUMENTS = sample_documents()


def oddline(*arguments, lines):
    text = "".join(line + "\n" for line in lines)
    return subprocess.run(
        [ODDLINE, *arguments], input=text.encode(), stdout=subprocess.PIPE, check=True
    ).stdout


class Parity(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def assert_same(self, output, reference, matrix):
        names = reference.get_feature_names_out()
        rows = [json.loads(line)["terms"] for line in output.splitlines()]
        for ours, theirs in zip(rows, matrix, strict=True):
            expected = dict(zip(names[theirs.indices], theirs.data, strict=True))
            self.assertEqual(ours.keys(), expected.keys())
            for term, value in expected.items():
                self.assertAlmostEqual(ours[term], value, delta=TOLERANCE, msg=term)

    def test_options(self):
        stop_words = self.folder / "stop-words"
        stop_words.write_text("the\nis\nof\n")
        for flags, options in [
            ("", {}),
            ("--keep-case", {"lowercase": False}),
            ("--strip-accents", {"strip_accents": "unicode"}),
            ("--ngrams 2", {"ngram_range": (1, 2)}),
            ("--ngrams 2-3", {"ngram_range": (2, 3)}),
            (
                f"--ngrams 2 --stop-words {stop_words}",
                {"ngram_range": (1, 2), "stop_words": ["the", "is", "of"]},
            ),
            ("--min-df 3", {"min_df": 3}),
            ("--min-df 0.1 --max-df 0.5", {"min_df": 0.1, "max_df": 0.5}),
            ("--max-df 1", {"max_df": 1}),
            ("--max-features 3", {"max_features": 3}),
            ("--tf binary", {"binary": True}),
            ("--tf sublinear", {"sublinear_tf": True}),
            ("--idf none", {"use_idf": False}),
            ("--idf plain-plus-one", {"smooth_idf": False}),
            ("--norm none", {"norm": None}),
            (
                "--ngrams 3 --min-df 2 --tf sublinear --idf plain-plus-one --norm none",
                {"ngram_range": (1, 3), "min_df": 2, "sublinear_tf": True, "smooth_idf": False, "norm": None},
            ),
        ]:
            with self.subTest(flags):
                reference = TfidfVectorizer(**options)
                output = oddline(
                    "vectorize", "--analyzer", "sklearn", "--json", *flags.split(), lines=DOCUMENTS
                )
                self.assert_same(output, reference, reference.fit_transform(DOCUMENTS))

    def test_a_model_transforms_unseen_text(self):
        model, known = self.folder / "model", DOCUMENTS[20:]
        rows = [json.dumps({"label": "disk" in text, "text": text}) for text in known]
        oddline("train", "-", "--analyzer", "sklearn", "--model", model, lines=rows)
        reference = TfidfVectorizer().fit(known)
        output = oddline("vectorize", "--model", model, lines=DOCUMENTS)
        self.assert_same(output, reference, reference.transform(DOCUMENTS))

    def test_svmlight_has_the_same_columns(self):
        vocabulary = self.folder / "vocabulary"
        output = oddline(
            "vectorize", "--analyzer", "sklearn", "--svmlight", "--vocabulary", vocabulary, lines=DOCUMENTS
        )
        ours, _ = load_svmlight_file(io.BytesIO(output), zero_based=False)
        reference = TfidfVectorizer()
        self.assertLess(abs(ours - reference.fit_transform(DOCUMENTS)).max(), TOLERANCE)
        self.assertEqual(
            vocabulary.read_text(encoding="utf-8").splitlines(), list(reference.get_feature_names_out())
        )


if __name__ == "__main__":
    unittest.main()
