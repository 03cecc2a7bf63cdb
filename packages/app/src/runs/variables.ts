import type { VariablesView } from '@stepwell/contract';
import { type Engine, readEnded, variablesAt } from '@stepwell/engine';
import { decode, encode, formatCount, type ValueMap } from '@stepwell/expressions';
import type { Program, Step } from '@stepwell/language';
import { currentPath, lineageOfStep } from '@stepwell/machine';
import * as store from '@stepwell/store';
import { NotFound } from '../errors.ts';

const SHOWN_BYTES = 100_000;
const SHOWN_BRANCHES = 20;

/**
 * A run's variables as they were before a top-level step or, without one, as they were last kept. `reached` counts the
 * earlier times that they were kept, and is -1 where the run has not come so far. `keptAt` is their entry in its history.
 */
export async function readKeptVariables(
  db: store.Db,
  run: string,
  before?: string,
): Promise<{ reached: number; variables: ValueMap; keptAt: number }> {
  const kept = await store.listKeptSteps(db, run);
  const reached = before === undefined ? kept.length - 1 : kept.findIndex(({ path }) => path === before);
  const keptAt = kept[reached]?.entry ?? 0;
  return { reached, variables: await variablesAt(db, run, keptAt), keptAt };
}

/** Those whose names start with `#` are the machine's own. */
function toViews(values: ValueMap): VariablesView['variables'] {
  return Array.from(values).flatMap(([name, value]) => {
    if (name.startsWith('#')) return [];
    const json = encode(value);
    const bytes = Buffer.byteLength(json);
    return { name, json: bytes > SHOWN_BYTES ? null : json, bytes };
  });
}

const topOf = (program: Program, path: string | undefined): Step | undefined =>
  lineageOfStep(program, path ?? '').find(({ parent }) => parent === null);

/** From the stored state, which a run has from its start until it completes. Undefined unless the run stands in `top`. */
async function readPresent(engine: Engine, key: string, top: Step | undefined): Promise<VariablesView | undefined> {
  const { row, state, program } = await store.inSnapshot(engine.db, async (db) => {
    const [open] = await store.readOpenRuns(db, [key]);
    if (!open) throw new NotFound('That run has just been pruned.');
    return readEnded({ db, definitions: engine.definitions, limits: engine.limits }, open);
  });
  const all = [...state.branches];
  const root = all.find(({ origin }) => !origin);
  if (!root || (top && (row.finished_at || topOf(program, currentPath(root))?.path !== top.path))) return undefined;
  const inner = all.filter(({ origin, batch }) => origin && !batch);
  const more =
    inner.length > SHOWN_BRANCHES
      ? ` Of its ${formatCount(inner.length)} branches, the first ${SHOWN_BRANCHES} are shown.`
      : '';
  return {
    note: (row.finished_at ? 'As they were when the run ended.' : 'As they are now.') + more,
    variables: toViews(state.variables.of(root.id)),
    branches: inner.slice(0, SHOWN_BRANCHES).map((branch) => ({
      step: currentPath(branch) ?? '',
      item: branch.item ?? null,
      variables: toViews(state.variables.of(branch.id)),
    })),
  };
}

/** Variables are kept before each top-level step, and at the end of a graph. Without `top`, these are the last that were. */
async function readKept(
  { db }: Engine,
  run: store.RunSummary,
  program: Program,
  top: Step | undefined,
): Promise<VariablesView> {
  const isGraph = program.steps.some((step) => step.kind === 'fork' && step.plan && step.parent === null);
  const path = isGraph ? undefined : (top?.path ?? (await store.listKeptSteps(db, run.key)).at(-1)?.path);
  const { reached, variables } = await readKeptVariables(db, run.key, path);
  if (reached < 0 && top) return { note: `The run has not reached ${top.path}.`, variables: [], branches: [] };
  // The inputs are kept apart, until a step changes them.
  const inputs = decode((await store.readRunValues(db, run.id))?.inputs ?? '{}');
  const moment = isGraph ? `when the run ${reached > 0 ? 'ended' : 'began'}` : `when the run first reached ${path}`;
  return {
    note: reached < 0 ? 'The run has not started.' : `As they were ${moment}.`,
    variables: toViews(new Map([[isGraph ? 'inputs' : 'args', inputs], ...variables])),
    branches: [],
  };
}

/** The present ones, unless `path` is in a top-level step that the run is not at. */
export async function readVariables(engine: Engine, run: store.RunSummary, path?: string): Promise<VariablesView> {
  const { program } = await engine.definitions.get(engine.db, run.definition);
  const top = topOf(program, path);
  if (path !== undefined && !top) throw new NotFound(`${program.name} has no step "${path}".`);
  if (program.maskedInputs?.length)
    return { note: 'They are not shown, since they may hold masked inputs.', variables: [], branches: [] };
  const present = top && run.finished_at ? undefined : await readPresent(engine, run.key, top);
  return present ?? readKept(engine, run, program, top);
}
