import type { ReplayPlan } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { Field } from '../ui/fields.tsx';
import type { Mode, Options } from './request.ts';

interface Choosing {
  readonly options: Options;
  change(part: Partial<Options>): void;
}

const MODES: readonly { mode: Mode; name: string; meaning: string }[] = [
  {
    mode: 'onward',
    name: 'Onward',
    meaning: 'Carry the mended items on. A later step runs where its arguments now differ, or it is new.',
  },
  {
    mode: 'itemsOnly',
    name: 'Items only',
    meaning: 'Leave the later steps as they are. The run then says which have not seen the items.',
  },
];

/** Shown where later steps make it matter, and where the items alone are the way past a refusal. */
export function ModeChoice({
  plan,
  isForItemsOnly,
  options,
  change,
}: Choosing & { plan: ReplayPlan | undefined; isForItemsOnly: boolean }): ReactNode {
  const hasLater = plan?.runs.some(({ later }) => later.length > 0);
  if (!options.mode && !hasLater && !plan?.obstacle && !isForItemsOnly) return null;
  // Later steps are no obstacle where the workflow's header says `replay: onward`.
  const chosen = options.mode ?? (hasLater && !plan?.obstacle ? 'onward' : undefined);
  return (
    <fieldset className="stack">
      <legend>
        {plan ? 'Later steps went on without these items. Choose how far to go.' : 'How far should it go?'}
      </legend>
      {MODES.map(({ mode, name, meaning }) => (
        <label key={mode} className="option">
          <input type="radio" name="mode" checked={mode === chosen} onChange={() => change({ mode })} />
          <span>
            <strong>{name}</strong> <span className="faint">{meaning}</span>
          </span>
        </label>
      ))}
    </fieldset>
  );
}

export function Correction({ fault, options, change }: Choosing & { fault: string | undefined }): ReactNode {
  return (
    <div className="split">
      <Field label="Correct a variable (optional)" hint="One of the item's own, by its name">
        {(id) => (
          <input
            id={id}
            className="mono"
            value={options.variable}
            onChange={({ target }) => change({ variable: target.value.trim() })}
          />
        )}
      </Field>
      <Field label="New value" hint={fault ? <span className="alarm">{fault}</span> : 'JSON'}>
        {(id) => (
          <textarea
            id={id}
            className="mono"
            value={options.valueJson}
            onChange={({ target }) => change({ valueJson: target.value })}
          />
        )}
      </Field>
    </div>
  );
}
