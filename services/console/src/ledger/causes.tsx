import type { ReactNode } from 'react';
import { useQueryParams } from '../ui/address.ts';
import { Badge } from '../ui/badge.tsx';
import { Choose } from '../ui/choose.tsx';
import { Card } from '../ui/layout.tsx';
import { Table } from '../ui/table.tsx';
import { count } from '../words.ts';

interface Cause {
  readonly stage: string;
  readonly state: string;
  readonly cause: string;
  readonly count: number;
}

/** Choosing a cause filters the page's items by it. */
export function Causes<Row extends Cause>({
  rows,
  replay,
}: {
  rows: readonly Row[];
  replay(row: Row): ReactNode;
}): ReactNode {
  const [chosen] = useQueryParams();
  const choosing = ({ stage, state, cause }: Row): ReactNode => (
    <Choose to={{ stage, state, cause }} isBrief>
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
          isChosen={({ cause, stage }) => cause === chosen.cause && stage === chosen.stage}
          columns={[
            { title: 'Items', look: 'number', cell: (row) => count(row.count) },
            { title: 'Stage', cell: ({ stage }) => stage },
            { title: 'State', cell: ({ state }) => <Badge state={state} /> },
            { title: 'Cause', look: 'wide', cell: choosing },
            { title: '', cell: replay },
          ]}
        />
      </Card>
    )
  );
}
