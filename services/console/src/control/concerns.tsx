import type { DashboardView } from '@stepwell/contract';
import { type ReactNode, useState } from 'react';
import { Go } from './links.tsx';

const SHOWN_AT_FIRST = 4;

/** The service gives the gravest first. */
export function Concerns({ of: { id, attention } }: { of: DashboardView }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const shown = isWhole ? attention : attention.slice(0, SHOWN_AT_FIRST);
  if (attention.length === 0) return <p className="faint">Nothing.</p>;
  return (
    <>
      <div className="stack concerns">
        {shown.map(({ about, id: subject, severity, message, link }) => (
          <p key={`${about} ${subject} ${message}`} className={`concern ${severity === 'warning' ? 'wait' : 'bad'}`}>
            <span className="faint">
              {about} {subject}
            </span>{' '}
            <Go link={link} from={id}>
              {message}
            </Go>
          </p>
        ))}
      </div>
      {attention.length > SHOWN_AT_FIRST && (
        <button type="button" className="link" onClick={() => setWhole(!isWhole)}>
          {isWhole ? 'Show fewer' : `Show ${attention.length - shown.length} more`}
        </button>
      )}
    </>
  );
}
