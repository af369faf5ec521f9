"""Runs a script in a page, in headless Chromium, through the DevTools protocol on a pipe."""

import itertools
import json
import subprocess
from pathlib import Path

# It reads descriptor 3 and writes 4, and may reach no host.
COMMAND = """exec chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
    --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=browser --window-size=1280,900 \
    --remote-debugging-pipe 3<&0 4>&1 >&2"""
UNTIL_DRAWN = """
    while (document.readyState !== "complete") await new Promise(requestAnimationFrame);
    for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
"""
COMPLAINTS = {"Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"}


class Connection:
    def __init__(self, process):
        self.process = process
        self.numbers = itertools.count()
        self.session = {}
        self.messages = []

    def wait_for(self, key, value):
        while not (found := [message for message in self.messages if message.get(key) == value]):
            text = b"".join(iter(self.read_byte, b"\0"))
            self.messages.append(json.loads(text))
        return found[0]

    def read_byte(self):
        byte = self.process.stdout.read(1)
        assert byte, "Chromium has ended"
        return byte

    def call(self, method, **params):
        request = {"id": next(self.numbers), "method": method, "params": params} | self.session
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        return self.wait_for("id", request["id"])["result"]


def evaluate(page, body):
    """What an async function with this body returns. Anything on the console fails the test."""
    with subprocess.Popen(COMMAND, shell=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        browser = Connection(process)
        tab = browser.call("Target.createTarget", url="about:blank")
        browser.session = browser.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ["Runtime", "Log"]:
            browser.call(f"{domain}.enable")
        browser.call("Page.navigate", url=Path(page).resolve().as_uri())
        expression = f"(async () => {{ {UNTIL_DRAWN} {body} }})()"
        answer = browser.call(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
    assert [message for message in browser.messages if message.get("method") in COMPLAINTS] == []
    assert "exceptionDetails" not in answer
    return answer["result"]["value"]
