# What both OpenStack labs configure and run. Needs RELEASE, SERVICES and the ports named below.
source "$HERE/processes.sh"
ETC=$LAB_DIR/etc
HOSTS=(compute-a compute-b)

# render FOLDER: joins the shared configuration with the release's. FOLDER is LAB_DIR as the services see it.
render() {
  local name file
  mkdir -p "$ETC"
  for name in "${SERVICES[@]}"; do
    for file in "$HERE"/{common,"$name","$RELEASE/$name"}.conf; do [[ ! -e $file ]] || cat "$file"; done |
      sed -e "/^@SERVICE_USER@/{r $HERE/service-user.conf" -e 'd}' |
      sed -e "s|@LAB_DIR@|$1|" -e "s|@AUTH_URL@|$AUTH_URL|" -e "s|@AMQP_PORT@|$AMQP_PORT|" \
        -e "s|@PAGE_MAX@|${LAB_PAGE_MAX:-1000}|" -e "s|@SOFT_DELETE@|${LAB_SOFT_DELETE_SECONDS:-0}|" \
        >"$ETC/$name.conf"
  done
  cp "$HERE/paste.ini" "$ETC/"
  echo "listeners.tcp.1 = 127.0.0.1:$AMQP_PORT" >"$ETC/rabbitmq.conf"
  for name in "${HOSTS[@]}"; do
    mkdir -p "$LAB_DIR/$name"
    printf '[DEFAULT]\nhost = %s\nstate_path = %s\n' "$name" "$1/$name" >"$ETC/$name.conf"
  done
}

http() { curl -sS -m 30 -o /dev/null -w '%{http_code}' "http://127.0.0.1:$1" | grep -q '^[23]'; }
sql() { mariadb --no-defaults -S "$RUN/db.sock" -u root -Ne "$1"; }
# A message cast before its queue exists is lost, so wait for the consumer itself.
consuming() {
  python3 -c 'import amqp, sys
with amqp.Connection(sys.argv[2]) as broker:
    sys.exit(not broker.channel().queue_declare(sys.argv[1], passive=True).consumer_count)' "$1" "127.0.0.1:$AMQP_PORT"
}
# A compute host gets servers once it has inventory and a recent heartbeat.
schedulable() {
  [[ $(sql "SELECT 1 FROM nova.services s JOIN placement.resource_providers p ON p.name = s.host
    JOIN placement.inventories i ON i.resource_provider_id = p.id WHERE s.host = '$1'
    AND COALESCE(s.last_seen_up, s.created_at) > UTC_TIMESTAMP() - INTERVAL 30 SECOND") ]]
}

# tool SERVICE MODULE[:FUNCTION] ARG...: a service's console script, with the lab's configuration.
MAIN='import sys, importlib; del sys.argv[0]; module, _, name = sys.argv[0].partition(":")
sys.exit(getattr(importlib.import_module(module), name or "main")())'
tool() { python3 -c "$MAIN" "$2" --config-file "$ETC/$1.conf" "${@:3}"; }
daemon() { start "$1" python3 -c "$MAIN" "$3" --config-file "$ETC/$2.conf" "${@:4}"; }
# wsgi NAME PORT OPTION...
wsgi() {
  start "$1" uwsgi --plugin python3 --http-socket "127.0.0.1:$2" --master --lazy-apps --threads 8 --need-app \
    --die-on-term --worker-reload-mercy 2 --buffer-size 65535 --add-header 'Connection: close' "${@:3}"
}

# MariaDB's DDL is not transactional, so each of these starts from an empty database.
fresh() { for db; do sql "DROP DATABASE IF EXISTS $db; CREATE DATABASE $db CHARACTER SET utf8"; done; }
init_mariadb() {
  mariadb-install-db --no-defaults --datadir="$LAB_DIR/db" --user="$(id -un)" \
    --auth-root-authentication-method=normal --skip-test-db
}
init_keystone() {
  fresh keystone
  tool keystone keystone.cmd.manage db_sync
  tool keystone keystone.cmd.manage fernet_setup --keystone-user "$(id -un)" --keystone-group "$(id -gn)"
  tool keystone keystone.cmd.manage bootstrap --bootstrap-password admin-password \
    --bootstrap-region-id RegionOne --bootstrap-{public,internal}-url="$AUTH_URL"
}
init_nova() {
  fresh nova nova_api nova_cell0
  tool nova nova.cmd.manage api_db sync
  tool nova nova.cmd.manage cell_v2 map_cell0 --database_connection \
    "mysql+pymysql://root@localhost/nova_cell0?unix_socket=$RUN/db.sock"
  tool nova nova.cmd.manage db sync
  tool nova nova.cmd.manage cell_v2 create_cell --name cell1
}
init_neutron() { fresh neutron; tool neutron neutron.db.migration.cli upgrade heads; }
init_glance() { fresh glance; tool glance glance.cmd.manage db_sync; }
init_placement() { fresh placement; tool placement placement.cmd.manage db sync; }
init_octavia() {
  fresh octavia
  tool octavia octavia.db.migration.cli upgrade head
  # The worker signs a certificate for every amphora, even one it never talks to.
  openssl req -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN=lab \
    -keyout "$ETC/amphora-ca.key" -out "$ETC/amphora-ca.pem"
}
map_hosts() { tool nova nova.cmd.manage cell_v2 discover_hosts; }
seed() { python3 "$HERE/seed.py" "$RELEASE" "$LAB_DIR" "$1" >>"$LOG/seed.log" 2>&1 || fail seed "failed at $1"; }

# start_stores MARIADB_OPTION...
start_stores() {
  start epmd epmd -address 127.0.0.1 -port "$EPMD_PORT"
  await epmd listening "$EPMD_PORT"
  start rabbitmq env ERL_EPMD_PORT="$EPMD_PORT" RABBITMQ_DIST_PORT=$((AMQP_PORT + 1)) RABBITMQ_NODENAME=lab@localhost \
    ERL_AFLAGS='-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}' \
    RABBITMQ_{CONF_ENV,ENABLED_PLUGINS}_FILE="$ETC/none" RABBITMQ_CONFIG_FILE="$ETC/rabbitmq.conf" \
    RABBITMQ_{MNESIA,LOG}_BASE="$LAB_DIR/rabbitmq" RABBITMQ_LOGS=- /usr/lib/rabbitmq/bin/rabbitmq-server
  once init_mariadb
  start mariadb mariadbd --no-defaults --datadir="$LAB_DIR/db" --user="$(id -un)" --skip-networking \
    --socket="$RUN/db.sock" --max-connections=500 --innodb-flush-log-at-trx-commit=0 \
    --innodb-file-per-table=0 --debug-no-sync "$@"
  await mariadb sql 'SELECT 1'
}

create_databases() {
  local name job jobs=()
  for name in "${SERVICES[@]}"; do
    once "init_$name" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job"; done
}

# Nova's workers need Placement to answer.
start_nova_workers() {
  local name
  daemon nova-conductor nova nova.cmd.conductor
  daemon nova-scheduler nova nova.cmd.scheduler
  for name in "${HOSTS[@]}"; do
    daemon "nova-$name" nova nova.cmd.compute --config-file "$ETC/$name.conf"
  done
  await nova-scheduler consuming scheduler
  for name in "${HOSTS[@]}"; do
    await "nova-$name" consuming "compute.$name"
    await "nova-$name" schedulable "$name"
  done
  once map_hosts
}

print_env() { cat "$LAB_DIR/openrc" 2>/dev/null || die "no lab in $LAB_DIR; run 'up' first"; }
