# The service, two workers and Redis. Not run by the project's tests: see "Docker" in docs/service.md.
#
#   echo "export default { keys: { me: '$(openssl rand -hex 16)' } }" > glovebox.config.mjs
#   docker compose up --build

x-glovebox: &glovebox
  build: .
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  # The jail needs no capability, no root and no privileged mode. It is made of unprivileged user namespaces.
  cap_drop: [ALL]
  security_opt:
    - no-new-privileges:true
    # Docker's default profiles refuse user namespaces and mounts. Guests get Glovebox's own syscall filter.
    - seccomp=unconfined
    - apparmor=unconfined
    # The kernel refuses to mount a new /proc while Docker covers parts of the old one.
    - systempaths=unconfined
  # A backstop behind the limits of each run.
  mem_limit: 4g
  pids_limit: 4096
  # Longer than the longest run, so that SIGTERM can finish those in hand.
  stop_grace_period: 90s
  configs:
    - source: glovebox
      target: /etc/glovebox/config.mjs
  depends_on: [redis]

services:
  api:
    <<: *glovebox
    command: serve --host 0.0.0.0 --config /etc/glovebox/config.mjs --redis redis://redis:6379
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:8080/healthz').then((r) => process.exit(r.ok ? 0 : 1))"]

  worker:
    <<: *glovebox
    command: worker --config /etc/glovebox/config.mjs --redis redis://redis:6379
    deploy:
      replicas: 2

  redis:
    image: redis:7-alpine
    # An accepted job is on disk before the answer, and is never evicted.
    command: redis-server --appendonly yes --appendfsync always --maxmemory 1gb --maxmemory-policy noeviction
    user: redis
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    volumes: ["jobs:/data"]

configs:
  glovebox:
    file: ./glovebox.config.mjs

volumes:
  jobs:
