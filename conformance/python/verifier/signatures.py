"""Signed bytes, and the Ed25519 check (spec/signatures.md)."""

from base64 import urlsafe_b64decode

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from .canonical import canonical
from .reading import Object
from .shapes import matching

is_signature = matching(r"[A-Za-z0-9_-]{85}[AQgw]")  # SIG-ALPHABET, SIG-SPELLING

_P = 2**255 - 19
_ORDER_8_Y = 0x05FC536D880238B13933C6D305ACDFD5F098EFF289F4C345B027B2C28F95E826
# A point and its negation share their y, so five values cover all eight points of small order.
_SMALL_ORDER_YS = (1, _P - 1, 0, _ORDER_8_Y, _P - _ORDER_8_Y)


def signed_bytes(statement: Object) -> bytes:
    """SIG-BYTES"""
    return canonical({name: value for name, value in statement.items() if name != "signature"})


def signature_holds(signature: str, key: bytes, message: bytes) -> bool:
    r_and_s = urlsafe_b64decode(signature + "==")
    # OpenSSL accepts points of small order, which SIG-KEY-POINT and SIG-R-POINT do not.
    if _has_small_order(key) or _has_small_order(r_and_s[:32]):
        return False
    try:
        # It does the rest: SIG-SCALAR, decoding the key, and the cofactorless SIG-EQUATION.
        Ed25519PublicKey.from_public_bytes(key).verify(r_and_s, message)
    except InvalidSignature:
        return False
    return True


def _has_small_order(point: bytes) -> bool:
    return int.from_bytes(point, "little") % 2**255 % _P in _SMALL_ORDER_YS
