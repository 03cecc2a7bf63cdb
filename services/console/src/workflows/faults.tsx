import type { ReactNode } from 'react';
import { useList } from '../api.ts';
import { useLimit } from '../session.tsx';
import { Notice } from '../ui/layout.tsx';

/** Of the whole workspace, or of the file at a path that ends as `of` does. */
export function Faults({ of }: { of?: string }): ReactNode {
  const all = useList('workflows.faults', useLimit() ? null : {}).data ?? [];
  return all
    .filter(({ file }) => of === undefined || `/${of}`.endsWith(`/${file}`))
    .map(({ file, report }) => (
      <Notice key={file} tone="bad">
        <div className="stack">
          <span>
            <strong>{file} has faults.</strong> Its last good version, if it had one, stays in force.
          </span>
          <pre className="scroll">{report}</pre>
        </div>
      </Notice>
    ));
}
