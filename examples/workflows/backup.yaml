name: backup
description: Archives a folder, proves that the archive can be read, and keeps the latest few.

params:
  - { name: source, type: string, required: true, description: The folder to back up }
  - { name: target, type: string, required: true, description: The folder that holds the archives }
  - { name: keep, type: number, default: 7, min: 1 }

limits:
  - { type: cooldown, after: 20h }

steps:
  # Each step can run twice, as it does after a crash: the archive gets its name only once it is whole.
  - name: archive
    timeout-minutes: 30
    retry: { max-attempts: 3, initial-delay-seconds: 5 }
    run: |
      mkdir -p "$PARAMS_TARGET"
      tar -C "$PARAMS_SOURCE" -cf - . | gzip > "$PARAMS_TARGET/unfinished"

  - name: verify
    run: |
      cd "$PARAMS_TARGET"
      if [ -e unfinished ]; then
        tar -tzf unfinished > /dev/null
        mv unfinished "backup-$(date -u +%Y%m%dT%H%M%SZ).tar.gz"
      fi

  - name: prune
    run: |
      cd "$PARAMS_TARGET"
      ls -r backup-*.tar.gz | tail -n "+$((PARAMS_KEEP + 1))" | while read -r old; do rm -v "$old"; done
      printf '{"archive": "%s"}\n' "$(ls backup-*.tar.gz | tail -n 1)"
