"""Runs the tempest modules named in the arguments, and prints one line of JSON for each outcome."""

import json
import sys
import time
import types
import unittest

from tempest.lib.services.network import subnets_client

# Debian's tempest sleeps for 10 seconds whenever it deletes a subnet.
subnets_client.time = types.SimpleNamespace(sleep=lambda _: time.sleep(0.01))


def report(test, outcome, detail=""):
    name = test.id().split("[")[0].replace("tempest.api.", "")
    print(json.dumps({"name": name, "outcome": outcome, "detail": detail}), flush=True)


class Result(unittest.TestResult):
    def addSuccess(self, test):
        report(test, "passed")

    def addSkip(self, test, reason):
        report(test, "skipped", reason)

    def addError(self, test, error):
        report(test, "failed", self._exc_info_to_string(error, test)[-3000:])

    addFailure = addError


for module in sys.argv[1:]:
    unittest.defaultTestLoader.loadTestsFromName(f"tempest.api.{module}").run(Result())
