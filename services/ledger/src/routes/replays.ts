import { byFamily, NotFound, type ReplayRequest, runJson } from '@stepwell/app';
import { encode } from '@stepwell/expressions';
import { Refusal } from '@stepwell/machine';
import { z } from 'zod';
import { requireRole } from '../auth.ts';
import { modeOf, replayed, replayModes, replayPlan } from '../replay-schemas.ts';
import { Answer, type Request, type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';
import { answerRun, checkAdmitted, compiled, idFor } from '../starting.ts';

const MAX_OTHERS = 100_000;

const choosing = {
  items: z.array(schema.itemName).min(1).max(1000).optional().describe('Only these items'),
  stage: schema.text.optional().describe('Only the items that failed at this stage'),
  cause: schema.text.optional().describe('Only the items that failed with this cause'),
  fanOut: schema.text.optional().describe('Only the items of this "parallel" step'),
  rewind: schema.text.optional().describe('The step that failed items restart from'),
  inPlace: z.boolean().optional().describe('Replay although an "except" or "finally" with effects has run'),
  ...replayModes,
};

const fields = z.strictObject({
  ...choosing,
  source: z.string().optional().describe('A corrected workflow file, which needs the role "admin"'),
  file: schema.workflowText.file,
});

const ofOneFamily = {
  set: schema.jsonObject.optional().describe('New values for variables of the one item in "items"'),
  dryRun: z.boolean().optional().describe('Give the plan, and change nothing'),
  plan: z.string().optional().describe("A plan's id. The replay is refused if it would now run more"),
  others: z.array(schema.name).max(MAX_OTHERS).optional().describe('Further runs of its family, to replay with it'),
  bulk: z.boolean().optional().describe('Leave out the runs that are not to be replayed by themselves'),
};
const NOT_FOR_FORKS = Object.keys({ ...choosing, ...ofOneFamily });

async function toRequest(request: Request<unknown, unknown, z.output<typeof fields>>): Promise<ReplayRequest> {
  const { items, stage, cause, fanOut, rewind, inPlace, source, file } = request.body;
  if (source !== undefined) requireRole(request.role, 'admin', 'Giving workflow text');
  const definition = source === undefined ? undefined : await compiled(request, source, file);
  const mode = modeOf(request.body);
  return { filter: { items, stage, cause, fanOut }, definition, rewind, isInPlace: inPlace, mode };
}

export const REPLAY_ROUTES: readonly Route[] = [
  route({
    method: 'POST',
    url: '/api/v1/runs/:id/replay',
    summary: 'Reopen a run at what failed, give the plan of that, or with "from" start a linked new run at a step',
    role: 'run',
    params: schema.ofRun,
    query: schema.waiting,
    body: fields
      .extend({ ...ofOneFamily, from: schema.text.optional(), id: schema.name.optional().describe("The new run's id") })
      .refine((body) => body.from === undefined || !NOT_FOR_FORKS.some((name) => Reflect.get(body, name)), {
        path: ['from'],
        message: `a new run does all from that step on, so it takes none of ${NOT_FOR_FORKS.join(', ')}`,
      })
      .refine(({ from, id }) => from !== undefined || id === undefined, {
        path: ['id'],
        message: 'only "from" starts a new run',
      }),
    answers: { 200: z.union([schema.run.extend({ replay: replayed }), replayPlan]), 201: schema.run },
    async handle(request) {
      const { client, asker, params, query, body, signal } = request;
      const common = await toRequest(request);
      if (body.from !== undefined) {
        const id = body.id ?? (await idFor(request, 'from', params.id));
        await client.fork(params.id, asker, body.from, id, common.definition);
        checkAdmitted(await client.run(id));
        return answerRun(request, id, query.wait, 201);
      }
      const { set, plan, others, bulk: isBulk } = body;
      const asked = { ...common, setJson: set && encode(set), plan, others, isBulk };
      if (body.dryRun) return client.planReplay(params.id, asker, asked);
      const replay = await client.replay(params.id, asker, asked);
      const [run] = await client.awaitRuns(
        [params.id, ...replay.reopened.map(({ id }) => id)],
        query.wait * 1000,
        signal,
      );
      return new Answer(200, runJson(run as NonNullable<typeof run>, await client.values(params.id), { replay }));
    },
  }),
  route({
    method: 'POST',
    url: '/api/v1/replays',
    summary: 'Replay many runs, each family once, with an outcome for each',
    role: 'run',
    body: fields.extend({ runs: schema.selection }),
    answers: { 200: schema.outcomes },
    async handle(request) {
      const { client, asker, body } = request;
      const common = await toRequest(request);
      const errors = new Map<string, string | null>();
      const found = (await client.findAll(body.runs)).filter((run) => run !== undefined);
      for (const run of found)
        if (run.takenOverBy) errors.set(run.id, `It has been taken over by its fork ${run.takenOverBy}.`);
      for (const family of byFamily(found.filter(({ id }) => !errors.has(id)))) {
        const [first = '', ...others] = family.map(({ id }) => id);
        const error = await client.replay(first, asker, { ...common, others }).then(() => null, refused);
        for (const { id } of family) errors.set(id, error);
      }
      return schema.outcomesOf(body.runs, errors);
    },
  }),
];

function refused(error: unknown): string {
  if (error instanceof Refusal || error instanceof NotFound) return error.message;
  throw error;
}
