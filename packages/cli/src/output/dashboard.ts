import type { DashboardList, DashboardView } from '@stepwell/contract';
import { headedTable, section, table } from './table.ts';
import { printable } from './terminal.ts';
import { oneLine } from './words.ts';

type Cell = string | number | null;

const cells = (rows: Cell[][]): string[][] =>
  rows.map((row) => row.map((cell) => printable(String(cell ?? '')).replace(/\s+/g, ' ')));
const part = (heading: string[], rows: Cell[][]): string => section(heading, cells(rows));
const startOf = ({ start }: Pick<DashboardView, 'start'>): string => start.reason ?? 'ready';
const statesOf = (states: Record<string, number>): string =>
  Object.entries(states)
    .map(([state, count]) => `${count} ${state}`)
    .join(', ');

export function dashboardsTable({ data }: DashboardList): string {
  return headedTable(
    ['Operation', 'Title', 'Workflow', 'Attention', 'Start'],
    cells(
      data.map((one) => [
        one.id,
        oneLine(one.title),
        one.workflow.name,
        one.needsAttention ? 'needed' : '',
        startOf(one),
      ]),
    ),
  );
}

function slices(title: string, all: DashboardView['phases' | 'focusAreas']): string {
  return part(
    [title, 'Queued', 'Checked out', 'Dead letters', 'Ledger', 'Ledger only'],
    all.map(({ title, queued, ledger }) => [
      ...[title, queued.pending, queued.checkedOut, queued.dead],
      ...[statesOf(ledger.states), ledger.ledgerOnly],
    ]),
  );
}

export function dashboardReport(view: DashboardView): string {
  const { workflow, ledger, start, lastStart } = view;
  const head: Cell[][] = [
    ['Operation', `${view.title} (${view.id})`],
    ['Summary', view.summary],
    ['Workflow', workflow.name],
    ['Active', workflow.active ?? 'none'],
    ['Entry script', start.entryScript],
    ['Start', startOf(view)],
    ['Last start', lastStart && `${lastStart.id}, ${lastStart.status}`],
    ['Run', ledger.run && `${ledger.run.id}, ${ledger.run.status}`],
    ['Counts', ledger.workflow && (ledger.scope.run ? 'of that run' : `of all runs of ${ledger.workflow}`)],
  ];
  return [
    table(cells(head.filter(([, value]) => value !== null))),
    part(
      ['Needs attention', '', ''],
      [
        ...view.attention.map(({ severity, about, id, message }) => [severity, `${about} ${id}`, message]),
        ...ledger.attention.map(({ severity, message }) => [severity, 'ledger', oneLine(message)]),
      ],
    ),
    part(
      ['Check', 'Result', ''],
      view.preflight.map(({ id, status, message }) => [id, status, message]),
    ),
    part(
      ['Queue', 'Pending', 'Checked out', 'Dead letters'],
      view.queues.map(({ name, pending, checkedOut, dead }) => [name, pending, checkedOut, dead]),
    ),
    part(
      ['Pool', 'Status', 'Concurrency'],
      view.pools.map(({ name, status, concurrency }) => [name, status, concurrency]),
    ),
    part(
      ['Stage', 'Ledger', 'Ledger only'],
      view.stages.map(({ stage, states, ledgerOnly }) => [stage, statesOf(states), ledgerOnly]),
    ),
    slices('Phase', view.phases),
    slices('Focus area', view.focusAreas),
    part(
      ['Handoff', 'Left', 'Reached', 'Stuck', 'Queued'],
      view.handoffs.map(({ from, to, upstream, downstream, stuck, queue }) => [
        ...[`${from} → ${to}`, upstream.left, downstream.reached, stuck, queue?.pending ?? null],
      ]),
    ),
    part(
      ['Module', 'Group', 'Progress', ''],
      view.moduleGroups.flatMap(({ title, modules }) =>
        modules.map(({ name, status, states }) => [name, title, status.replace('_', ' '), statesOf(states)]),
      ),
    ),
    part(
      ['Action', 'Kind', ''],
      view.actions.map(({ title, kind, reason }) => [title, kind, reason ?? 'enabled']),
    ),
    ...view.runbook.map(({ title, paragraphs }) =>
      printable(`\n${title}:\n${paragraphs.map((one) => `  ${one}\n`).join('')}`),
    ),
  ].join('');
}
