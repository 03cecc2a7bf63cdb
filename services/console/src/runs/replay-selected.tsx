import type { ReplayPlan, RunView } from '@stepwell/contract';
import { byFamily, parentsFirst } from '@stepwell/contract/families';
import type { Input } from '@stepwell/sdk/client';
import { type ReactNode, useState } from 'react';
import { api } from '../api.ts';
import { HowFar, type Reach } from '../bulks/how-far.tsx';
import { useShown } from '../bulks/shown.ts';
import { Plan } from '../replay/plan.tsx';
import { useConfirm } from '../ui/dialog.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { Loaded, Notice } from '../ui/layout.tsx';
import { plural, shortId } from '../words.ts';
import { type Answers, fewAtOnce, outcomeOf, Refusals, refusalIn } from './sending.tsx';

/** The selected runs of one family go in one request, in which the service does each piece of their work once. */
interface Family {
  readonly ids: readonly string[];
  readonly input: Input<'runs.replay'>;
  plan?: ReplayPlan;
  refusal?: string;
}

const NEEDS_A_CHOICE = 'Later steps went on without its failed items. Choose “Onward” or “Items only”.';

async function planAll(runs: readonly RunView[], reach: Reach, signal: AbortSignal): Promise<Family[]> {
  const families = byFamily(parentsFirst(runs)).map((members): Family => {
    const ids = members.map(({ id }) => id);
    return { ids, input: { run: ids[0] ?? '', others: ids.slice(1), ...reach } };
  });
  await fewAtOnce(families, async (family) => {
    signal.throwIfAborted();
    const answer = await api.call('runs.replay', { ...family.input, dryRun: true }).catch(refusalIn);
    const plan = answer as ReplayPlan;
    if (typeof answer === 'string') family.refusal = answer;
    else if (plan.obstacle) family.refusal = NEEDS_A_CHOICE;
    else if (plan.runs.length === 0) family.refusal = plan.leftBehind.join(' ') || 'It has nothing to replay.';
    else family.plan = plan;
  });
  return families;
}

const refusalsOf = (families: readonly Family[]) =>
  families.flatMap(({ ids, refusal }) => (refusal === undefined ? [] : ids.map((id) => [id, refusal] as const)));

/** Each family is replayed with the id of the plan that was shown, so the service refuses one whose plan has grown. */
export function ReplaySelected({ runs, onSent }: { runs: readonly RunView[]; onSent(): void }): ReactNode {
  const [reach, setReach] = useState<Reach>({});
  const [answers] = useState<Answers>(new Map());
  const planning = useShown(reach, (signal) => planAll(runs, reach, signal));
  const families = planning.data ?? [];
  const planned = families.filter(({ plan }) => plan);
  const perform = async () => {
    const unsent = planned.filter(({ ids }) => !ids.some((id) => answers.has(id)));
    await fewAtOnce(unsent, async ({ ids, input, plan }) => {
      const refusal = await api.call('runs.replay', { ...input, plan: plan?.id }).then(() => null, refusalIn);
      for (const id of ids) answers.set(id, refusal);
    }).finally(onSent);
    return outcomeOf(new Map([...refusalsOf(families), ...answers]), 'Replayed');
  };
  useConfirm(planned.length > 0 ? perform : undefined);
  return (
    <>
      <section className="plan" aria-label="Plan" tabIndex={0}>
        <Loaded from={planning}>{() => <Plans planned={planned} refused={refusalsOf(families)} />}</Loaded>
      </section>
      <HowFar reach={reach} choose={setReach} />
    </>
  );
}

function Plans({
  planned,
  refused,
}: {
  planned: readonly Family[];
  refused: ReturnType<typeof refusalsOf>;
}): ReactNode {
  const total = planned.flatMap(({ ids }) => ids).length;
  return (
    <>
      <strong>{total > 0 ? `This replays ${plural(total, 'run')}.` : 'Nothing would run.'}</strong>
      <Steps plans={planned.flatMap(({ plan }) => plan ?? [])} />
      {refused.length > 0 && (
        <Notice tone="wait">
          <div>
            <strong>Left out, since {refused.length === 1 ? 'it' : 'they'} would be refused</strong>
            <Refusals of={refused} />
          </div>
        </Notice>
      )}
      {planned.map(
        ({ ids, plan }) =>
          plan && (
            <Disclosure
              key={ids[0]}
              summary={
                <>
                  <span className="mono">{ids.map(shortId).join(', ')}</span>
                  {plan.leftBehind.length > 0 && ' leaves something behind'}
                </>
              }
            >
              <Plan plan={plan} />
            </Disclosure>
          ),
      )}
    </>
  );
}

/** What the plans have in common, so that hundreds need not be opened one by one. */
function Steps({ plans }: { plans: readonly ReplayPlan[] }): ReactNode {
  const lines = plans
    .flatMap(({ runs }) => runs)
    .flatMap(({ workflow, approvals, steps, later, afterwards }) =>
      [
        ...approvals.map((step) => `${step} is asked for again`),
        ...steps.map(({ step, fanOut }) => `${step} runs again${fanOut === null ? '' : ' for some items'}`),
        ...later.map((step) => `${step} runs where its arguments now differ`),
        ...afterwards.map((step) => `${step} may follow`),
      ].map((what) => `${workflow}: ${what}`),
    );
  const counts = new Map<string, number>();
  for (const line of lines) counts.set(line, (counts.get(line) ?? 0) + 1);
  return (
    <ul>
      {[...counts].map(([line, runs]) => (
        <li key={line}>
          {line} <span className="faint">in {plural(runs, 'run')}</span>
        </li>
      ))}
    </ul>
  );
}
