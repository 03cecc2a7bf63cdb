import type { ReactNode } from 'react';
import { linkTo, useApi, usePages } from '../api.ts';
import { useQueryParams } from '../ui/address.ts';
import { Badge } from '../ui/badge.tsx';
import { Choose } from '../ui/choose.tsx';
import { Drawer } from '../ui/drawer.tsx';
import { Search } from '../ui/fields.tsx';
import { Card, Loaded } from '../ui/layout.tsx';
import { FilePreview } from '../ui/preview.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Time } from '../ui/time.tsx';
import { RunLink, Value } from '../ui/values.tsx';
import { count } from '../words.ts';

export function Entities(): ReactNode {
  const [{ kind, space, entity }] = useQueryParams();
  return (
    <>
      <div className="filters">
        <Search name="kind" label="Kind" />
        <Search name="space" label="Space" />
      </div>
      <Card>
        <PagedTable
          pages={usePages('entities.list', { kind, space })}
          keyOf={({ id }) => id}
          isChosen={({ kref }) => kref === entity}
          empty={
            kind || space ? (
              'No entity matches.'
            ) : (
              <>
                No run has published an entity. <code>entity.publish</code> and a graph file’s <code>output</code> step
                do.
              </>
            )
          }
          columns={[
            {
              title: 'Name',
              cell: ({ kref, name }) => (
                <Choose to={{ entity: kref, revision: '' }} isBrief>
                  {name}
                </Choose>
              ),
            },
            {
              title: 'Kind',
              cell: (one) => (
                <>
                  {one.kind} {one.deprecatedAt && <Badge state="deprecated" />}
                </>
              ),
            },
            { title: 'Space', look: 'wide', cell: (one) => one.space },
            { title: 'Revisions', look: 'number', cell: ({ revisions }) => count(revisions) },
            { title: 'Updated', look: 'number', cell: ({ updatedAt }) => <Time at={updatedAt} /> },
          ]}
        />
      </Card>
      {entity && <Entity key={entity} kref={entity} />}
    </>
  );
}

function Entity({ kref }: { kref: string }): ReactNode {
  const [{ revision }] = useQueryParams();
  const details = useApi('entities.get', { kref: revision ?? kref });
  return (
    <Drawer name="entity" title={kref}>
      <PagedTable
        pages={usePages('entities.revisions', { kref, limit: 10 })}
        keyOf={({ number }) => number}
        isChosen={({ number }) => number === details.data?.revision.number}
        empty=""
        columns={[
          {
            title: 'Revision',
            cell: (one) => <Choose to={{ revision: one.kref }}>Revision {one.number}</Choose>,
          },
          { title: 'Tags', look: 'wide', cell: ({ tags }) => tags.join(', ') },
          { title: 'Run', cell: ({ run }) => <RunLink id={run} /> },
          {
            title: 'Artifact',
            cell: (one) => <a href={linkTo('entities.artifact', { kref: one.kref })}>{one.artifact.name}</a>,
          },
          { title: 'Published', look: 'number', cell: ({ createdAt }) => <Time at={createdAt} /> },
        ]}
      />
      <Loaded from={details}>
        {({ metadata, revision: shown }) => (
          <div className="padded">
            <h3>
              {shown.artifact.name} of revision {shown.number}
            </h3>
            <FilePreview url={linkTo('entities.artifact', { kref: shown.kref })} size={shown.artifact.bytes} />
            <h3>Metadata of revision {shown.number}</h3>
            <Value of={shown.metadata} />
            <h3>Metadata of the entity</h3>
            <Value of={metadata} />
          </div>
        )}
      </Loaded>
    </Drawer>
  );
}
