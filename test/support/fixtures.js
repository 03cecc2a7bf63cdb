import { test as base, describe, inject } from 'vitest';
import { Site } from './site.js';

/** Null where this machine can start no Postgres and Redis. */
export const servers = inject('servers');

export const MODES = ['embedded', 'postgres', 'redis'];
export const canRun = (mode) => mode === 'embedded' || servers !== null;

/** A suite for each of these modes that can run. Its tests take turns, and one mode works while another waits. */
export function describeModes(name, modes, define) {
  describe.concurrent.for(modes.filter(canRun))('%s', (mode) => {
    describe(name, { concurrent: false }, () => define(mode));
  });
}

/** `own(resource)` closes it after the test; `open(mode)` gives a site that is closed likewise. */
export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
  async own({}, use) {
    const resources = [];
    await use(async (promised) => {
      resources.push(await promised);
      return promised;
    });
    for (const resource of resources.reverse()) await (resource.close ?? resource.stop).call(resource);
  },
  async open({ own }, use) {
    await use((mode, urls) => own(Site.create(mode, { ...servers, ...urls })));
  },
});
