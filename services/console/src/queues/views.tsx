import type { LayerView, QueueItemView, ViewRow } from '@stepwell/contract';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { pathOf, usePages } from '../api.ts';
import { useQueryParams } from '../ui/address.ts';
import { Card, Empty } from '../ui/layout.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Brief } from '../ui/values.tsx';
import { spaced } from '../words.ts';
import { StateChoice } from './items.tsx';

function View({ name, title, queue, columns }: LayerView): ReactNode {
  const [{ state = 'pending' }] = useQueryParams();
  return (
    <Card title={title} actions={<Link href={pathOf(['queues'], { queue, state })}>Queue {queue}</Link>}>
      <PagedTable
        pages={usePages('views.rows', { view: name, state: state as QueueItemView['state'], limit: 20 })}
        keyOf={({ id }) => id}
        empty={`No ${spaced(state)} item matches.`}
        columns={columns.map((column, at) => ({
          title: column.title,
          cell: ({ cells }: ViewRow) => <Brief of={cells[at] ?? ''} />,
        }))}
      />
    </Card>
  );
}

export function Views({ views }: { views: readonly LayerView[] }): ReactNode {
  if (views.length === 0)
    return (
      <Card>
        <Empty>
          A file in <code>views/</code>, at the root or in the active folder, makes a table of a queue’s items.
        </Empty>
      </Card>
    );
  return (
    <>
      <div className="filters">
        <StateChoice />
      </div>
      {views.map((view) => (
        <View key={view.name} {...view} />
      ))}
    </>
  );
}
