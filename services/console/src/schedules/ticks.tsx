import type { ReactNode } from 'react';
import { useApi } from '../api.ts';
import { useQueryParams } from '../ui/address.ts';
import { Card, Loaded } from '../ui/layout.tsx';
import { Backfill } from './backfill.tsx';
import { addMonths } from './dates.ts';
import { Legend, Month } from './month.tsx';

/** Two months of a workflow's ticks. The later is `month` in the address, or else the present one in the schedule's zone. */
export function Ticks({ workflow }: { workflow: string }): ReactNode {
  const [params, change] = useQueryParams();
  const later = useApi('workflows.ticks', { workflow, month: params.month });
  const month = later.data?.month;
  const earlier = useApi('workflows.ticks', month ? { workflow, month: addMonths(month, -1) } : null);
  const move = (label: string, months: number): ReactNode => (
    <button type="button" onClick={() => month && change({ month: addMonths(month, months) })}>
      {label}
    </button>
  );
  return (
    <Card
      title="Ticks"
      actions={
        <>
          {move('Earlier', -1)}
          {move('Later', 1)}
          {later.data && earlier.data && (
            <Backfill {...later.data} workflow={workflow} days={[...earlier.data.days, ...later.data.days]} />
          )}
        </>
      }
    >
      <div className="padded stack">
        <Loaded from={later}>
          {(shown) => (
            <>
              <div className="split months">
                <Loaded from={earlier}>{(before) => <Month workflow={workflow} of={before} />}</Loaded>
                <Month workflow={workflow} of={shown} />
              </div>
              <Legend />
              <p className="faint">Days in {shown.zone}. One that has runs leads to them.</p>
            </>
          )}
        </Loaded>
      </div>
    </Card>
  );
}
