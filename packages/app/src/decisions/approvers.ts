import type { Why } from '@stepwell/contract';
import { lineageOf } from '@stepwell/engine';
import { type Db, type Deciders, listDeciders, listReplayers, type RunSummary } from '@stepwell/store';
import { type Asker, isLocal } from '../access/callers.ts';
import { Forbidden } from '../errors.ts';

/** Who started the run or what led to it, and who has replayed it. */
export async function startersOf(db: Db, run: RunSummary): Promise<string[]> {
  return [...new Set([...(lineageOf(run.options).starters ?? []), ...(await listReplayers(db, run.key))])];
}

function describe({ approvers, allowSelf }: Deciders): string {
  if (!approvers) return 'Anyone may decide but whoever started the run.';
  return `Only ${approvers.join(' or ')} may decide${allowSelf ? '' : ', and not whoever started the run'}.`;
}

/** Throws unless the actor may decide every one of these approvals. */
export async function checkDecider(db: Db, run: RunSummary, tasks: readonly number[], { actor }: Asker): Promise<void> {
  const rules = await listDeciders(db, run.id, tasks);
  const starters = rules.length > 0 ? await startersOf(db, run) : [];
  // Without a token, nothing shows that this is not the holder of the one that started the run.
  const mayBeSelf = starters.some((starter) => starter === actor || (isLocal(actor) && !isLocal(starter)));
  const broken = rules.find(
    ({ approvers, allowSelf }) => (approvers && !approvers.includes(actor)) || (!allowSelf && mayBeSelf),
  );
  if (!broken) return;
  const who = starters.includes(actor) && !broken.allowSelf ? `${actor}, who started run ${run.id},` : actor;
  const hint = isLocal(actor) ? ' Set STEPWELL_TOKEN to a token from "stepwell token create" with the role "run".' : '';
  throw new Forbidden(`${who} may not decide step ${broken.path}. ${describe(broken)}${hint}`);
}

/** Adds who may decide to each approval. Of a step's items it tells of the oldest, as its message does. */
export async function withDeciders(db: Db, why: Why): Promise<Why> {
  const reasons = [];
  for (const reason of why.reasons) {
    const rules = reason.kind === 'approval' ? await listDeciders(db, reason.run) : [];
    const rule = rules.find(({ path }) => path === reason.step);
    const told = rule && {
      message: `${reason.message} ${describe(rule)}`,
      approvers: rule.approvers ?? undefined,
      allowSelf: rule.allowSelf,
    };
    reasons.push({ ...reason, ...told });
  }
  return { ...why, answer: reasons[0]?.message ?? why.answer, reasons };
}
