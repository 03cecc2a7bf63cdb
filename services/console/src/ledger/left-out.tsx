import { MAX_BATCH } from '@stepwell/contract/vocabulary';
import { type ReactNode, useState } from 'react';

/** A limit for a list without pages, and the way to raise it while that can be done. */
export function useGrowingLimit(first: number): [number, (() => void) | undefined] {
  const [limit, setLimit] = useState(first);
  return [limit, limit < MAX_BATCH ? () => setLimit(Math.min(limit * 4, MAX_BATCH)) : undefined];
}

/** Says what a list leaves out. */
export function LeftOut({ what, more }: { what: string; more?(): void }): ReactNode {
  return (
    <p className="row left-out">
      <span className="faint">Not listed: {what}.</span>
      {more && (
        <button type="button" className="link" onClick={more}>
          Show more
        </button>
      )}
    </p>
  );
}
