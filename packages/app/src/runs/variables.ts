import type { VariablesView } from '@stepwell/contract';
import { type Engine, variablesAt } from '@stepwell/engine';
import { decode, encode, type ValueMap } from '@stepwell/expressions';
import { stepsByPath } from '@stepwell/machine';
import * as store from '@stepwell/store';
import { NotFound } from '../errors.ts';

const SHOWN_BYTES = 100_000;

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

/** Variables are kept before each top-level step, and at the end of a graph. */
export async function readVariables(engine: Engine, run: store.RunSummary, path: string): Promise<VariablesView> {
  const { db, definitions } = engine;
  const { program } = await definitions.get(db, run.definition);
  const steps = stepsByPath(program);
  let top = steps.get(path);
  if (!top) throw new NotFound(`${program.name} has no step "${path}".`);
  while (top.parent !== null) top = steps.get(top.parent) as typeof top;
  if (program.maskedInputs?.length)
    return { note: 'They are not shown, since they may hold masked inputs.', variables: [] };

  const isGraph = top.kind === 'fork' && top.plan !== undefined;
  const { reached, variables } = await readKeptVariables(db, run.key, isGraph ? undefined : top.path);
  // The inputs are kept apart, until a step changes them.
  const inputs = reached < 0 ? undefined : (await store.readRunValues(db, run.id))?.inputs;
  const values =
    inputs === undefined ? variables : new Map([[isGraph ? 'inputs' : 'args', decode(inputs)], ...variables]);
  const moment = isGraph ? `when the run ${reached > 0 ? 'ended' : 'began'}` : `when the run first reached ${top.path}`;
  return {
    note: reached < 0 ? `The run has not reached ${top.path}.` : `As they were ${moment}.`,
    variables: Array.from(values, ([name, value]) => {
      const json = encode(value);
      const bytes = Buffer.byteLength(json);
      return { name, json: bytes > SHOWN_BYTES ? null : json, bytes };
    }),
  };
}
