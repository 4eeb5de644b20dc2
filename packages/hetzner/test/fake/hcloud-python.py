"""Ordinary work with Hetzner's Python client. It prints what it then reads, as JSON."""

import json
import sys

from hcloud import APIException, Client
from hcloud.datacenters.domain import Datacenter
from hcloud.firewalls.domain import FirewallRule
from hcloud.images.domain import Image
from hcloud.load_balancer_types.domain import LoadBalancerType
from hcloud.load_balancers.domain import LoadBalancerService, LoadBalancerTarget
from hcloud.networks.domain import NetworkSubnet

endpoint, token, public_key = sys.argv[1:]
# The client reads no variable: without api_endpoint it calls the real cloud.
client = Client(token=token, api_endpoint=endpoint, poll_interval=0.01)


def wait(*actions):
    for action in actions:
        action.wait_until_finished()


def refusal(call):
    try:
        call()
    except APIException as error:
        return f"{error.code}: {error.message}"


place = client.locations.get_by_name("fsn1")
key = client.ssh_keys.create("admin", public_key)
network = client.networks.create(
    "private", "172.16.0.0/16", subnets=[NetworkSubnet("172.16.1.0/24", "cloud", "eu-central")]
)
firewall = client.firewalls.create("ssh", rules=[FirewallRule("in", "tcp", ["0.0.0.0/0"], "22")]).firewall
group = client.placement_groups.create("spread", "spread").placement_group
made = client.servers.create(
    "web",
    client.server_types.get_by_name("cx23"),
    Image(name="debian-13"),
    location=place,
    ssh_keys=[key],
    networks=[network],
    firewalls=[firewall],
    labels={"role": "web"},
)
server = made.server
wait(made.action, *made.next_actions)

made = client.volumes.create(10, "data", server=server, format="ext4")
volume = made.volume
wait(made.action, *made.next_actions)
wait(volume.resize(20))
floating = client.floating_ips.create("ipv4", home_location=place).floating_ip
wait(floating.assign(server))

wait(server.power_off())
wait(server.add_to_placement_group(group))
wait(server.public_net.primary_ipv4.unassign())
server.public_net.primary_ipv4.delete()
address = client.primary_ips.create("ipv4", Datacenter(name="fsn1-dc14"), "kept").primary_ip
wait(address.assign(server.id, "server"))
wait(server.change_type(client.server_types.get_by_name("cx33"), upgrade_disk=False))
made = server.create_image("base")
wait(made.action)

made = client.load_balancers.create("front", LoadBalancerType(name="lb11"), location=place, network=network)
balancer = made.load_balancer
wait(made.action)
wait(balancer.add_service(LoadBalancerService(protocol="http")))
wait(balancer.add_target(LoadBalancerTarget(type="server", server=server)))

[server] = client.servers.get_all(label_selector="role=web")
seen = {
    "server": [server.status, server.server_type.name, server.private_net[0].ip, server.placement_group.name],
    "address": server.public_net.primary_ipv4.name,
    "firewalls": [each.firewall.name for each in server.public_net.firewalls],
    "volumes": [each.size for each in server.volumes],
    "snapshots": [each.created_from.name for each in client.images.get_all(type=["snapshot"])],
    "targets": [each.server.name for each in client.load_balancers.get_by_name("front").targets],
    "firstAction": server.get_actions(sort=["id"])[0].command,
    "attached": refusal(volume.delete),
    "missing": refusal(server.request_console),
}

wait(server.delete())
for resource in [balancer, volume, floating, address, firewall, group, network, key]:
    resource.delete()
print(json.dumps(seen))
