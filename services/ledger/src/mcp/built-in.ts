import { randomUUID } from 'node:crypto';
import { NotFound, runJson, summaryOf } from '@stepwell/app';
import { encode, member, parseJson, withSuggestion } from '@stepwell/expressions';
import { RUN_STATUSES } from '@stepwell/store';
import { checkWorkspace, readFolders, type Workspace } from '@stepwell/workspace';
import { z } from 'zod';
import { modeOf, replayModes } from '../replay-schemas.ts';
import { itemName, name, text } from '../schemas.ts';
import { asJson, MAX_WAIT_SECONDS, outcomeOf, type Reply, type Tool, tool } from './tool.ts';

const run = name.describe("The run's id");
const waitSeconds = z
  .number()
  .min(0)
  .max(MAX_WAIT_SECONDS)
  .default(MAX_WAIT_SECONDS)
  .describe('How long to wait for its end. It goes on afterwards');

async function validateAll(workspace: Workspace): Promise<Reply> {
  const checked = await checkWorkspace(workspace);
  const report = checked.flatMap((file) => file.report || []).join('\n');
  return asJson({ valid: checked.every(({ isValid }) => isValid), files: checked.length, report });
}

export const BUILT_IN: readonly Tool[] = [
  tool({
    name: 'stepwell_list_workflows',
    description: 'Lists the workflows that can be started, with their inputs, and the workflow folders.',
    role: 'read',
    schema: z.strictObject({}),
    call: ({ use, workspace }) =>
      use(async (ledger) =>
        asJson({ workflows: await ledger.workflows(), ...(await ledger.layers.folders(readFolders(workspace))) }),
      ),
  }),
  tool({
    name: 'stepwell_list_runs',
    description: 'Lists runs, newest first.',
    role: 'read',
    schema: z.strictObject({
      workflow: name.optional(),
      status: z.enum(RUN_STATUSES).optional(),
      after: name.optional().describe('The id of the last run of the page before'),
      limit: z.int().min(1).max(200).default(20),
    }),
    call: ({ use }, filter) => use(async (ledger) => asJson((await ledger.runs(filter)).map(summaryOf))),
  }),
  tool({
    name: 'stepwell_validate',
    description: "Checks the text of a workflow file or, without one, the workspace's files. It runs nothing.",
    role: 'read',
    schema: z.strictObject({ source: z.string().optional().describe('A workflow, in YAML') }),
    async call({ workspace }, { source }) {
      if (source === undefined) return validateAll(workspace);
      const { definition, report } = await workspace.compile('workflow.yaml', source);
      return asJson({ valid: definition !== undefined, report });
    },
  }),
  tool({
    name: 'stepwell_start',
    description: 'Starts a workflow by its name, and gives the run with its output.',
    role: 'run',
    schema: z.strictObject({
      workflow: name,
      inputs: z.record(z.string(), z.unknown()).default({}),
      id: name.optional().describe('An id for the run. A repeat starts nothing, and gives the same run'),
      ref: text.optional().describe('A branch, tag or version'),
      waitSeconds,
    }),
    async call(backend, { workflow, id = randomUUID(), ref, waitSeconds }, signal, json) {
      const inputsJson = encode(member(parseJson(json), 'inputs') ?? new Map());
      await backend.use(async (ledger) => {
        const definition = await ledger.workflow(workflow);
        if (!definition) {
          const names = (await ledger.workflows()).map((one) => one.name);
          throw new NotFound(withSuggestion(`There is no workflow "${workflow}"`, workflow, names));
        }
        await ledger.submit(definition, [{ id, ref, inputsJson }], backend.newAsker());
      });
      return outcomeOf(backend, id, waitSeconds, signal);
    },
  }),
  tool({
    name: 'stepwell_inspect',
    description:
      "Gives a run with its inputs, output, steps, latest failures, and its items' totals by stage and cause.",
    role: 'read',
    schema: z.strictObject({ run }),
    call: ({ use }, { run: id }) =>
      use(async (ledger) => ({
        text: runJson(await ledger.run(id), await ledger.values(id), {
          ...(await ledger.details(id)),
          ...(await ledger.totals(id)),
        }),
      })),
  }),
  tool({
    name: 'stepwell_explain',
    description: 'Says why a run has not ended, or what it failed of.',
    role: 'read',
    schema: z.strictObject({ run }),
    call: ({ use }, { run: id }) =>
      use(async (ledger) => {
        const { status, error } = await ledger.run(id);
        return asJson({ ...(await ledger.why(id)), status, error, causes: (await ledger.totals(id)).causes });
      }),
  }),
  tool({
    name: 'stepwell_replay',
    description:
      'Runs again only what failed in a run. Finished steps and items are not repeated. "stillDead" counts the items that it ran and that died again.',
    role: 'run',
    schema: z.strictObject({
      run,
      items: z.array(itemName).min(1).optional().describe('Only these items'),
      stage: text.optional().describe('Only the items that failed at this stage'),
      fanOut: text.optional().describe('Only the items of this "parallel" step'),
      ...replayModes,
      dryRun: z.boolean().optional().describe('Give the plan, and change nothing'),
      plan: z.string().optional().describe("A plan's id. The replay is refused if it would now run more"),
      waitSeconds,
    }),
    async call(backend, { run: id, items, stage, fanOut, dryRun, plan, waitSeconds, ...modes }, signal) {
      const [asker, request] = [backend.newAsker(), { filter: { items, stage, fanOut }, mode: modeOf(modes), plan }];
      if (dryRun) return asJson(await backend.use((ledger) => ledger.planReplay(id, asker, request)));
      const { reopened } = await backend.use((ledger) => ledger.replay(id, asker, request));
      return outcomeOf(backend, reopened[0]?.id ?? id, waitSeconds, signal, { isReplay: true });
    },
  }),
  tool({
    name: 'stepwell_switch',
    description: 'Makes a workflow folder the active one, with its triggers, pools and tools. Null leaves none active.',
    role: 'admin',
    schema: z.strictObject({ name: text.nullable() }),
    call: ({ use, workspace }, { name: folder }) =>
      use(async (ledger) => asJson({ active: await ledger.layers.switchFolder(folder, readFolders(workspace)) })),
  }),
];
