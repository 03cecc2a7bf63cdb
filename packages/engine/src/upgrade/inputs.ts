import { decode, encode, type Limits, type ValueMap } from '@stepwell/expressions';
import { conformSignal, InputError, type Program } from '@stepwell/language';
import { Refusal, type State } from '@stepwell/machine';
import * as store from '@stepwell/store';
import { shownInputs } from '../admission/new-run.ts';
import { checkInputsFit } from '../replay/inputs.ts';

interface Run {
  readonly row: store.OpenRun;
  readonly state: State;
  readonly program: Program;
}

/** The inputs that get a default, or one inside them. */
function findDefaults(program: Program, had: ValueMap, limits: Limits): ValueMap {
  const checked = [...checkInputsFit(program, had, limits)];
  return new Map(checked.filter(([name, value]) => encode(had.get(name) ?? null) !== encode(value)));
}

/** Checks the run's inputs against the new file, and stores the defaults that it adds. Gives those, and all the inputs. */
export async function upgradeInputs(
  db: store.Db,
  limits: Limits,
  { row, state, program: original }: Run,
  program: Program,
) {
  const masks = ({ maskedInputs = [] }: Program): string => encode([...maskedInputs].sort());
  if (masks(original) !== masks(program))
    throw new Refusal("This file masks other inputs, and the run's are stored already.");
  const shown = decode((await store.readRunValues(db, row.id))?.inputs ?? '{}') as ValueMap;
  // Masked inputs are in the state, and until there is one in the task that starts the run.
  const start =
    row.version === 0 ? (decode((await store.readStartVariables(db, row.key)) ?? '{}') as ValueMap) : undefined;
  const hidden = JSON.parse(row.options).hasMaskedInputs && (start ? start.get('args') : state.inputs);
  const had: ValueMap = hidden instanceof Map ? hidden : shown;
  const defaults = findDefaults(program, had, limits);
  const inputs = new Map([...had, ...defaults]);
  if (defaults.size === 0) return { inputs, defaults };

  const json = encode(shownInputs(program, new Map([...shown, ...defaults])));
  await store.setRunInputs(db, row.key, json);
  if (start) row.inputs = json;
  if (start?.has('args'))
    await store.reviseCalls(db, [], [{ run: row.key, id: 0, args: encode(start.set('args', inputs)) }]);
  return { inputs, defaults };
}

/** A signal that was accepted must not fail the wait that reads it. */
export async function checkKeptSignals(
  db: store.Db,
  limits: Limits,
  run: string,
  original: Program,
  program: Program,
): Promise<void> {
  if (!program.signals || JSON.stringify(program.signals) === JSON.stringify(original.signals)) return;
  for (const { name, payload } of await store.listKeptSignals(db, run)) {
    try {
      conformSignal(program, name, decode(payload), limits);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      throw new Refusal(
        `This file does not take a signal that the run has yet to read: ${error.message.replaceAll('\n', '; ')}.`,
      );
    }
  }
}
