import { RUN_STATUSES } from '@stepwell/contract/vocabulary';
import { type FormEvent, type ReactNode, useState } from 'react';
import { Link, useLocation } from 'wouter';
import { useList } from '../api.ts';
import { useLimit } from '../session.tsx';
import { Choice, Field } from '../ui/fields.tsx';
import { addressOf, describePart, isFlag, PARTS, type PartName, useRunFilter } from './filter.ts';

const hasOwnField = (name: string): boolean => name === 'workflow' || name === 'status';

/** Two parts have a field of their own. The others share one, and show as chips once they are set. */
export function Filters({ workflows }: { workflows: readonly string[] }): ReactNode {
  const published = useList('workflows.list', {}, false).data ?? [];
  const pools = useList('queues.list', useLimit() ? null : {}, false).data?.flatMap((queue) => queue.pools) ?? [];
  const scripts = pools.flatMap(({ script }) => (script ? `script:${script}` : []));
  return (
    <>
      <div className="filters of-runs">
        <Choice
          name="workflow"
          label="Workflow"
          options={[...published.map(({ name }) => name), ...scripts, ...workflows].sort()}
        />
        <Choice name="status" label="Status" options={RUN_STATUSES} />
        <AddPart />
      </div>
      <Chips />
    </>
  );
}

function AddPart(): ReactNode {
  const { filter, parts } = useRunFilter();
  const [, navigate] = useLocation();
  const [name, setName] = useState<PartName>('where');
  const [typed, setTyped] = useState('');
  const add = (event: FormEvent): void => {
    event.preventDefault();
    const kept = parts.filter(([other]) => other !== name || name === 'where');
    navigate(addressOf([...kept, [name, isFlag(name) ? 'true' : typed.trim()]], filter.zone));
    setTyped('');
  };
  return (
    <form onSubmit={add}>
      <Field label="Filter by">
        {(id) => (
          <select id={id} value={name} onChange={({ target }) => setName(target.value as PartName)}>
            {Object.entries(PARTS).map(
              ([part, { label }]) =>
                !hasOwnField(part) && (
                  <option key={part} value={part}>
                    {label}
                  </option>
                ),
            )}
          </select>
        )}
      </Field>
      {!isFlag(name) && (
        <input
          aria-label={PARTS[name].label}
          placeholder={PARTS[name].example}
          required
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
      )}
      <button type="submit">Add</button>
    </form>
  );
}

function Chips(): ReactNode {
  const { filter, parts } = useRunFilter();
  const shown = parts.filter(([name]) => !hasOwnField(name));
  if (shown.length === 0) return null;
  return (
    <nav className="row chips filter-parts" aria-label="Filter">
      {shown.map((part) => {
        const [words, others] = [describePart(part, filter.zone), parts.filter((other) => other !== part)];
        return (
          <Link key={words} href={addressOf(others, filter.zone)} aria-label={`Remove ${words}`}>
            {words} ×
          </Link>
        );
      })}
    </nav>
  );
}
