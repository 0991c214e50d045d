"""An SMTP server on loopback: mail_server.py FOLDER PORT plain|starttls|smtps

It appends each message to FOLDER/mail as a line of JSON, decoded as a mail reader would. With TLS it uses
FOLDER/server.pem and server.key, and demands the user "ann" with the password "hunter2".
It defers "grey@" until FOLDER/known exists, and refuses a message with the word "lottery".
"""

import email
import email.policy
import json
import logging
import signal
import ssl
import sys
from pathlib import Path

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

folder, port, mode = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]


class Mailbox:
    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 no such user"
        if address.startswith("grey@") and not (folder / "known").exists():
            return "450 greylisted"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if b"lottery" in envelope.content:
            return "550 content refused"
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        mail = {
            "recipients": " ".join(envelope.rcpt_tos),
            "headers": {name: str(value) for name, value in message.items()},
            "body": message.get_body(["plain"]).get_content().replace("\r\n", "\n"),
            "ascii": envelope.content.isascii(),
            "encrypted": server.transport.get_extra_info("ssl_object") is not None,
        }
        with (folder / "mail").open("a") as out:
            out.write(json.dumps(mail) + "\n")
        return "250 OK"


def authenticate(server, session, envelope, mechanism, given):
    return AuthResult(success=(given.login, given.password) == (b"ann", b"hunter2"), handled=False)


logging.disable()
options = {}
if mode != "plain":
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem", folder / "server.key")
    options = {"authenticator": authenticate, "auth_required": True}
    if mode == "smtps":
        options |= {"ssl_context": context, "auth_require_tls": False}
    else:
        options |= {"tls_context": context, "require_starttls": True}
Controller(Mailbox(), "127.0.0.1", port, ready_timeout=60, data_size_limit=4000, **options).start()
(folder / "ready").write_text("yes")
signal.pause()
