import { Stepwell } from 'stepwell/sdk';
import { servers } from './fixtures.js';
import { useReplaying } from './replaying.js';
import { until } from './until.js';

export async function all(rows) {
  const found = [];
  for await (const row of rows) found.push(row);
  return found;
}

export const refusalOf = (call) =>
  call.then(
    () => 'no refusal',
    ({ status, message }) => `${status} ${message}`,
  );

/** Serves one site to all the cases of a suite, on the servers where this machine has them. */
export function useOperating(workflows, mode = servers ? 'redis' : 'embedded') {
  const rig = useReplaying(mode, workflows);
  Object.defineProperties(rig, { sdk: { get: () => rig.service.sdk }, witness: { get: () => rig.site.witness } });
  return Object.assign(rig, {
    /** Starts a run whose input `id` is its id. */
    start: (workflow, id, inputs = {}, options = {}) => rig.sdk.start(workflow, { id, ...inputs }, { id, ...options }),
    ended: async (id) => (await rig.sdk.waitAll([id]))[0],
    ids: async (filter) => (await all(rig.sdk.runs(filter))).map(({ id }) => id).sort(),
    why: (run) => rig.sdk.call('runs.why', { run }),
    waits: (id, kind) =>
      until(async () => (await rig.why(id)).reasons.find((reason) => reason.kind === kind), `${id} waits for ${kind}`),
    async clientFor(name, options) {
      const { token } = await rig.sdk.call('tokens.create', { name, ...options });
      return Object.assign(new Stepwell({ url: rig.service.url, token }), { token });
    },
  });
}
