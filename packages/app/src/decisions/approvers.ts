import type { Why } from '@stepwell/contract';
import { lineageOf } from '@stepwell/engine';
import { type Db, type Deciders, listDeciders, listReplayers, type RunSummary } from '@stepwell/store';
import { type Asker, isLocal } from '../access/callers.ts';
import { Forbidden } from '../errors.ts';
import { GROUP, PERSON, personNamed } from '../sign-ins/people.ts';

type Started = Pick<RunSummary, 'key' | 'options'>;

/** By each run's key: who started it or what led to it, and who has replayed it. */
export async function startersOfEach(db: Db, runs: readonly Started[]): Promise<Map<string, string[]>> {
  const options = new Map(runs.map((run) => [run.key, run.options]));
  const replayers = await listReplayers(db, [...options.keys()]);
  return new Map(
    [...options].map(([key, json]) => [
      key,
      [...new Set([...(lineageOf(json).starters ?? []), ...(replayers.get(key) ?? [])])],
    ]),
  );
}

export const startersOf = async (db: Db, run: Started): Promise<string[]> =>
  (await startersOfEach(db, [run])).get(run.key) ?? [];

function isMetBy({ actor, groups }: Asker, approver: string): boolean {
  if (approver.startsWith(GROUP)) return groups?.includes(approver.slice(GROUP.length)) ?? false;
  return actor === (approver.startsWith(PERSON) ? personNamed(approver.slice(PERSON.length)) : approver);
}

/** A token is called one wherever it could be taken for a person. */
function inWords(approvers: readonly string[]): string {
  const token = approvers.some((approver) => /[:@]/.test(approver)) ? 'the token ' : '';
  const words = approvers.map((approver) => {
    if (approver.startsWith(GROUP)) return `a member of the group ${approver.slice(GROUP.length)}`;
    return approver.startsWith(PERSON) ? approver.slice(PERSON.length) : token + approver;
  });
  return words.join(' or ');
}

function hintFor(actor: string, { approvers }: Deciders): string {
  if (approvers?.some((approver) => personNamed(approver) === actor))
    return ` To name a person, the workflow must write "${actor}".`;
  if (!isLocal(actor)) return '';
  return approvers?.every((approver) => approver.includes(':'))
    ? ' Sign in to the console to decide.'
    : ' Set STEPWELL_TOKEN to a token from "stepwell token create" with the role "run".';
}

export function describeDeciders({ approvers, allowSelf }: Deciders): string {
  if (!approvers) return 'Anyone may decide but whoever started the run.';
  return `Only ${inWords(approvers)} may decide${allowSelf ? '' : ', and not whoever started the run'}.`;
}

/** The names by which a list of approvers can admit the asker, but for the case of an address. */
export const namesOf = ({ actor, groups = [] }: Asker): string[] => [actor, ...groups.map((group) => GROUP + group)];

/** Why the asker may not decide under this rule. `starters` are those of the run with the id `run`. */
export function objectionTo(
  asker: Asker,
  rule: Deciders & { path: string },
  run: string,
  starters: readonly string[],
): string | undefined {
  const [{ actor }, { approvers, allowSelf, path }] = [asker, rule];
  // Without a token, nothing shows that this is not the holder of the one that started the run.
  const mayBeSelf = starters.some((starter) => starter === actor || (isLocal(actor) && !isLocal(starter)));
  if ((!approvers || approvers.some((one) => isMetBy(asker, one))) && (allowSelf || !mayBeSelf)) return undefined;
  const who = starters.includes(actor) && !allowSelf ? `${actor}, who started run ${run},` : actor;
  return `${who} may not decide step ${path}. ${describeDeciders(rule)}${hintFor(actor, rule)}`;
}

/** Throws unless the actor may decide every one of these approvals. */
export async function checkDecider(db: Db, run: RunSummary, tasks: readonly number[], asker: Asker): Promise<void> {
  const rules = await listDeciders(db, run.id, tasks);
  const starters = rules.length > 0 ? await startersOf(db, run) : [];
  const objection = rules.map((rule) => objectionTo(asker, rule, run.id, starters)).find(Boolean);
  if (objection) throw new Forbidden(objection);
}

/** Adds who may decide to each approval. Of a step's items it tells of the oldest, as its message does. */
export async function withDeciders(db: Db, why: Why): Promise<Why> {
  const reasons = [];
  for (const reason of why.reasons) {
    const rules = reason.kind === 'approval' ? await listDeciders(db, reason.run) : [];
    const rule = rules.find(({ path }) => path === reason.step);
    const told = rule && {
      message: `${reason.message} ${describeDeciders(rule)}`,
      approvers: rule.approvers ?? undefined,
      allowSelf: rule.allowSelf,
    };
    reasons.push({ ...reason, ...told });
  }
  return { ...why, answer: reasons[0]?.message ?? why.answer, reasons };
}
