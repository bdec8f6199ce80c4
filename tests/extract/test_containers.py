import gzip
import io
import random
from datetime import UTC, datetime

import pytest
from extract.samples import message, pdf, read, read_one, tarred, zipped

from findling.extract import Extracted, Limits, Reason
from findling.extract.content import Item
from findling.extract.mail import read_mailbox

SEPARATOR = b"From zoe@example.org Sun Mar  1 10:00:00 2026\n"


def texts(results):
    return {
        id.removeprefix("file!/"): one.document.text if isinstance(one, Extracted) else one.reason
        for id, one in results.items()
    }


def mailbox(*messages):
    return b"".join(SEPARATOR + bytes(one) + b"\n" for one in messages)


@pytest.mark.parametrize("compression", ["", "gz", "bz2", "xz"])
def test_archives_within_archives(compression):
    inner = zipped({"deep/b.txt": "beech", "bad.pdf": "%PDF-", "folder/": ""})
    members = {"./a.txt": b"ash", "in.zip": inner, "c.txt.gz": gzip.compress(b"cedar")}
    assert texts(read(tarred(members, compression))) == {
        "a.txt": "ash",
        "in.zip!/deep/b.txt": "beech",
        "in.zip!/bad.pdf": Reason.DAMAGED,
        "in.zip": "",
        "c.txt.gz!/c.txt": "cedar",
        "c.txt.gz": "",
        "file": "",
    }


@pytest.mark.parametrize("length", [1024, 1100, 1540])
def test_a_cut_archive_keeps_what_came_before_and_says_so(length):
    found = texts(read(tarred({"a": b"ash", "b": b"beech tree"})[:length]))
    assert (found["a"], found["file"]) == ("ash", Reason.DAMAGED)


def test_a_locked_zip_member_is_reported():
    data = bytearray(zipped({"a": "ash", "b": "beech"}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    assert texts(read(bytes(data))) == {"a": Reason.ENCRYPTED, "b": "beech", "file": ""}


def test_zip_names_in_a_local_code_page():
    name = "年度财务报告和预算说明.txt"
    stand_in = "x" * len(name.encode("gbk"))
    data = zipped({stand_in: "ash"}).replace(stand_in.encode(), name.encode("gbk"))
    assert texts(read(data))[name] == "ash"


def test_nesting_limit():
    data = b"ash"
    for _ in range(Limits().nesting):
        data = zipped({"a": data})
    assert "ash" in texts(read(data)).values()
    assert Reason.TOO_DEEP in texts(read(zipped({"a": data}))).values()


def test_expansion_limit_is_shared_by_all_members():
    limits = Limits(expansion_floor=1 << 20, expansion_ratio=1)
    inner = zipped({"a": "a " * 150_000})
    assert texts(read(zipped(dict.fromkeys("123", inner)), limits=limits))["file"] == ""
    results = read(zipped(dict.fromkeys("123456789", inner)), limits=limits)
    assert results["file"].reason is Reason.TOO_EXPANDED
    assert not any(id.startswith("file!/5") for id in results)


@pytest.mark.parametrize(
    ("limits", "reason"),
    [
        (Limits(file_bytes=1 << 20), Reason.TOO_LARGE),
        (Limits(expansion_floor=1 << 20, expansion_ratio=1), Reason.TOO_EXPANDED),
    ],
)
def test_a_member_declared_past_a_limit_is_not_unpacked(limits, reason):
    data = bytearray(zipped({"a": bytes(2 << 20)}))
    data[31:40] = b"\xff" * 9  # Unpacking it would find it damaged.
    assert read(bytes(data), limits=limits)["file!/a"].reason is reason


def test_message_fields():
    document = read_one(bytes(message("Grüße aus Köln", "Bis später")), "a.eml").document
    assert document.title == "Grüße aus Köln"
    assert document.text.splitlines()[0] == "Bis später"
    assert document.meta == "Zoë Marsh <zoe@example.org>"
    assert "finn@example.org" in document.text
    assert document.date == datetime(2026, 3, 1, 10, tzinfo=UTC)


def test_raw_utf8_in_headers_and_a_body_labelled_ascii():
    raw = "Subject: Grüße\nContent-Type: text/plain; charset=us-ascii\n\nBis später"
    document = read_one(raw, "a.eml").document
    assert (document.title, document.text) == ("Grüße", "Bis später")


def test_attachments():
    mail = message("Trip", "See these.")
    mail.add_alternative("<p>See <b>these</b>.<p>Only here", subtype="html")
    for word in ("ash", "beech"):
        mail.add_attachment(pdf([[word]]), "application", "octet-stream", filename="plän.pdf")
    mail.add_attachment(message("Old", "cedar"))
    found = texts(read(bytes(mail)))
    assert found["file"].startswith("See these.\nOnly here\n")
    assert (found["plän.pdf"], found["plän.pdf (2)"]) == ("ash\n", "beech\n")
    assert found["attachment.eml"].startswith("cedar")


def test_an_encrypted_message_keeps_its_headers():
    raw = "Subject: Plans\nContent-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nMIAG"
    result = read_one(raw, "a.eml")
    assert (result.document.title, result.omission[0]) == ("Plans", Reason.ENCRYPTED)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_mailbox(line_end):
    first = message("One", "ash\n\nFrom here on\nit is text\n>From quoted")
    results = read(mailbox(first, message("Two", "beech")).replace(b"\n", line_end), "Inbox")
    assert [one.document.title for one in results.values()] == ["One", "Two", ""]
    assert "From here on\nit is text\nFrom quoted" in results["file!/1"].document.text


def test_a_mailbox_is_streamed_and_split_anywhere(monkeypatch):
    monkeypatch.setattr("findling.extract.mail.MEGABYTE", 97)
    chance = random.Random(1)
    bodies = [b"Subject: a\n\n" + b"x" * chance.randrange(3000) for _ in range(200)]
    data = mailbox(*bodies)
    stream = io.BytesIO(data)
    members = iter(read_mailbox(Item(stream, len(data), "Inbox", "", Limits())).members)
    first = next(members)
    assert stream.tell() < 4000
    assert [one.open().read().rstrip() for one in (first, *members)] == [b.rstrip() for b in bodies]
