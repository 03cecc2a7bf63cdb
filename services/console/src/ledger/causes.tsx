import type { ReactNode } from 'react';
import { useQueryParams } from '../ui/address.ts';
import { Badge } from '../ui/badge.tsx';
import { Choose } from '../ui/choose.tsx';
import { Card } from '../ui/layout.tsx';
import { Table } from '../ui/table.tsx';
import { count } from '../words.ts';

interface Cause {
  readonly fanOut?: string;
  readonly stage: string;
  readonly state: string;
  readonly cause: string;
  readonly count: number;
}

/** Choosing a cause filters the page's items by it. */
export function Causes<Row extends Cause>({
  rows,
  hasFanOuts,
  replay,
  children,
}: {
  rows: readonly Row[];
  /** The rows are of a run with several fan-outs, whose stages may share names. */
  hasFanOuts?: boolean;
  replay(row: Row): ReactNode;
  /** Goes under the rows. */
  children?: ReactNode;
}): ReactNode {
  const [chosen] = useQueryParams();
  const choosing = ({ fanOut = '', stage, state, cause }: Row): ReactNode => (
    <Choose to={{ fanOut: hasFanOuts ? fanOut : '', stage, state, cause }} isBrief>
      {cause}
    </Choose>
  );
  return (
    rows.length > 0 && (
      <Card title="Failures by cause">
        <Table
          rows={rows}
          empty=""
          keyOf={(row) => JSON.stringify({ ...row, count: undefined })}
          isChosen={({ fanOut, cause, stage, state }) =>
            cause === chosen.cause &&
            state === (chosen.state ?? state) &&
            stage === chosen.stage &&
            (!chosen.fanOut || fanOut === chosen.fanOut)
          }
          columns={[
            { title: 'Items', look: 'number', cell: (row) => count(row.count) },
            ...(hasFanOuts ? [{ title: 'Fan-out', cell: ({ fanOut }: Row) => fanOut }] : []),
            { title: 'Stage', cell: ({ stage }) => stage },
            { title: 'State', cell: ({ state }) => <Badge state={state} /> },
            { title: 'Cause', look: 'wide', cell: choosing },
            { title: '', cell: replay },
          ]}
        />
        {children}
      </Card>
    )
  );
}
