// The dashboards of workflow-operations.json, which calls each an operation.
import { faultOfScriptPath } from '@stepwell/actions';
import { z } from 'zod';
import { checkIds, identified, identity, name, names, version } from './parts.ts';

export const PREFLIGHT_CHECKS = [
  'workspace-open',
  'manifest-loaded',
  'workflow-known',
  'active-workflow',
  'entry-script',
  'ledger-available',
  'queues-exist',
  'pools-known',
  'ledger-attention',
] as const;

const ACTION_KINDS = ['start', 'resume-workers', 'open-queue', 'open-ledger', 'open-script'] as const;

const script = z.string().superRefine((path, context) => {
  const message = faultOfScriptPath(path);
  if (message) context.addIssue({ code: 'custom', message });
});

const paragraphs = z.union([z.string(), z.array(z.string())]);
const prose = z.union([paragraphs, z.record(z.string(), paragraphs)], {
  error: 'must be text, a list of texts, or an object of those',
});

const action = z.object({
  ...identity,
  kind: z.enum(ACTION_KINDS).describe('What it does or opens'),
  queue: name.optional().describe('The queue to open, or whose pool to resume'),
  stage: name.optional().describe('The stage of the items to show'),
  state: name.optional().describe('The state of the items to show'),
  search: name.optional().describe('A part of the keys of the items to show'),
  script: script.optional().describe('The script to open. Default: the entry script'),
  targetConsole: name.optional().describe('Passed on as it is'),
});

const slice = { stages: names.describe('The stages of its items'), queues: names.describe('The queues that it uses') };

const dashboard = z
  .object({
    ...identity,
    workflowName: name
      .optional()
      .describe("The folder that must be active, or a YAML workflow. Default: its pipeline's"),
    entryScript: script.optional().describe("The script that starts it, from the workspace's root"),
    summary: z.string().optional().describe('What it does, in a line'),
    help: prose.optional().describe('The runbook: text, a list of texts, or sections of those by title'),
    prerequisites: prose.optional().describe('What must be so before it starts, written like help'),
    ledgerRequired: z.boolean().default(false).describe('Whether a broken ledger schema refuses a start'),
    expectedQueues: names.describe('Queues to look for, beside those of its phases and pipeline'),
    expectedWorkerPools: names.describe("Pools to look for, each by its queue's name"),
    relatedLedgerStages: names.describe('Stages to show, beside those of its phases and pipeline'),
    relatedConsoles: names.describe('Passed on as it is'),
    phases: identified(
      z.object({ ...identity, ...slice, workers: names.describe("Its pools, each by its queue's name") }),
    ).describe('Its main steps'),
    focusAreas: identified(
      z.object({
        ...identity,
        ...slice,
        states: names.describe('The states of its items'),
        actions: names.describe("The ids of the operation's actions that apply"),
      }),
    ).describe('Slices of its items to act on'),
    actions: identified(action).describe('What a person can do from its page'),
    preflightChecks: z
      .array(z.enum(PREFLIGHT_CHECKS))
      .default([...PREFLIGHT_CHECKS])
      .describe('The checks to show. Default: all'),
  })
  .transform((given) => {
    const hasStart = given.actions.some(({ id, kind }) => kind === 'start' || id === 'start');
    if (given.entryScript && !hasStart) given.actions.unshift({ id: 'start', title: 'Start', kind: 'start' });
    return given;
  })
  .superRefine(({ focusAreas, actions }, context) => {
    for (const [at, area] of focusAreas.entries())
      checkIds(context, ['focusAreas', at, 'actions'], area.actions, actions, 'action');
  });

/** Unknown keys are passed over: the format is another program's, and not all of it is published. */
export const DASHBOARDS_MANIFEST = z
  .object({ version, operations: identified(dashboard).describe('Jobs that people start and watch') })
  .transform(({ operations }) => operations);

export type Dashboard = z.output<typeof dashboard>;
