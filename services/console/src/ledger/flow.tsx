import type { ReactNode } from 'react';
import { useQueryParams } from '../ui/address.ts';
import { Badges, type Counts, Meter } from '../ui/badge.tsx';
import { Graph, heightWith } from '../ui/graph.tsx';
import { count } from '../words.ts';

export interface Stage {
  readonly stage: string;
  /** The items that are at it now. */
  readonly states: Counts;
  /** Those that have gone on to another. */
  readonly passed: number;
}

/** Stages from left to right, with how many items went along each arrow and how many stand at each stage. */
export function Flow({
  stages,
  handoffs,
}: {
  stages: readonly Stage[];
  handoffs: readonly { from: string; to: string; count: number }[];
}): ReactNode {
  const [{ stage: chosen }, change] = useQueryParams();
  const render = (name: string): ReactNode => {
    const { states, passed } = stages.find(({ stage }) => stage === name) as Stage;
    const stopped = (states.dead ?? 0) + (states.failed ?? 0);
    const total = Object.values(states).reduce((sum: number, number = 0) => sum + number, passed);
    return (
      <button
        type="button"
        className={`node ${stopped > 0 ? 'bad' : ''}`}
        aria-pressed={name === chosen}
        onClick={() => change({ stage: name === chosen ? '' : name, cause: '', fanOut: '' })}
      >
        <strong title={name}>{name}</strong>
        <span className="faint">
          {count(total)} reached{stopped > 0 && `, ${count(stopped)} stopped`}
        </span>
        <Meter counts={{ ...states, completed: passed + (states.completed ?? 0) }} />
        <Badges counts={states} />
      </button>
    );
  };
  const height = Math.max(...stages.map(({ states }) => heightWith(states)));
  const nodes = stages.map(({ stage }) => ({ id: stage, height }));
  const edges = handoffs.map(({ from, to, count: moved }) => ({ from, to, label: count(moved) }));
  return <Graph nodes={nodes} edges={edges} direction="LR" render={render} />;
}
