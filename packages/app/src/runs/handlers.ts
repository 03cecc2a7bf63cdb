import { fields, type RunView, SHOWN_OF_RUN as SHOWN } from '@stepwell/contract';
import { type Engine, patternOf } from '@stepwell/engine';
import { RawJson, stringifyExact } from '@stepwell/sdk/json';
import * as store from '@stepwell/store';
import { mayRead, requireRuns } from '../access/scope.ts';
import { type Handlers, JsonStream } from '../context.ts';
import { withDeciders } from '../decisions/approvers.ts';
import { NotFound } from '../errors.ts';
import { check } from '../input.ts';
import { readTotals } from '../ledger/totals.ts';
import { mapPage, page } from '../pages.ts';
import { toDefinitionView } from '../workflows/views.ts';
import { readCancellation } from './cancellation.ts';
import { readFilter } from './filter.ts';
import { answerRun, awaitRun, awaitRuns, getRun, readValues, withValues } from './find.ts';
import { readLog } from './logs.ts';
import { buildTimeline, mendedFanOuts } from './timeline.ts';
import { readUpdates, streamUpdates } from './updates.ts';
import { readVariables } from './variables.ts';
import { toAttemptRecord, toAttemptView, toDecisionView, toProgressView, toRunView } from './views.ts';
import { explain } from './why.ts';

/** Enough text to be worth a write. */
const PIECE_LENGTH = 64 * 1024;

/** Large values are read one run at a time, as the caller takes them. */
async function* streamRuns(engine: Engine, runs: readonly RunView[]): AsyncGenerator<string> {
  const small = await store.readSmallRunValues(
    engine.db,
    runs.map(({ id }) => id),
  );
  let text = '{"data":[';
  for (const [at, run] of runs.entries()) {
    text +=
      (at > 0 ? ',' : '') + stringifyExact(withValues(run, small.get(run.id) ?? (await readValues(engine, run.id))));
    if (text.length < PIECE_LENGTH) continue;
    yield text;
    text = '';
  }
  yield `${text}]}`;
}

export const RUNS = {
  async 'runs.list'({ cursor, limit, hasItems, isUnfinishedRoot, ...written }, context) {
    const { engine } = context;
    const filter = {
      ...(await readFilter(context, written)),
      hasItems,
      ...(isUnfinishedRoot && { isUnfinished: true, isRoot: true }),
    };
    const runs = await store.listRuns(engine.db, filter, limit + 1, cursor);
    return page(
      runs.map((run) => toRunView(run, engine.traceUrl)),
      limit,
      ({ id }) => id,
    );
  },

  'runs.get': ({ run, wait }, context) => answerRun(context, run, wait),
  'runs.summary': ({ run, wait }, context) => awaitRun(context, run, wait),
  'runs.updates': ({ run, cursor, waitMs }, { engine }) => readUpdates(engine, run, cursor, waitMs),
  'runs.variables': async ({ run, path }, { engine }) => readVariables(engine, await getRun(engine, run), path),

  async 'runs.getMany'({ ids, wait }, context) {
    await requireRuns(context, ids);
    return new JsonStream(streamRuns(context.engine, await awaitRuns(context, ids, wait)));
  },

  async 'runs.children'({ run, cursor: after, limit }, { engine, scope }) {
    const filter = { within: patternOf(scope), after };
    const children = await store.listChildren(engine.db, (await getRun(engine, run)).key, limit + 1, filter);
    return mapPage(
      page(children, limit, ({ id }) => id),
      (child) => toRunView(child, engine.traceUrl),
    );
  },

  async 'runs.why'({ run }, context) {
    return withDeciders(context.engine.db, await explain(context, await getRun(context.engine, run)));
  },

  async 'runs.output'({ run }, { engine }) {
    const { status } = await getRun(engine, run);
    return new RawJson(status === 'completed' ? (await readValues(engine, run)).output : null);
  },

  async 'runs.steps'({ run: id }, context) {
    const { engine } = context;
    const { db, definitions, traceUrl } = engine;
    const run = await getRun(engine, id);
    const { key } = run;
    const { file, program } = await definitions.get(db, run.definition);
    const mended = mendedFanOuts(await readTotals(db, key), toRunView(run, traceUrl));
    return {
      file,
      build: program.build ?? null,
      steps: buildTimeline(program, await store.totalHistory(db, key), await store.totalTasks(db, key), mended),
      stepProgress: (await store.listProgress(db, key, SHOWN.progress)).map(toProgressView),
      failures: (await store.listFailures(db, key, SHOWN.failures)).map(toAttemptView),
      decisions: (await store.listDecisions(db, key, SHOWN.decisions)).map(toDecisionView),
      cancellation: await readCancellation(context, run),
      diagnostics: await store.listNotes(db, key, SHOWN.diagnostics),
      children: (await store.listChildren(db, key, SHOWN.children))
        .filter((child) => mayRead(context, child.workflow))
        .map((child) => toRunView(child, traceUrl)),
      unreadSignals: run.finished_at ? await store.countSignals(db, key) : [],
    };
  },

  async 'runs.logs'({ run, ...query }, { engine }) {
    return readLog(engine.db, await getRun(engine, run), query);
  },

  async 'runs.events'({ run }, context) {
    const from = check('Last-Event-ID', fields.serial, context.headers['last-event-id'] ?? 0);
    await getRun(context.engine, run);
    context.reply.headers = { 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' };
    return streamUpdates(context, run, from);
  },

  async 'runs.definition'({ run }, { engine }) {
    return toDefinitionView(await engine.definitions.get(engine.db, (await getRun(engine, run)).definition));
  },

  async 'runs.attempts'({ run, path, failed, cursor, limit }, { engine }) {
    const filter = { path, hasFailed: failed, before: cursor, limit: limit + 1 };
    const attempts = await store.listAttempts(engine.db, (await getRun(engine, run)).key, filter);
    return page(attempts.map(toAttemptRecord), limit, ({ entry }) => entry);
  },

  async 'runs.attempt'({ run, entry }, { engine }) {
    const values = await store.findAttemptValues(engine.db, (await getRun(engine, run)).key, entry);
    if (!values) throw new NotFound(`Run ${run} has no attempt ${entry}.`);
    return { input: new RawJson(values.input), output: new RawJson(values.output) };
  },
} satisfies Handlers;
