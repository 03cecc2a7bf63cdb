description: Switches a site to a new release, and back again if it does not answer.

args:
  build: { type: string, required: true, description: The folder that holds the new release }
  site: { type: string, required: true, description: 'The folder whose link "current" is served' }
  health: { type: string, required: true, description: A URL that answers 200 once the site works }

secrets: [HEALTH_TOKEN]
concurrency: { limit: 1, key: "${args.site}" }
limits:
  - { type: bucket, capacity: 5, refill: 1/10m }

env:
  SITE: ${args.site}
  RELEASE: releases/${run.id}

steps:
  stage:
    run: |
      mkdir -p "$SITE/$RELEASE"
      cp -R "$BUILD/." "$SITE/$RELEASE"
      readlink "$SITE/current" || true
    env: { BUILD: "${args.build}" }
    result: before

  release:
    try:
      steps:
        activate:
          run: ln -sfn "$RELEASE" "$SITE/current"
        check:
          call: http.get
          args:
            url: ${args.health}
            headers: { Authorization: "Bearer ${secrets.HEALTH_TOKEN}" }
          timeout: 10s
          retry: { attempts: 3, delay: 500ms }
    except:
      as: error
      steps:
        rollBack:
          run: if [ -n "$PREVIOUS" ]; then ln -sfn "$PREVIOUS" "$SITE/current"; else rm -f "$SITE/current"; fi
          env: { PREVIOUS: "${text.trim(before.stdout)}" }
        fail:
          raise: ${error}

  done:
    return: { live: "releases/${run.id}" }
