"""The installed wheel, on the files in CONDUCT_TEST_DATA."""

import hashlib
import json
import os
import sys
import threading
import unittest
from decimal import Decimal
from pathlib import Path

from conduct_verify import InputError, ToolCount, canonicalize, substrate_headers, verify

DATA = Path(os.environ["CONDUCT_TEST_DATA"])
KEYS = (DATA / "production/jwks.json").read_bytes()
BUNDLE = (DATA / "production/docs-688.json").read_text("utf-8")


class Wheel(unittest.TestCase):
    def test_production_bundles_are_valid_as_text_and_bytes(self) -> None:
        for name, usd in [
            ("aip-295", "548.31876"),
            ("aip-otel-exporter-180", "1.9472"),
            ("docs-688", "1.0274"),
            ("docs-728", "0.81739"),
        ]:
            text = (DATA / f"production/{name}.json").read_text("utf-8")
            head = json.loads(text)["statements"][-1]["head_sha"]
            for file in (text, text.encode(), bytearray(text.encode("utf-16"))):
                result = verify(file, KEYS, expected_head=head)
                self.assertEqual((result.valid, result.reasons, result.warnings), (True, [], []))
                self.assertIn("lineage truncated", [flag.flag for flag in result.flags])
                [conversation] = result.conversations
                self.assertEqual(conversation.cost and conversation.cost.usd, Decimal(usd))

    def test_a_conversation_has_its_stopped_tools(self) -> None:
        fixtures = DATA / "mnemom-fixtures"
        record = (fixtures / "golden-conduct-v2.json").read_bytes()
        [conversation] = verify(record, (fixtures / "jwks.json").read_bytes()).conversations
        stopped = [ToolCount("Bash", 2), ToolCount(None, 1), ToolCount("Write", 1)]
        self.assertEqual(conversation.stopped, stopped)

    def test_an_invalid_result_is_false_and_has_no_conversations(self) -> None:
        result = verify(BUNDLE.replace("102740", "1"), KEYS)
        self.assertFalse(result)
        self.assertEqual((result.reasons, result.conversations), (["0:signature_invalid"], []))

    def test_what_cannot_be_checked_raises(self) -> None:
        with self.assertRaisesRegex(InputError, "the key set: it is not a key set"):
            verify(KEYS, BUNDLE)
        with self.assertRaisesRegex(InputError, "not UTF-8 at line 1, column 2"):
            verify('"\ud800"', KEYS)
        with self.assertRaisesRegex(InputError, "lists file 1"):
            verify(BUNDLE, KEYS, lists="[")
        with self.assertRaisesRegex(TypeError, "not a dict"):
            verify(json.loads(BUNDLE), KEYS)

    def test_other_threads_run_during_a_check(self) -> None:
        bundle = json.loads(BUNDLE)
        bundle["statements"] *= 1000
        large, events = json.dumps(bundle).encode(), []

        def check() -> None:
            verify(large, KEYS)
            events.append("checked")

        # Python now changes threads only when one lets go of the GIL.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        thread = threading.Thread(target=check)
        thread.start()
        events.append("ran")
        thread.join()
        self.assertEqual(events, ["ran", "checked"])

    def test_canonicalize(self) -> None:
        self.assertEqual(canonicalize('{"b": 1.50, "a": "\\u00e9"}'), '{"a":"é","b":1.5}'.encode())

    def test_substrate_headers(self) -> None:
        path = DATA / "production/jwks.json"
        hashed = {"x-mnemom-lockfile-hash": hashlib.sha256(KEYS).hexdigest()}
        self.assertEqual(substrate_headers(KEYS), hashed)
        self.assertEqual(
            substrate_headers(str(path), sdk="my-agent/1.4.0"),
            {"x-mnemom-sdk-version": "my-agent@1.4.0", **hashed},
        )
