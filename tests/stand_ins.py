"""Local stand-ins for a Schema Registry's REST API and for an OAuth token endpoint."""

import base64
import json
import re
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit


class StandIn:
    """A server on 127.0.0.1. `login` is a (name, password) that it asks for; `down` gives 503."""

    def __init__(self, login=None, tls=None):
        self.login, self.down, self.calls = login, False, 0
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, value = stand_in._answer(self.path, self.headers["Authorization"], body)
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(value).encode())

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01]).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path, authorization, body):
        self.calls += 1
        if self.down:
            return 503, {"error_code": 50301, "message": "down"}
        if (
            self.login
            and authorization != f"Basic {base64.b64encode(':'.join(self.login).encode()).decode()}"
        ):
            return 401, {"error_code": 401, "message": "Unauthorized"}
        url = urlsplit(path)
        return self.answer(unquote(url.path), parse_qs(url.query), body)


class Registry(StandIn):
    """Registers and looks up schemas. It checks neither them nor their compatibility."""

    def __init__(self, **options):
        super().__init__(**options)
        self.schemas, self.subjects = [], {}

    def answer(self, path, query, body):
        if found := re.fullmatch("/subjects/([^/]+)(/versions)?", path):
            sent = json.loads(body)
            schema = {"schema": sent["schema"], "references": sent.get("references") or []}
            if sent.get("schemaType", "AVRO") != "AVRO":
                schema["schemaType"] = sent["schemaType"]
            if schema not in self.schemas:
                self.schemas.append(schema)
            number, versions = (
                self.schemas.index(schema) + 1,
                self.subjects.setdefault(found[1], []),
            )
            if number not in versions:
                versions.append(number)
            return self._version(found[1], versions.index(number) + 1, {"format": ["serialized"]})
        if found := re.fullmatch("/subjects/([^/]+)/versions/([0-9]+)", path):
            return self._version(found[1], int(found[2]), query)
        if found := re.fullmatch("/schemas/(?:ids/([0-9]+)|guids/(.+))", path):
            return self._schema(int(found[1] or uuid.UUID(found[2]).int), query)
        return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}

    def _version(self, subject, version, query):
        number = self.subjects[subject][version - 1]
        names = {"id": number, "guid": str(uuid.UUID(int=number)), "subject": subject}
        return 200, self._schema(number, query)[1] | names | {"version": version}

    def _schema(self, number, query):
        if not 1 <= number <= len(self.schemas):
            return 404, {"error_code": 40403, "message": f"Schema {number} not found"}
        schema = self.schemas[number - 1]
        if schema.get("schemaType") == "PROTOBUF" and query.get("format") != ["serialized"]:
            return 200, schema | {"schema": 'syntax = "proto3"; // and so on'}
        return 200, schema


def unsigned_token(subject="app", life_s=600):
    """Which a broker takes if it has no other validator."""
    parts = [
        {"alg": "none"},
        {"sub": subject, "iat": time.time() - 60, "exp": time.time() + life_s},
    ]
    encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode() for part in parts]
    return "".join(part.rstrip("=") + "." for part in encoded)


class TokenEndpoint(StandIn):
    """Grants tokens for client credentials. `forms` has what it was asked."""

    def __init__(self, life_s=600, **options):
        super().__init__(**options)
        self.life_s, self.forms = life_s, []

    def answer(self, path, query, body):
        self.forms.append(parse_qs(body.decode()))
        return 200, {"access_token": unsigned_token(life_s=self.life_s), "expires_in": self.life_s}
