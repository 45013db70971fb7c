"""HTTP authentication challenges: Basic (RFC 7617) and Digest (RFC 7616)."""

import hashlib
import re
import secrets
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import quote

# Strongest first.
_HASH_NAMES = {"SHA-512-256": "sha512_256", "SHA-256": "sha256", "MD5": "md5"}
# A scheme, or one of its parameters (RFC 9110, 11.2). A header may hold several challenges.
_SCHEME_OR_PARAMETER = re.compile(r'([\w!#$%&*+.^|~-]++)(?:\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"?|([^\s,]*+)))?')


@dataclass(slots=True)
class AuthChallenge:
    """A WWW-Authenticate challenge. Values are decoded as Latin-1, so that they are sent back unchanged."""

    scheme: str
    parameters: dict[str, str] = field(default_factory=dict)
    # The number of requests that have used this nonce.
    nonce_count: int = 0

    @property
    def algorithm(self) -> str:
        return self.parameters.get("algorithm", "MD5").upper().removesuffix("-SESS")

    def build_authorization(self, username: str, password: str, method: str, target: str, body: bytes = b"") -> bytes:
        """Return the Authorization header for a request with this `method`, request `target` and `body`."""
        if self.scheme == "basic":
            return b"Basic " + b64encode(f"{username}:{password}".encode())
        self.nonce_count += 1
        parameters = self.parameters
        realm, nonce, client_nonce, nonce_count = (
            parameters.get("realm", ""),
            parameters["nonce"],
            _generate_client_nonce(),
            f"{self.nonce_count:08x}",
        )
        qop_options = [option.strip().lower() for option in parameters.get("qop", "").split(",")]
        qop = next((option for option in ("auth", "auth-int") if option in qop_options), None)
        credentials_hash = self._hash_parts(username.encode(), realm, password.encode())
        if parameters.get("algorithm", "").upper().endswith("-SESS"):
            credentials_hash = self._hash_parts(credentials_hash, nonce, client_nonce)
        request_hash = (
            self._hash_parts(method, target, self._hash_parts(body))
            if qop == "auth-int"
            else self._hash_parts(method, target)
        )
        # Without qop, use the RFC 2069 form, which old servers still require.
        response_hash = self._hash_parts(
            credentials_hash, nonce, *((nonce_count, client_nonce, qop) if qop else ()), request_hash
        )

        quoted = {"realm": realm, "nonce": nonce, "uri": target, "response": response_hash}
        unquoted = {"algorithm": parameters["algorithm"]} if "algorithm" in parameters else {}
        if parameters.get("userhash", "").lower() == "true":
            quoted["username"], unquoted["userhash"] = self._hash_parts(username.encode(), realm), "true"
        elif username.isascii() and username.isprintable():
            quoted["username"] = username
        else:
            unquoted["username*"] = "UTF-8''" + quote(username, safe="")
        if "opaque" in parameters:
            quoted["opaque"] = parameters["opaque"]
        if qop:
            quoted["cnonce"] = client_nonce
            unquoted |= {"qop": qop, "nc": nonce_count}
        fields = {name: '"' + re.sub(r'(["\\])', r"\\\1", value) + '"' for name, value in quoted.items()} | unquoted
        return ("Digest " + ", ".join(f"{name}={value}" for name, value in fields.items())).encode("latin-1")

    def _hash_parts(self, *parts: str | bytes) -> str:
        data = b":".join(part if isinstance(part, bytes) else part.encode("latin-1") for part in parts)
        return hashlib.new(_HASH_NAMES[self.algorithm], data).hexdigest()


def select_challenge(headers: Iterable[bytes], scheme: str) -> AuthChallenge | None:
    """Return the strongest supported challenge of `scheme` in `headers`, or None. Digest never falls back to Basic."""
    challenges: list[AuthChallenge] = []
    for item in _SCHEME_OR_PARAMETER.finditer(b", ".join(headers).decode("latin-1")):
        name, quoted, token = item.groups()
        if quoted is None and token is None:
            challenges.append(AuthChallenge(name.lower()))
        elif challenges:
            challenges[-1].parameters[name.lower()] = token if quoted is None else re.sub(r"\\(.)", r"\1", quoted)
    supported = [
        challenge
        for challenge in challenges
        if challenge.scheme == scheme
        and challenge.algorithm in _HASH_NAMES
        and (scheme == "basic" or "nonce" in challenge.parameters)
    ]
    return min(supported, key=lambda challenge: list(_HASH_NAMES).index(challenge.algorithm), default=None)


def _generate_client_nonce() -> str:
    return secrets.token_hex(16)
