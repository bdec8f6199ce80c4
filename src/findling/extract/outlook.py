"""Outlook's .msg files."""

from collections.abc import Iterator
from functools import partial
from io import BytesIO

from oxmsg import Message

from findling.extract.content import Content, Item, Member
from findling.extract.dates import parse_date
from findling.extract.html import read_fragment
from findling.extract.mail import compose, decode_header
from findling.extract.results import Reason

_COMPRESSED_RTF_BODY = 0x1009  # PidTagRtfCompressed


def read_outlook(item: Item) -> Content:
    message = Message.load(item.data())
    body = message.body or read_fragment(message.html_body or "").text
    recipients = ", ".join(f"{one.name} <{one.email_address}>" for one in message.recipients)
    addresses = {"From": decode_header(str(message.sender or "")), "To": recipients}
    content = compose(message.subject, addresses, body)
    content.date = parse_date(message.sent_date)
    content.members = list(_attachments(message))
    if others := len(message.attachments) - len(content.members):
        content.omission = Reason.UNSUPPORTED, f"{others} attached items are not files"
    if not body and message.properties.binary_prop_value(_COMPRESSED_RTF_BODY):
        content.omission = Reason.UNSUPPORTED, "its body exists only as compressed RTF"
    return content


def _attachments(message: Message) -> Iterator[Member]:
    for attachment in message.attachments:
        if attachment.attached_by_value and attachment.file_bytes is not None:
            name = (attachment.file_name or "attachment").replace("/", "_")
            yield Member(name, partial(BytesIO, attachment.file_bytes))
