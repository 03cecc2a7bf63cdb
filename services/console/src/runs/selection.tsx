import type { RunView } from '@stepwell/contract';
import { useState } from 'react';
import type { Pages } from '../api.ts';
import type { Column } from '../ui/table.tsx';

interface Selection {
  readonly chosen: readonly RunView[];
  readonly column: Column<RunView>;
  clear(): void;
}

/** A selection belongs to one filter. A run stays in it when newer runs push its row off the page. */
export function useSelection({ data, isStale }: Pages<RunView>, filter: object): Selection {
  const key = JSON.stringify(filter);
  const [held, setHeld] = useState({ key, runs: [] as readonly RunView[] });
  if (held.key !== key) setHeld({ key, runs: [] });
  const shown = new Map((isStale ? [] : (data ?? [])).map((run) => [run.id, run]));
  const chosen = held.key === key ? held.runs.map((run) => shown.get(run.id) ?? run) : [];
  const ids = new Set(chosen.map(({ id }) => id));
  const choose = (runs: readonly RunView[]): void => setHeld({ key, runs });
  const column: Column<RunView> = {
    look: 'narrow',
    title: (
      <input
        type="checkbox"
        aria-label="Select all shown"
        disabled={isStale}
        checked={shown.size > 0 && [...shown.keys()].every((id) => ids.has(id))}
        onChange={({ target }) => choose(target.checked ? [...shown.values()] : [])}
      />
    ),
    cell: (run) => (
      <input
        type="checkbox"
        aria-label={`Select ${run.id}`}
        disabled={isStale}
        checked={ids.has(run.id)}
        onChange={({ target }) => choose(target.checked ? [...chosen, run] : chosen.filter(({ id }) => id !== run.id))}
      />
    ),
  };
  return { chosen, column, clear: () => setHeld((now) => ({ ...now, runs: [] })) };
}
