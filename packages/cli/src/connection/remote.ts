import { type Asker, jsonWith, type ReplayRequest, type RevisionView, type Submission } from '@stepwell/app';
import type { Definition } from '@stepwell/engine';
import { decode, encode, type ValueMap } from '@stepwell/expressions';
import { StepwellError } from '@stepwell/sdk';
import { type Settings, Workspace } from '@stepwell/workspace';
import { UsageError } from '../errors.ts';
import type { RunClient } from './client.ts';
import { callsTo } from './remote-calls.ts';
import { remoteOperations } from './remote-operations.ts';
import { remoteQueues } from './remote-queues.ts';

/** The service stores a run that a limit refuses, and the command reads it like any other. */
const REJECTIONS = ['rate_limited', 'force_not_allowed'];

function unlessRejected(error: StepwellError): void {
  if (!REJECTIONS.includes(error.code)) throw error;
}

function needsDatabase(): never {
  throw new UsageError('Export and import need the database itself: unset STEPWELL_URL, and name it instead.');
}

function absent(error: unknown): undefined {
  if (error instanceof StepwellError && error.status === 404) return undefined;
  throw error;
}

/** The commands' client, over the HTTP API. */
export function remoteClient(settings: Settings, url: string): RunClient {
  const { bytes, call, ask, files } = callsTo(url, settings.token);
  const get = <T>(path: string[], query?: object): Promise<T> => ask('GET', path, { query });
  const list = async <T>(path: string[], query?: object): Promise<T[]> => (await get<{ data: T[] }>(path, query)).data;
  const post = <T>(path: string[], body: object): Promise<T> => ask('POST', path, { json: JSON.stringify(body) });
  const decide = async (id: string, asker: Asker, path: string[], json?: string): Promise<void> => {
    await call('POST', ['runs', id, ...path], { idempotencyKey: asker.id, json });
  };
  const textOf = (definition?: Definition): object => ({ source: definition?.source, file: definition?.file });
  const replay = (id: string, asker: Asker, request: ReplayRequest, dryRun?: true): Promise<string> => {
    const {
      filter,
      definition,
      rewind,
      isInPlace: inPlace,
      mode,
      setJson = null,
      plan,
      others,
      isBulk: bulk,
    } = request;
    const fields = {
      dryRun: dryRun ?? false,
      ...filter,
      rewind,
      inPlace,
      plan,
      others,
      bulk,
      ...(mode && { [mode]: true }),
    };
    const json = jsonWith({ ...fields, ...textOf(definition) }, { set: setJson });
    return call('POST', ['runs', id, 'replay'], { idempotencyKey: asker.id, json });
  };
  /** These are started by name, which needs no admin. */
  const published = new WeakSet<Definition>();

  const submitOne = async (
    definition: Definition,
    { inputsJson, id, ref, debug, force }: Submission,
  ): Promise<void> => {
    const isNamed = published.has(definition);
    const fields = JSON.stringify({ id, ref, debug, force, ...(isNamed ? {} : textOf(definition)) });
    const path = isNamed ? ['workflows', definition.program.name, 'runs'] : ['runs'];
    await call('POST', path, { json: `{"inputs":${inputsJson},${fields.slice(1)}` }).catch(unlessRejected);
  };
  const updates: RunClient['updates'] = (id, cursor, waitMs) => get(['runs', id, 'updates'], { cursor, waitMs });
  /** The run's own route would send its inputs and output too, which can be large. */
  const run: RunClient['run'] = async (id, waitMs = 0) => (await updates(id, null, waitMs)).run;

  return {
    run,
    async submit(definition, submissions) {
      for (const submission of submissions) await submitOne(definition, submission);
    },
    async workflow(name) {
      const { file, source } = await get<{ file: string; source: string }>(['workflows', name]);
      const { definition, report } = await new Workspace(settings).compile(file, source);
      if (!definition) throw new UsageError(report);
      published.add(definition);
      return definition;
    },
    async values(id) {
      const fields = decode(await call('GET', ['runs', id])) as ValueMap;
      return {
        inputs: encode(fields.get('inputs') ?? null),
        output: fields.get('status') === 'completed' ? encode(fields.get('output') ?? null) : null,
      };
    },
    find: (id) => run(id).catch(absent),
    runs: ({ workflow, status, after, limit }) => list(['runs'], { workflow, status, cursor: after, limit }),
    details: (id) => get(['runs', id, 'steps']),
    updates,
    why: (id) => get(['runs', id, 'why']),
    items: (id, { state, stage }, cursor, limit) => list(['runs', id, 'items'], { state, stage, cursor, limit }),
    totals: (id) => get(['runs', id, 'totals']),
    cancel: (id, asker) => decide(id, asker, ['cancel']),
    signal: (id, asker, name, payloadJson) => decide(id, asker, ['signals', name], payloadJson),
    answer: (id, asker, { isApproved, ...body }) =>
      decide(id, asker, [isApproved ? 'approve' : 'reject'], JSON.stringify(body)),
    deadCounts: (id) => get(['runs', id, 'dead']),
    replay: async (id, asker, request) => JSON.parse(await replay(id, asker, request)).replay,
    planReplay: async (id, asker, request) => JSON.parse(await replay(id, asker, request, true)),
    async recover(id, asker, { filter, action, reason }) {
      const json = JSON.stringify({ action, reason, ...filter });
      return JSON.parse(await call('POST', ['runs', id, 'items', 'recover'], { idempotencyKey: asker.id, json }));
    },
    fork: (id, asker, from, newId, corrected) =>
      decide(id, asker, ['replay'], JSON.stringify({ from, id: newId, ...textOf(corrected) })).catch(unlessRejected),
    entities: {
      list: (filter, cursor, limit) => list(['entities'], { ...filter, cursor, limit }),
      get: (kref) => get(['entities', kref]),
      revisions: (kref, cursor, limit) => list(['entities', kref, 'revisions'], { cursor, limit }),
      async artifact(kref) {
        const { revision } = await get<{ revision: RevisionView }>(['entities', kref]);
        const content = await bytes('GET', ['entities', revision.kref, 'artifact']);
        return { name: revision.artifact.name, base64: Buffer.from(content).toString('base64') };
      },
    },
    data: {
      prune: (body) => post(['prune'], body),
      export: needsDatabase,
      import: needsDatabase,
    },
    files,
    queues: remoteQueues(ask),
    operations: remoteOperations(ask),
    layers: {
      async folders() {
        const { active, data } = JSON.parse(await call('GET', ['folders']));
        return { active, folders: data };
      },
      switchFolder: async (name) => (await post<{ active: string | null }>(['switch'], { name })).active,
      tools: () => list(['tools']),
    },
    workflows: () => list(['workflows']),
    async startTool(name, { id, inputsJson }) {
      const json = `{"id":${JSON.stringify(id)},"inputs":${inputsJson}}`;
      await call('POST', ['tools', name, 'runs'], { json }).catch(unlessRejected);
    },
    tokens: {
      list: () => list(['tokens']),
      create: async (name, role) => (await post<{ token: string }>(['tokens'], { name, role })).token,
      async revoke(name) {
        await call('DELETE', ['tokens', name]);
      },
    },
  };
}
