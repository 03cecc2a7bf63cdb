import { createHash } from 'node:crypto';
import { isSignalName, SIGNAL_NAME } from '@stepwell/actions';
import type { Engine, Operating } from '@stepwell/engine';
import { checkLimit, decode, fromPlain, type ValueError } from '@stepwell/expressions';
import { InputError } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import { keepSignal, listWaits, type RunSummary, recordDecision } from '@stepwell/store';
import { type Asker, actorOf } from './actors.ts';
import { checkDecider } from './approvers.ts';

/** Does `work` inside a checkpoint of the run, and records who asked for it. A Refusal undoes both. */
export async function decide(
  engine: Engine,
  run: RunSummary,
  asker: Asker,
  action: string,
  details: object,
  work: (operating: Operating, actor: string) => Promise<void>,
): Promise<void> {
  const asked = createHash('sha256')
    .update(JSON.stringify([asker.id, action, details]))
    .digest('hex');
  const actor = await actorOf(engine.db, asker);
  await engine.checkpointer.recordOnce({
    kind: 'operate',
    run: run.key,
    root: run.root,
    async apply(operating) {
      const decision = { run: run.key, id: asked, actor, action, details: JSON.stringify(details) };
      if (await recordDecision(operating.db, decision)) await work(operating, actor);
    },
  });
}

function unfinished({ active, row }: Operating): NonNullable<Operating['active']> {
  if (!active) throw new Refusal(`Run ${row.id} has already ended: it is ${row.status}.`);
  return active;
}

/** Ends the oldest wait for this signal, or keeps the signal for the next one. */
export async function sendSignal(
  engine: Engine,
  run: RunSummary,
  asker: Asker,
  name: string,
  payloadJson: string,
): Promise<void> {
  if (!isSignalName(name)) throw new InputError(`a signal's name is ${SIGNAL_NAME}`);
  try {
    checkLimit(engine.limits, 'valueBytes', Buffer.byteLength(payloadJson), 'the payload');
  } catch (error) {
    throw new InputError((error as ValueError).message);
  }
  await decide(engine, run, asker, 'signal', { name }, async (operating) => {
    const active = unfinished(operating);
    const [task] = await operating.lockTasks(await listWaits(operating.db, run.key, 'signal', name));
    if (task) active.settle(task, { kind: 'result', value: decode(payloadJson) });
    else await keepSignal(operating.db, run.key, name, payloadJson);
  });
}

export interface Approval {
  readonly isApproved: boolean;
  readonly feedback?: string;
  /** Chooses among several that wait: by the step's name or path, by the item's key, or all. */
  readonly step?: string;
  readonly item?: string;
  readonly all?: boolean;
}

export async function answerApproval(engine: Engine, run: RunSummary, asker: Asker, approval: Approval): Promise<void> {
  const { isApproved, feedback = null, step, item, all } = approval;
  await decide(
    engine,
    run,
    asker,
    isApproved ? 'approve' : 'reject',
    { feedback, step, item },
    async (operating, actor) => {
      const active = unfinished(operating);
      const waits = (await listWaits(operating.db, run.key, 'approval')).filter(
        (wait) =>
          (step === undefined || `/${wait.path}/`.includes(`/${step}/`)) && (item === undefined || wait.item === item),
      );
      if (waits.length === 0)
        throw new Refusal(`Run ${run.id} is not waiting for ${(step ?? item) ? 'that' : 'an'} approval.`);
      if (waits.length > 1 && !all) {
        const some = waits.slice(0, 5).map((wait) => (wait.item === null ? wait.path : `${wait.path} [${wait.item}]`));
        throw new Refusal(
          `Run ${run.id} waits for ${waits.length} approvals, such as ${some.join(', ')}: choose a step or an item, or all.`,
        );
      }
      await checkDecider(
        operating.db,
        run,
        waits.map(({ id }) => id),
        actor,
      );
      const answer = { by: actor, feedback };
      const message = `${actor} rejected it${feedback ? `: ${feedback}` : ''}`;
      const failure = { code: 'rejected', message, isPermanent: true, detailsJson: JSON.stringify(answer) };
      for (const task of await operating.lockTasks(waits)) {
        if (active.ending) break;
        active.settle(
          task,
          isApproved
            ? { kind: 'result', value: fromPlain({ approved: true, ...answer }) }
            : { kind: 'failure', failure },
        );
      }
    },
  );
}
