// Gives a run that is in an onward pass its journal, from Postgres.
import { decode, encode, type ValueMap } from '@stepwell/expressions';
import { CHILD_ACTION, callsOf, type Program } from '@stepwell/language';
import {
  type Facts,
  Journal,
  type Note,
  type NoteOf,
  type Outcome,
  type PastItem,
  type State,
  type StepFailure,
  stepsOfPass,
} from '@stepwell/machine';
import * as store from '@stepwell/store';

/** The outcomes that are read at once, and replace those before. */
const WINDOW = { count: 10_000, bytes: 32 * 1024 * 1024 };
const NO_FACTS: Facts = {};

const JOURNALS = new WeakMap<State, Journal>();

export function journalOf(state: State): Journal | undefined {
  return state.header.pass && JOURNALS.get(state);
}

/** Reads the journal once for each replay and process, and then the outcomes that the run waits for. */
export async function loadJournal(
  db: store.Db,
  run: string,
  program: Program,
  state: State,
  beforeLongWork: () => Promise<void>,
): Promise<void> {
  const { pass } = state.header;
  if (!pass) return;
  const scope = { run, ...pass, paths: stepsOfPass(program, pass).map(({ path }) => path) };
  let journal = JOURNALS.get(state);
  if (journal?.version !== pass.version) {
    await beforeLongWork();
    journal = await readJournal(db, scope, program, state);
    JOURNALS.set(state, journal);
  }
  const { outcomes } = journal;
  const wanted = state.recalled.filter((entry) => journal.call(entry).status !== 'cancelled');
  if (wanted.length === 0 || outcomes.has(wanted.at(-1) as number)) return;
  outcomes.clear();
  for (const row of await store.readJournalOutcomes(db, scope, wanted, WINDOW))
    if (row.status !== 'cancelled') outcomes.set(row.entry, () => toOutcome(row, journal.call(row.entry).facts));
}

async function readJournal(db: store.Db, scope: store.JournalScope, program: Program, state: State): Promise<Journal> {
  const paths = new Set(scope.paths);
  const calls = (await store.listJournalCalls(db, scope, callsOf(program, CHILD_ACTION))).map(
    ({ item_id, facts, ...call }) => ({
      ...call,
      item: item_id,
      facts: facts === null ? NO_FACTS : (JSON.parse(facts) as Facts),
    }),
  );
  const notes = (await store.listJournalNotes(db, scope)).map(
    ({ entry, kind, item_id, path, facts }) =>
      ({ entry, kind, item: item_id, path, facts: JSON.parse(facts) }) as NoteOf<Note['kind']>,
  );
  const items = (await store.listJournalItems(db, scope)).map(toPastItem);
  // The items that a sealed pass does not go through must ask their approvers anew.
  const known = state.header.pass?.isSealed && new Set([null, ...items.map(({ id }) => id)]);
  const isOfPass = ({ path, item, facts: { purpose } }: (typeof calls)[number]): boolean =>
    purpose ? purpose === 'ask' && (!known || known.has(item)) : paths.has(path);
  return new Journal(program, state, { calls: calls.filter(isOfPass), notes, items });
}

function toPastItem({ is_given_up, has_begun, error, parked, ...item }: store.JournalItem): PastItem {
  const failure = error === null ? undefined : toFailure(error);
  return { ...item, isGivenUp: is_given_up, hasBegun: has_begun, failure, parkedJson: parked ?? undefined };
}

/** The reverse of `errorJson`. */
function toFailure(error: store.Json): StepFailure {
  const details = decode(error) as ValueMap;
  const [code = '', message = '', step = '', path = ''] = ['code', 'message', 'step', 'path'].map((key) =>
    String(details.get(key) ?? ''),
  );
  const status = details.get('status');
  for (const key of ['code', 'message', 'step', 'path', 'line', 'status']) details.delete(key);
  return {
    code,
    message,
    step,
    path,
    status: typeof status === 'number' ? status : undefined,
    detailsJson: encode(details),
  };
}

function toOutcome({ status, error, output }: store.JournalOutcome, { isPermanent, isInDoubt }: Facts): Outcome {
  const value = output === null ? undefined : decode(output);
  if (status === 'completed') return { kind: 'result', value: value ?? null };
  return { kind: 'failure', failure: { ...toFailure(error ?? '{}'), isPermanent, isInDoubt }, fallback: value };
}
