import { randomUUID } from 'node:crypto';
import { fields, OPERATIONS } from '@stepwell/contract';
import { encode, member, parseJson } from '@stepwell/expressions';
import type { Client } from '@stepwell/sdk/client';
import { unlessRejected } from '@stepwell/sdk/errors';
import { extendJson, RawJson } from '@stepwell/sdk/json';
import { checkWorkspace, Workspace } from '@stepwell/workspace';
import { z } from 'zod';
import { OPERATING } from './operating.ts';
import { asJson, MAX_WAIT_SECONDS, outcomeOf, type Reply, type Tool, tool } from './tool.ts';

const { 'runs.list': listing, 'workflows.start': starting, 'runs.replay': replaying } = OPERATIONS;
const { cursor: after } = listing.query.shape;
const { id, ref } = starting.body.shape;
const { items, stage, fanOut, onward, itemsOnly, dryRun, plan } = replaying.body.shape;
const { run } = fields.ofRun.shape;
const waitSeconds = z
  .number()
  .min(0)
  .max(MAX_WAIT_SECONDS)
  .default(MAX_WAIT_SECONDS)
  .describe('How long to wait for its end. It goes on afterwards');

async function isUnlimited(client: Client): Promise<boolean> {
  return (await client.call('tokens.me', {})).grants.some(({ workflows }) => workflows === null);
}

async function validateAll(workspace: Workspace): Promise<Reply> {
  const checked = await checkWorkspace(workspace);
  const report = checked.flatMap((file) => file.report || []).join('\n');
  return asJson({ valid: checked.every(({ isValid }) => isValid), files: checked.length, report });
}

export const BUILT_IN: readonly Tool[] = [
  tool({
    name: 'stepwell_list_workflows',
    description:
      'Lists the workflows that can be started, with the schemas of their inputs, output and signals, and the workflow folders.',
    role: OPERATIONS['workflows.list'].role,
    schema: z.strictObject({}),
    call: ({ use }) =>
      use(async (client) => {
        const { active = null, data: folders = [] } = (await isUnlimited(client))
          ? await client.call('folders.list', {})
          : {};
        return asJson({ workflows: (await client.call('workflows.list', {})).data, active, folders });
      }),
  }),
  tool({
    name: 'stepwell_list_runs',
    description: 'Lists the runs that a filter chooses, newest first.',
    role: listing.role,
    schema: fields.runFilter.extend({ after, limit: z.int().min(1).max(200).default(20) }),
    call: ({ use }, { after: cursor, ...filter }) =>
      use(async (client) => asJson((await client.call('runs.list', { ...filter, cursor })).data)),
  }),
  // It checks the files that the assistant edits, which are this process's and not a remote service's.
  tool({
    name: 'stepwell_validate',
    description: "Checks the text of a workflow file or, without one, the workspace's files. It runs nothing.",
    role: 'read',
    schema: z.strictObject({ source: z.string().optional().describe('A workflow, in YAML') }),
    async call({ workspace, use }, { source }) {
      // Suggestions would name the workflows of other teams.
      const strict = (await use(isUnlimited)) ? new Workspace(workspace.settings, true) : undefined;
      if (source === undefined)
        return strict
          ? validateAll(strict)
          : { text: 'Checking the whole workspace needs an unlimited token.', isError: true };
      const { definition, report } = await (strict ?? workspace).compile('workflow.yaml', source);
      return asJson({ valid: definition !== undefined, report });
    },
  }),
  tool({
    name: 'stepwell_start',
    description: 'Starts a workflow by its name, and gives the run with its output.',
    role: starting.role,
    schema: z.strictObject({
      ...starting.params.shape,
      ...{ inputs: z.record(z.string(), z.unknown()).default({}), id, ref, waitSeconds },
      attributes: z.record(z.string(), z.string()).optional().describe('Labels to find the run by'),
    }),
    async call(backend, { workflow, id = randomUUID(), ref, attributes, waitSeconds }, signal, json) {
      const inputs = new RawJson(encode(member(parseJson(json), 'inputs') ?? new Map()));
      await backend.use((client) =>
        client.json('workflows.start', { workflow, id, ref, inputs, attributes }).catch(unlessRejected),
      );
      return outcomeOf(backend, id, waitSeconds, signal);
    },
  }),
  tool({
    name: 'stepwell_signal',
    description:
      'Sends a signal to a run. With "start", that workflow is started for it if the run is missing or has ended.',
    role: OPERATIONS['workflows.signal'].role,
    schema: z.strictObject({
      ...{ run, name: fields.name, data: z.unknown().optional(), start: fields.name.optional() },
      inputs: z.record(z.string(), z.unknown()).optional().describe('For a run that it starts'),
    }),
    async call({ use }, { run, name, start: workflow }, _, json) {
      const [data, inputs] = ['data', 'inputs'].map(
        (field) => new RawJson(encode(member(parseJson(json), field) ?? null)),
      );
      const text = await use((client) =>
        workflow === undefined
          ? client.json('runs.signal', { run, name, payload: data })
          : client.json('workflows.signal', { workflow, run, name, data, inputs }),
      );
      return { text };
    },
  }),
  tool({
    name: 'stepwell_inspect',
    description:
      "Gives a run with its inputs, output, steps, latest failures, and its items' totals by stage and cause.",
    role: OPERATIONS['runs.get'].role,
    schema: z.strictObject({ run }),
    call: ({ use }, input) =>
      use(async (client) => ({
        text: extendJson(await client.json('runs.get', input), {
          ...(await client.call('runs.steps', input)),
          ...(await client.call('runs.totals', input)),
        }),
      })),
  }),
  tool({
    name: 'stepwell_explain',
    description: 'Says why a run has not ended, or what it failed of.',
    role: OPERATIONS['runs.why'].role,
    schema: z.strictObject({ run }),
    call: ({ use }, input) =>
      use(async (client) => {
        const { status, error } = await client.call('runs.summary', input);
        const { causes } = await client.call('runs.totals', input);
        return asJson({ ...(await client.call('runs.why', input)), status, error, causes });
      }),
  }),
  tool({
    name: 'stepwell_replay',
    description:
      'Runs again only what failed in a run. Finished steps and items are not repeated. "stillDead" counts the items that it ran and that died again.',
    role: replaying.role,
    schema: z.strictObject({ run, items, stage, fanOut, onward, itemsOnly, dryRun, plan, waitSeconds }),
    async call(backend, { waitSeconds, ...input }, signal) {
      const answer = await backend.use((client) => client.call('runs.replay', input));
      if ('obstacle' in answer) return asJson(answer);
      return outcomeOf(backend, answer.replay?.reopened[0]?.id ?? input.run, waitSeconds, signal, { isReplay: true });
    },
  }),
  tool({
    name: 'stepwell_switch',
    description: 'Makes a workflow folder the active one, with its triggers, pools and tools. Null leaves none active.',
    role: OPERATIONS['folders.switch'].role,
    schema: z.strictObject({ name: fields.text.nullable() }),
    call: ({ use }, input) => use(async (client) => ({ text: await client.json('folders.switch', input) })),
  }),
  ...OPERATING,
];
