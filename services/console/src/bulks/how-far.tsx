import type { ReactNode } from 'react';

export interface Reach {
  readonly onward?: true;
  readonly itemsOnly?: true;
}

const REACHES: readonly { reach: Reach; name: string; meaning: string }[] = [
  { reach: {}, name: 'As its file says', meaning: 'Such a run is refused, unless its file has “replay: onward”.' },
  {
    reach: { onward: true },
    name: 'Onward',
    meaning: 'A later step runs where its arguments now differ, or it is new.',
  },
  { reach: { itemsOnly: true }, name: 'Items only', meaning: 'The later steps stay as they are.' },
];

/** How far a replay of many runs goes. */
export function HowFar({ reach: chosen, choose }: { reach: Reach; choose(reach: Reach): void }): ReactNode {
  return (
    <fieldset className="stack">
      <legend>Where later steps went on without a run’s failed items</legend>
      {REACHES.map(({ reach, name, meaning }) => (
        <label key={name} className="option">
          <input
            type="radio"
            name="reach"
            checked={reach.onward === chosen.onward && reach.itemsOnly === chosen.itemsOnly}
            onChange={() => choose(reach)}
          />
          <span>
            <strong>{name}</strong> <span className="faint">{meaning}</span>
          </span>
        </label>
      ))}
    </fieldset>
  );
}
