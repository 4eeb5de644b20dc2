#!/usr/bin/env bash
# A real OpenStack (Zed) control plane on 127.0.0.1, from Debian 12 packages.
#
#   openstack-zed.sh up     install what is missing, start, seed, wait until usable
#   openstack-zed.sh down   stop the processes recorded in $LAB_DIR/run
#   openstack-zed.sh env    print OS_* exports for the non-admin user
#
# LAB_DIR                  state, configuration and logs
# LAB_PAGE_MAX             largest page Nova, Neutron and Octavia return (1000)
# LAB_SOFT_DELETE_SECONDS  how long a deleted server stays SOFT_DELETED (0: never)
set -euo pipefail

HERE=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/openstack
LAB_DIR=$(realpath -m "${LAB_DIR:-${TMPDIR:-/tmp}/openstack-zed-lab}")
RELEASE=zed AUTH_URL=http://127.0.0.1:15000/v3 AMQP_PORT=15673 EPMD_PORT=15369
PACKAGES=(python3-{keystone,nova,neutron,octavia,glance,placement,openstackclient,octaviaclient,pymysql}
  mariadb-{server,client}-core rabbitmq-server uwsgi-{core,plugin-python3} curl openssl)
SERVICES=(neutron nova keystone octavia glance placement)
PORTS=(15000 15369 15673 15674 18774 18775 18778 19292 19696 19876)
TIERS=("octavia-worker octavia-api nova-compute-a nova-compute-b nova-api nova-scheduler"
  "nova-conductor neutron glance placement keystone" "rabbitmq mariadb" epmd)
source "$HERE/services.sh"

# api NAME SERVICE PORT SCRIPT
api() { wsgi "$1" "$3" --wsgi-file "/usr/bin/$4" --pyargv "--config-file $ETC/$2.conf"; }

install_packages() {
  (($(dpkg-query -Wf '${db:Status-Status}\n' "${PACKAGES[@]}" 2>/dev/null |
    grep -cx installed) == ${#PACKAGES[@]})) && return
  say "installing packages"
  (
    umask 022
    # Debian's way of keeping packages from starting their own daemons.
    if [[ ! -e /usr/sbin/policy-rc.d ]]; then
      trap 'rm -f /usr/sbin/policy-rc.d' EXIT
      printf '#!/bin/sh\nexit 101\n' | install /dev/stdin /usr/sbin/policy-rc.d
    fi
    export DEBIAN_FRONTEND=noninteractive
    apt-get update || true
    apt-get -o DPkg::Lock::Timeout=600 install -y --no-install-recommends "${PACKAGES[@]}"
  ) >"$LOG/apt.log" 2>&1 || fail apt failed
}

install_plugins() {
  mkdir -p "$LAB_DIR/python/lab_ml2-0.egg-info"
  cp "$HERE"/zed/lab_*.py "$LAB_DIR/python/"
  printf '[neutron.ml2.mechanism_drivers]\nlab = lab_ml2:BindEverything\n' \
    >"$LAB_DIR/python/lab_ml2-0.egg-info/entry_points.txt"
}

up() {
  [[ $LAB_DIR =~ ^[[:alnum:]/._-]{2,90}$ ]] || die "LAB_DIR must be a short path of letters, digits and /._-"
  lock
  pid_of mariadb >/dev/null || require_free "${PORTS[@]}"
  install_packages

  # Debian's Python only, and nothing from the caller's own cloud or proxy settings.
  unset "${!OS_@}" "${!PYTHON@}" "${!XDG_@}" {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
  export PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=$LAB_DIR PYTHONPATH=$LAB_DIR/python
  cd "$LAB_DIR"
  render "$LAB_DIR"
  install_plugins

  say "starting MariaDB and RabbitMQ"
  start_stores

  say "creating databases"
  create_databases

  say "starting Keystone"
  api keystone keystone 15000 keystone-wsgi-public
  await keystone http 15000/v3
  seed identity

  say "starting Placement, Glance, Neutron and Nova"
  await rabbitmq listening "$AMQP_PORT"
  OS_PLACEMENT_CONFIG_DIR=$ETC api placement placement 18778 placement-api
  daemon glance glance glance.cmd.api
  daemon neutron neutron neutron.cmd.eventlet.server
  daemon nova-api nova nova.cmd.api
  await placement http 18778
  api octavia-api octavia 19876 octavia-wsgi
  start_nova_workers
  await glance http 19292
  await neutron http 19696
  await nova-api http 18774
  await nova-api listening 18775

  say "seeding"
  seed resources
  daemon octavia-worker octavia lab_octavia --config-file "$ETC/amphora.conf"
  await octavia-worker consuming octavia_provisioning_v2
  await octavia-api http 19876

  say "checking that a load balancer and its server come up"
  seed check
  all_alive
  say "ready: $AUTH_URL, client files in $LAB_DIR"
}

case ${1:-} in
  up) up ;;
  down) stop; say "stopped; state is kept in $LAB_DIR" ;;
  env) print_env ;;
  *) echo "usage: $0 up|down|env" >&2; exit 2 ;;
esac
