# docker compose -f deploy/docker/compose.yaml up
# The keys: docker compose -f deploy/docker/compose.yaml exec kgrec cat kgrec.db.keys
name: kgrec

services:
  kgrec:
    build:
      context: ../..
      dockerfile: deploy/docker/Dockerfile
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["data:/data"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 60s
    restart: unless-stopped

volumes:
  data:
