import { afterAll, beforeAll } from 'vitest';
import { servers } from './fixtures.js';
import { startService } from './service.js';
import { get, Site } from './site.js';
import { until } from './until.js';

/** A call to the witness whose key starts with its case's id, which is the input `id` of every run in the case. */
export const call = (key, more) => get(`\${args.id}-${key}`, more);

/** A step that runs a child of the same case. `inputs` are further ones, as YAML. */
export const child = (name, inputs = '', more = '') =>
  `{call: workflow.run, args: {name: ${name}, inputs: {id: "\${args.id}", ${inputs}}}, ${more}}`;

/** Serves one site, with these workflows, to all the cases of a suite. */
export function useReplaying(mode, workflows = {}) {
  const rig = {};
  beforeAll(async () => {
    rig.site = await Site.create(mode, servers);
    rig.site.write(
      Object.fromEntries(Object.entries(workflows).map(([name, text]) => [`workflows/${name}.yaml`, text])),
    );
    rig.service = await startService(rig.site);
    await until(async () => (await rig.service.ok('workflows')).data.length === Object.keys(workflows).length);
  }, 60_000);
  afterAll(() => rig.site.close());

  const fill = (source) => source.replaceAll('@WITNESS@', rig.site.witness.url);
  const ask = async (id, body) => rig.service.api(`runs/${id}/replay?wait=80`, { body });
  return Object.assign(rig, {
    fill,
    async restart() {
      await rig.service.crash();
      rig.service = await startService(rig.site);
    },
    ok: (path, body) => rig.service.ok(path, body),
    replay: (id, body = {}) => rig.service.ok(`runs/${id}/replay?wait=80`, body),
    plan: (id, body = {}) => rig.service.ok(`runs/${id}/replay`, { ...body, dryRun: true }),
    refusal: (id, body = {}) => ask(id, body).then(({ status, json }) => `${status} ${json.detail}`),
    items: async (id, query = '') => (await rig.service.ok(`runs/${id}/items?${query}`)).data,
    children: async (id) => (await rig.service.ok(`runs/${id}/steps`)).children,
    asked: (id) =>
      until(async () => (await rig.service.ok(`runs/${id}/why`)).reasons.find(({ kind }) => kind === 'approval')),

    /** Replays a run until it has paused and no step is under way, and gives the reason. */
    async pause(id, body = { onward: true }) {
      await rig.ok(`runs/${id}/replay`, body);
      return until(async () => {
        const { reasons, answer } = await rig.ok(`runs/${id}/why`);
        return reasons.find(({ kind, isStuck }) => (kind === 'pause' && isStuck) || kind === 'ended') && answer;
      });
    },

    /** As `onward`, for a replay that pauses. */
    async onwardToPause(id, source, body) {
      const { since, mend } = await rig.fail(id, source, ['getb']);
      mend();
      return { answer: await rig.pause(id, body), fresh: since(), since };
    },

    /** Runs a workflow while some of its calls fail. `since` gives the calls that were made after it was last asked. */
    async fail(id, source, broken, { wait = 80 } = {}) {
      const { witness } = rig.site;
      for (const key of broken) witness.broken.add(`${id}-${key}`);
      const run = await rig.service.ok(`runs?wait=${wait}`, { id, source: fill(source), inputs: { id } });
      const calls = () => witness.keys().flatMap((key) => (key.startsWith(`${id}-`) ? key.slice(id.length + 1) : []));
      let seen = calls().length;
      const since = () => {
        const fresh = calls().slice(seen);
        seen += fresh.length;
        return fresh.sort();
      };
      const mend = (...keys) => (keys.length > 0 ? keys : broken).map((key) => witness.broken.delete(`${id}-${key}`));
      return { run, calls, since, mend };
    },

    /** Fails a run, mends its calls and replays it. `fresh` are the calls that the replay made. */
    async onward(id, source, broken = ['getb'], body = { onward: true }) {
      const { since, mend } = await rig.fail(id, source, broken);
      mend();
      const after = await rig.replay(id, body);
      return { fresh: since(), after };
    },
  });
}
