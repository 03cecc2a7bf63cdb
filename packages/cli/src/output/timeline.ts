import type { RunDetails, RunView, StepView, Why } from '@stepwell/contract';
import { encode, formatCount, type ValueMap } from '@stepwell/expressions';
import { stringifyExact } from '@stepwell/sdk/json';
import { describeProgress } from './progress.ts';
import { section, table } from './table.ts';
import { paint, printable, type Style } from './terminal.ts';
import {
  describeAttributes,
  describeError,
  describeStep,
  elapsed,
  localTime,
  oneLine,
  STATUS_STYLES,
} from './words.ts';

const COUNT_WORDS: Record<keyof StepView['counts'], [word: string, Style]> = {
  completed: ['done', 'green'],
  failed: ['failed', 'red'],
  replayed: ['failed before a replay', 'dim'],
  retried: ['retried', 'yellow'],
  interrupted: ['cut off', 'yellow'],
  cancelled: ['cancelled', 'dim'],
  skipped: ['skipped', 'dim'],
  running: ['running', 'cyan'],
  queued: ['queued', 'dim'],
  sleeping: ['sleeping', 'cyan'],
  backingOff: ['waiting to retry', 'yellow'],
  waiting: ['waiting', 'yellow'],
  locked: ['waiting for a lock', 'yellow'],
  throttled: ['throttled', 'cyan'],
  awaitingChild: ['waiting for a child run', 'cyan'],
};

const styled = (style: Style, text: string): string => paint(style, text, process.stdout);

/** A run as `show` prints it. `values` has its inputs and its output. */
export function renderRun(
  run: RunView,
  {
    file,
    build,
    steps,
    stepProgress,
    failures,
    diagnostics,
    decisions,
    children,
    unreadSignals,
    cancellation,
  }: RunDetails,
  reasons: Why['reasons'],
  values: ValueMap,
): string {
  const [inputs = '', output] = ['inputs', 'output'].map((name) => encode(values.get(name) ?? null));
  const facts = [
    ['Run', run.id],
    ['Workflow', `${run.workflow} (${printable(file)})`],
    ['Version', run.version],
    ['Build', build ?? ''],
    ['Attributes', printable(describeAttributes(run.attributes))],
    ['Status', styled(STATUS_STYLES[run.status], run.isCancelling ? 'cancelling' : run.status)],
    ...reasons.filter(({ kind }) => kind !== 'running').map(({ message }) => ['Held up', oneLine(message)]),
    ...run.unseen.map(({ message }) => ['Not carried on', oneLine(message)]),
    ...unreadSignals.map(({ name, count }) => [
      'Unread signal',
      `${oneLine(name)}${count > 1 ? `, ${formatCount(count)} times` : ''}`,
    ]),
    ['Cancelled by', cancellation ? describeCancellation(cancellation, run.id) : ''],
    ['Deadline', run.deadline ? localTime(run.deadline) + (run.isLate ? `, ${styled('red', 'missed')}` : '') : ''],
    ['Started by', printable(run.startedBy ?? '')],
    ['Taken over by', run.takenOverBy ?? ''],
    ['Parent', run.parent ?? ''],
    ['Trigger', run.trigger ? `${run.trigger.kind} ${run.trigger.subject}` : ''],
    ['Forked from', run.origin ? `${run.origin.run}, at ${run.origin.step}` : ''],
    ['Ref', run.ref ?? ''],
    ['Forced', run.force ?? ''],
    ['Started', run.startedAt ? localTime(run.startedAt) : ''],
    [run.finishedAt ? 'Took' : 'So far', elapsed(run.startedAt, run.finishedAt)],
    ['Inputs', inputs === '{}' ? '' : oneLine(inputs)],
    ['Output', run.status === 'completed' ? oneLine(output ?? '') : ''],
    ['Error', run.error ? oneLine(describeError(run.error)) : ''],
  ];
  const stepRows = steps.map((step) => {
    const progress = run.progress.find(({ path }) => path === step.path);
    return [
      step.startedAt ? `+${elapsed(run.startedAt, step.startedAt)}` : '',
      `${'  '.repeat(step.depth)}${step.name}`,
      step.does,
      step.isInstant || !step.finishedAt ? '' : elapsed(step.startedAt, step.finishedAt),
      progress ? describeProgress(progress) : describeCounts(step),
    ];
  });
  const failureRows = failures.map((attempt) => [
    `${describeStep(attempt)}${attempt.isReplayed ? ' (before a replay)' : ''}`,
    oneLine(attempt.error?.message ?? ''),
  ]);
  const childRows = children.map(({ id, workflow, status }) => [id, workflow, styled(STATUS_STYLES[status], status)]);

  const decisionRows = decisions.map(({ at, by, action, details }) =>
    [localTime(at), by, action, stringifyExact(details).replace(/^{}$/, '')].map(oneLine),
  );

  return [
    table(facts.filter(([, value]) => value !== '')),
    section(['At', 'Step', 'Does', 'Span', 'Result'], stepRows),
    section(
      ['Progress', '', ''],
      stepProgress.map((one) => [describeStep(one), localTime(one.at), oneLine(stringifyExact(one.value))]),
    ),
    section(['Latest failures', ''], failureRows),
    section(
      ['Diagnostics', ''],
      diagnostics.map(({ path, message }) => [path, message].map(oneLine)),
    ),
    section(['Decisions', '', '', ''], decisionRows),
    section(['Child runs', '', ''], childRows),
  ].join('');
}

function describeCancellation({ by, reason, run }: NonNullable<RunDetails['cancellation']>, id: string): string {
  return oneLine(`${by}${run === id ? '' : `, with run ${run}`}${reason === null ? '' : `: ${reason}`}`);
}

function describeCounts({ counts, wakesAt }: StepView): string {
  const parts = Object.entries(COUNT_WORDS).flatMap(([key, [word, style]]) => {
    const count = counts[key as keyof StepView['counts']];
    return count ? [{ count, word, style }] : [];
  });
  const words = parts.map(({ count, word, style }) =>
    styled(style, count === 1 && parts.length === 1 ? word : `${formatCount(count)} ${word}`),
  );
  return words.join(', ') + (wakesAt ? ` until ${localTime(wakesAt)}` : '');
}
