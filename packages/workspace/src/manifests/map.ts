import { GLOB, readGlob } from '@stepwell/language';
import { z } from 'zod';
import { checkIds, identified, identity, name, names, version } from './parts.ts';

const pipeline = z.object({
  ...identity,
  workflowName: name.optional().describe('The folder, or the YAML workflow, that does the work'),
  ledgerWorkflowName: name.optional().describe('The workflow name that its items have in the ledger'),
  operations: names.describe('The ids of its operations'),
  stages: names.describe('The stages that its items pass'),
  queues: names.describe('The queues that it uses'),
  workers: names.describe("Its pools, each by its queue's name"),
  modules: names.describe("The ids of the system's module groups that it uses"),
  handoffs: z
    .array(
      z.object({
        from: name.describe('The stage that items leave'),
        to: name.describe('The stage that they reach'),
        viaQueue: name.optional().describe('The queue between the two'),
      }),
    )
    .default([])
    .describe('Moves of items from one stage to another'),
});

const moduleGroup = z.object({
  ...identity,
  role: name.optional().describe('What its modules are for'),
  workflowNamePatterns: z
    .array(name.refine(readGlob, `must be ${GLOB}`))
    .default([])
    .describe('Globs for the names of the workflows that are its modules'),
  excludeWorkflowNames: names.describe('Workflows that are left out although they match'),
});

const system = z.object({
  ...identity,
  pipelines: identified(pipeline).describe('The lines of work'),
  moduleGroups: identified(moduleGroup).describe('Families of workflows that play one role'),
});

export type System = z.output<typeof system>;

/** Without `operations`, as while their own file is broken, the ids that pipelines name are not checked. */
export function mapManifest(operations?: readonly { id: string }[]): z.ZodType<System[]> {
  const checked = system.superRefine(({ pipelines, moduleGroups }, context) => {
    pipelines.forEach((one, at) => {
      checkIds(context, ['pipelines', at, 'modules'], one.modules, moduleGroups, 'module group');
      if (operations) checkIds(context, ['pipelines', at, 'operations'], one.operations, operations, 'operation');
    });
  });
  return z
    .object({ version, systems: identified(checked).describe('Groups of pipelines that belong together') })
    .transform(({ systems }) => systems);
}
