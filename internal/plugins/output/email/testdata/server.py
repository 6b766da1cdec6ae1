"""An SMTP server that requires STARTTLS and a login, and prints each mail as Python reads it."""

import asyncio
import email
import email.policy
import json
import ssl
import sys

from aiosmtpd.smtp import SMTP, AuthResult


class Printer:
    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        parts = [[p.get_content_type(), p.get_filename(), p.get_payload(decode=True).decode()] for p in mail.walk() if not p.is_multipart()]
        headers = {name: mail[name] for name in ("From", "To", "Cc", "Bcc", "Reply-To", "Subject")}
        print(json.dumps({"from": envelope.mail_from, "to": envelope.rcpt_tos, "headers": headers, "parts": parts}), flush=True)
        return "250 OK"


def authenticate(server, session, envelope, mechanism, login):
    return AuthResult(success=(login.login, login.password) == (b"alerts", b"secret"), handled=False)


async def main():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[1], sys.argv[2])
    server = await asyncio.get_running_loop().create_server(
        lambda: SMTP(Printer(), hostname="test", tls_context=context, require_starttls=True, auth_required=True, authenticator=authenticate),
        "127.0.0.1",
        0,
    )
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
