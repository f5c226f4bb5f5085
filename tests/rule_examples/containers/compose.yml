services:
  agent:
    image: agent
    # flagged: containers.privileged
    privileged: true
    # flagged: containers.host-namespace
    pid: host
    # flagged: containers.capability
    cap_add:
      - NET_RAW
      - SYS_ADMIN
    volumes:
      # flagged: containers.host-mount
      - /var/run/docker.sock:/var/run/docker.sock
      # safe: containers.host-mount
      - ./data:/data
  database:
    image: postgres
    # safe: containers.privileged
    privileged: false
    # safe: containers.capability
    cap_drop: [ALL]
    ports:
      # flagged: containers.published-database
      - "5432:5432"
      # safe: containers.published-database
      - "127.0.0.1:5433:5432"
    environment:
      # flagged: containers.no-database-password
      POSTGRES_HOST_AUTH_METHOD: trust
      # safe: containers.no-database-password
      ALLOW_EMPTY_PASSWORD: "no"
