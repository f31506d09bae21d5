"""The shapes of models that are tables with a row for each term. A library or a kernel fits them, and not the loop."""

from typing import Literal

from pydantic import Field

from wordferry.core.progress import counted
from wordferry.core.shape import MAX_LENGTH, Shapes, Silent


class TableShape(Silent):
    max_length: int = Field(default=MAX_LENGTH, exclude=True)  # a text is read whole


class LinearShape(TableShape):
    """A weight for each term and label, on TF-IDF."""

    network: Literal["linear"] = "linear"
    vocabulary: int = Field(default=400_000, ge=1, le=1_000_000)
    width: int = Field(default=8, exclude=True)
    word_ngrams: int = Field(default=2, ge=1, le=5)
    letter_ngrams: int = Field(default=5, ge=0, le=8)  # the longest inside a word, from 3 on
    loss: Literal["svm", "logistic", "perceptron"] = "svm"
    penalty: Literal["l2", "l1", "elastic"] = "l2"
    looseness: float = Field(default=0.0, ge=0)  # scikit-learn's C; 0 tries several
    naive_bayes: bool | None = None  # scale each term by its log-count ratio (Wang and Manning, 2012); None tries both

    def outer_shapes(self) -> Shapes:
        return {"embedding": (self.vocabulary, self.outputs), "idf": (self.vocabulary,), "bias": (self.outputs,)}

    @property
    def summary(self) -> str:
        loss = {"svm": "linear SVM", "logistic": "logistic regression", "perceptron": "perceptron"}[self.loss]
        penalty = [f"{self.penalty} penalty"] * (self.loss != "perceptron")
        return self._named(f"{loss} on TF-IDF", *penalty, *["naive Bayes scaling"] * bool(self.naive_bayes))


class VectorShape(TableShape):
    network: Literal["vectors"] = "vectors"
    vocabulary: int = Field(default=200_000, ge=1, le=1_000_000)
    width: int = Field(default=100, ge=1, le=8192)
    method: Literal["skipgram", "cbow", "fasttext", "glove", "cooccurrence", "tfidf"] = "skipgram"
    window: int = Field(default=5, ge=1, le=100)  # on each side
    phrases: bool = False
    buckets: int = Field(default=0, ge=0, le=10_000_000)  # of fastText's letter n-grams; 0 suits the vocabulary

    def outer_shapes(self) -> Shapes:
        pieces: Shapes = {"ngram_table": (self.buckets, self.width)} if self.method == "fasttext" else {}
        return super().outer_shapes() | pieces

    @property
    def summary(self) -> str:
        return self._named(f"word vectors by {self.method}", f"width {self.width}", *["phrases"] * self.phrases)


class DocumentShape(TableShape):
    """Doc2Vec's distributed bag of words (Le and Mikolov, 2014). The table is its output layer."""

    network: Literal["doc2vec"] = "doc2vec"
    vocabulary: int = Field(default=200_000, ge=1, le=1_000_000)
    width: int = Field(default=128, ge=8, le=8192)

    def outer_shapes(self) -> Shapes:
        return super().outer_shapes() | {"counts": (self.vocabulary,)}

    @property
    def summary(self) -> str:
        return self._named("Doc2Vec", f"width {self.width}")


class TopicShape(TableShape):
    network: Literal["lda"] = "lda"
    vocabulary: int = Field(default=50_000, ge=1, le=1_000_000)
    width: int = Field(default=8, exclude=True)
    topics: int = Field(default=20, ge=2, le=1000)

    def outer_shapes(self) -> Shapes:
        """Each word's probability in each topic, the prior of a document's mix, and the topics' shares."""
        return {"embedding": (self.vocabulary, self.topics), "prior": (self.topics,), "shares": (self.topics,)}

    @property
    def summary(self) -> str:
        return f"LDA, {counted(self.topics, 'topic')}"
