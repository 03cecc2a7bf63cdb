import type { TrackedGraph } from '@stepwell/contract';
import * as store from '@stepwell/store';
import { ANY, readLedgerSchema } from '@stepwell/workspace';
import type { Installation } from '../context.ts';
import { sum } from './overview.ts';
import { faultOfMove, type Place } from './rules.ts';

const GRAPH_ITEMS = 10_000;

type GraphNode = TrackedGraph['nodes'][number];
type GraphEdge = TrackedGraph['edges'][number];

const keyOf = (...places: Place[]): string => places.map(({ stage, state }) => `${stage}\n${state}`).join('\n');

export async function readGraph(
  { engine: { db }, workspace }: Installation,
  scope: { workflow: string; run?: string },
): Promise<TrackedGraph> {
  const { value: schema, report } = readLedgerSchema(workspace.settings, scope.workflow) ?? {};
  const [nodes, edges] = [new Map<string, GraphNode>(), new Map<string, GraphEdge>()];
  const nodeAt = ({ stage, state }: Place): GraphNode => {
    const node = nodes.get(keyOf({ stage, state })) ?? { stage, state, items: 0, events: 0, errors: 0 };
    nodes.set(keyOf(node), node);
    return node;
  };
  const totals = await store.listTrackedTotals(db, scope);
  for (const total of totals) nodeAt(total).items += total.count;

  for (const { fromStage, fromState, toStage, toState, ...counts } of await store.listTrackedMoves(
    db,
    scope,
    GRAPH_ITEMS,
  )) {
    const to = { stage: toStage, state: toState };
    nodeAt(to).events += counts.total;
    nodeAt(to).errors += counts.errors;
    const from = fromStage !== null && fromState !== null ? { stage: fromStage, state: fromState } : to;
    if (keyOf(from) === keyOf(to)) continue;
    const verdict = schema ? (faultOfMove(schema, from, to) ? 'unexpected' : 'allowed') : null;
    edges.set(keyOf(from, to), { from, to, ...counts, verdict });
  }

  for (const { fromStage, fromState, toStage, toState } of schema?.transitions ?? []) {
    const from = { stage: fromStage, state: fromState };
    const to = { stage: toStage, state: toState };
    if ([fromStage, fromState, toStage, toState].includes(ANY) || edges.has(keyOf(from, to))) continue;
    for (const end of [from, to]) nodeAt(end);
    edges.set(keyOf(from, to), { from, to, total: 0, errors: 0, retries: 0, deadLetters: 0, verdict: 'schema_only' });
  }
  const isPartial = sum(totals) > GRAPH_ITEMS;
  return { nodes: [...nodes.values()], edges: [...edges.values()], isPartial, schemaFault: report || null };
}
