"""From a term or a stem to its posting list in a field."""

import cython
from cython import address, size_t
from cython.cimports.findling.native.machine import i64
from cython.cimports.findling.native.strings import Text, text_of
from cython.cimports.findling.storage.lexicon import Lexicon
from cython.cimports.findling.storage.mapped import Column, MappedFile
from cython.cimports.findling.storage.postings import PostingList, open_postings


@cython.final
@cython.cclass
class TermIndex:
    """The sorted terms and the stems that the fields of one file share."""

    def __init__(self, file: MappedFile) -> None:
        self.file = file
        self.terms = Lexicon(file, "terms")
        self.stems = Lexicon(file, "stems")
        self.member_starts = file.framed("stems.member_starts")
        self.members = file.packed("stems.members")
        self.frequencies = file.packed("terms.frequencies")

    def forms(self, stem: size_t) -> list:
        """The numbers of the terms that have this stem."""
        start: size_t = self.file.read_in_frame(address(self.member_starts), stem)
        end: size_t = self.file.read_in_frame(address(self.member_starts), stem + 1)
        if end > start + self.terms.count:
            self.file.fail("a stem has more forms than there are terms")
        i: size_t
        return [self.file.read(address(self.members), i) for i in range(start, end)]

    def frequency(self, term: size_t) -> int:
        """How many documents hold the term, in the field where most do."""
        return self.file.read(address(self.frequencies), term)

    def commonest(self, terms: object, count: size_t) -> list[int]:
        """The `count` terms of a range that the most documents hold, and perhaps some more."""
        best: list = []
        least: i64 = 0
        term: size_t
        for term in range(cython.cast(size_t, terms.start), cython.cast(size_t, terms.stop)):
            documents: i64 = self.file.read(address(self.frequencies), term)
            if documents > least:
                best.append((-documents, term))
                if cython.cast(size_t, len(best)) == 2 * count:
                    best = sorted(best)[:count]
                    least = -best[count - 1][0]
        return [pair[1] for pair in best]


@cython.final
@cython.cclass
class FieldIndex:
    """Its lists are numbered as the terms are, and those of the stems follow."""

    def __init__(self, words: TermIndex, name: str) -> None:
        file: MappedFile = words.file
        self.words, self.name = words, name
        self.doc_count = file.facts["documents"]
        self.total_length = file.facts["fields"][name]["words"]
        self.filled = file.facts["fields"][name]["documents"]
        self.average_length = cython.cast(cython.double, self.total_length) / self.filled
        self.lists = file.section(f"{name}.postings")
        self.starts = file.framed(f"{name}.starts")
        self.spare_tools = []

    def postings(self, number: size_t) -> PostingList:
        """The list, or None if it is empty."""
        file: MappedFile = self.words.file
        data: Text
        file.piece(self.lists, address(self.starts), number, address(data))
        if not data.size:
            return None
        file.verify(data.data, data.size)
        opened: PostingList = open_postings(file, data, self.doc_count)
        if opened is None:
            file.fail("a posting list is malformed")
        return opened

    def term_postings(self, term: bytes) -> PostingList:
        number: i64 = self.words.terms.lookup(text_of(term))
        return None if number < 0 else self.postings(number)

    def stem_postings(self, stem: size_t) -> PostingList:
        """The union of the stem's forms, which has no positions unless there is just one."""
        found: PostingList = self.postings(self.words.terms.count + stem)
        if found is None:
            for form in self.words.forms(stem):
                found = self.postings(form)
                if found is not None:
                    break
        return found

    def lengths(self) -> Column:
        if self._lengths is None:
            self._lengths = Column(self.words.file, f"{self.name}.lengths")
        return self._lengths

    def peaks(self) -> Column:
        """Each document's highest count of any word, or 0 where that is 1."""
        if self._peaks is None:
            self._peaks = Column(self.words.file, f"{self.name}.peaks")
        return self._peaks

    def verify(self) -> None:
        """Open every list, and see that its documents are distinct and in range."""
        number: size_t
        for number in range(self.words.terms.count + self.words.stems.count):
            found: PostingList = self.postings(number)
            if found is not None and not found.is_ordered():
                self.words.file.fail("a posting list is out of order")
