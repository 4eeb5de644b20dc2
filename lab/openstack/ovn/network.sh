# The data plane: OVN, a switch for each compute host, and a network namespace for each plugged server.

# ovsdb NAME SCHEMA SOCKET
ovsdb() {
  [[ -e $LAB_DIR/$1.db ]] || ovsdb-tool create "$LAB_DIR/$1.db" "$2"
  start "$1" ovsdb-server "$LAB_DIR/$1.db" --remote="punix:$3" --unixctl="$3.ctl"
  await "$1" ovsdb-client list-dbs "unix:$3"
}
vsctl() { ovs-vsctl --timeout=60 --db="unix:/run/$1/db.sock" "${@:2}"; }
netns() { [[ -e /run/netns/$1 ]] || { ip netns add "$1" && ip -n "$1" link set lo up; }; }
# wire NAMESPACE DEVICE NAMESPACE DEVICE: a veth pair. A userspace switch does not fill in checksums.
wire() {
  ip -n "$1" link show "$2" &>/dev/null && return
  ip -n "$1" link add "$2" up type veth peer name "$4" netns "$3"
  ip -n "$3" link set "$4" up
  ip netns exec "$1" ethtool -K "$2" tx off >/dev/null
  ip netns exec "$3" ethtool -K "$4" tx off >/dev/null
}

# chassis HOST NUMBER: a compute host's switch, in a network namespace of the same name.
chassis() {
  local there=(env {OVS,OVN}_RUNDIR="/run/$1" ip netns exec "$1")
  mkdir -p "/run/$1"
  # Servers must be plugged again after a restart, so the switch starts empty.
  pid_of "ovs-db-$1" >/dev/null || rm -f "$LAB_DIR/ovs-db-$1.db"
  ovsdb "ovs-db-$1" /usr/share/openvswitch/vswitch.ovsschema "/run/$1/db.sock"
  vsctl "$1" --no-wait init -- set open . external_ids:{system-id="$1",hostname="$1"} \
    external_ids:ovn-{remote=unix:/run/ovn/sb.sock,bridge-datapath-type=netdev} \
    external_ids:ovn-encap-{type=geneve,ip="198.18.0.$2"} other_config:n-{handler,revalidator}-threads=1
  start "ovs-switch-$1" "${there[@]}" ovs-vswitchd --disable-system --pidfile
  vsctl "$1" --may-exist add-br br-tunnel -- set bridge br-tunnel datapath_type=netdev \
    -- --may-exist add-port br-tunnel tunnel
  ip -n "$1" address replace "198.18.0.$2/24" dev br-tunnel
  ip -n "$1" link set br-tunnel up
  # Only the bridge may answer for that address.
  ip -n "$1" link set tunnel arp off
  start "ovn-controller-$1" "${there[@]}" ovn-controller --pidfile
}

# Two hosts joined by Geneve, and the namespace `outside` on the external network.
start_ovn() {
  local name
  mkdir -p /run/ovn /run/octavia
  ovsdb ovn-nb /usr/share/ovn/ovn-nb.ovsschema /run/ovn/nb.sock
  ovsdb ovn-sb /usr/share/ovn/ovn-sb.ovsschema /run/ovn/sb.sock
  start ovn-northd ovn-northd --ovnnb-db=unix:/run/ovn/nb.sock --ovnsb-db=unix:/run/ovn/sb.sock
  for name in "${HOSTS[@]}" outside; do netns "$name"; done
  wire compute-a tunnel compute-b tunnel
  ip -n compute-a link set tunnel mtu 1600
  ip -n compute-b link set tunnel mtu 1600
  chassis compute-a 1
  chassis compute-b 2
  wire compute-a public outside eth0
  vsctl compute-a --may-exist add-br br-ex -- set bridge br-ex datapath_type=netdev \
    -- --may-exist add-port br-ex public \
    -- set open . external_ids:ovn-{bridge-mappings=public:br-ex,cms-options=enable-chassis-as-gw}
  ip -n outside address replace 203.0.113.1/24 dev eth0
  for name in 198.51.100.{1,129}; do ip -n outside address replace "$name/32" dev lo; done
}

# Addresses and routes are set here as DHCP would set them.
_plug() {
  local ports host port mac mtu addresses address index=0
  ports=$(python3 "$HERE/seed.py" "$RELEASE" "$LAB_DIR" ports "$1")
  netns "$1"
  ip netns exec "$1" sysctl -qw net.ipv6.conf.{all,default}.accept_{dad,ra}=0 2>/dev/null || true
  while read -r host port mac mtu addresses; do
    wire "$host" "tap${port:0:11}" "$1" "eth$index"
    ip -n "$1" link set "eth$index" address "$mac" mtu "$mtu"
    for address in $addresses; do
      ip -n "$1" address replace "${address%,*}" dev "eth$index"
      [[ -z ${address#*,} ]] || ip -n "$1" route replace default via "${address#*,}" metric $((index + 1))
    done
    vsctl "$host" --may-exist add-port br-int "tap${port:0:11}" \
      -- set interface "tap${port:0:11}" external_ids:iface-id="$port"
    vsctl "$host" wait-until interface "tap${port:0:11}" external_ids:ovn-installed=true
    index=$((index + 1))
  done <<<"$ports"
}
