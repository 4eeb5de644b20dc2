"""Starts a fake cloud, stages an outage over HTTP, and watches a client meet it.

Usage: python3 stage_fault.py hcloud|openstack [the command that runs mooring]
"""

import json
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

cloud, *mooring = sys.argv[1:] or sys.exit(__doc__)
http = build_opener(ProxyHandler({}))  # A proxy could not reach our loopback.


def send(method, url, body=None, headers={}):
    data = None if body is None else json.dumps(body).encode()
    headers = {"Content-Type": "application/json", **headers}
    return http.open(Request(url, data, headers, method=method), timeout=30)


def list_servers(env):
    """The client under test. It knows only the variables that a real cloud would need."""
    if cloud == "hcloud":
        url, headers = env["HCLOUD_ENDPOINT"], {"Authorization": "Bearer " + env["HCLOUD_TOKEN"]}
    else:
        domain = {"name": env["OS_USER_DOMAIN_NAME"]}
        user = {"name": env["OS_USERNAME"], "password": env["OS_PASSWORD"], "domain": domain}
        identity = {"methods": ["password"], "password": {"user": user}}
        scope = {"project": {"name": env["OS_PROJECT_NAME"], "domain": domain}}
        login = send("POST", env["OS_AUTH_URL"] + "/auth/tokens", {"auth": {"identity": identity, "scope": scope}})
        nova = next(entry for entry in json.load(login)["token"]["catalog"] if entry["type"] == "compute")
        url, headers = nova["endpoints"][0]["url"], {"X-Auth-Token": login.headers["X-Subject-Token"]}
    try:
        return sorted(server["name"] for server in json.load(send("GET", url + "/servers", None, headers))["servers"])
    except HTTPError as error:
        return error.code


command = [*(mooring or ["mooring"]), "fake", cloud, "--servers", "1", "-o", "json"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
    try:
        # When it is ready, the fake prints one JSON object, whose last line is "}".
        lines = []
        while lines[-1:] != ["}\n"]:
            lines.append(process.stdout.readline() or sys.exit("The fake did not start."))
        fake = json.loads("".join(lines))
        control, env = fake["url"] + "/_fake", fake["env"]

        send("POST", control + "/servers", {"name": "worker-1"})
        send("POST", control + "/faults", {"path": "/servers", "status": 503, "times": "Infinity"})
        print("In the outage:", list_servers(env))

        send("DELETE", control + "/faults")
        print("After it:", list_servers(env))
        log = json.load(send("GET", control + "/requests"))
        print("The fake answered:", [entry["status"] for entry in log if entry["path"].endswith("/servers")])

        send("POST", control + "/reset")
        print("After a reset:", list_servers(env))
    finally:
        process.terminate()
