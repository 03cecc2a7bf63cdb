import { buffer } from 'node:stream/consumers';
import type { EntityView } from '@stepwell/contract';
import type { Client } from '@stepwell/sdk/client';
import type { Settings } from '@stepwell/workspace';
import { collect, rowsOf } from '../connection/calls.ts';
import { hasDatabase, visit } from '../connection/visit.ts';
import { Absent, UsageError } from '../errors.ts';
import { EXIT } from '../exit.ts';
import { type ListOptions, readLimit, tellExtent } from '../output/listing.ts';
import { headedTable, section, table } from '../output/table.ts';
import { print, printable } from '../output/terminal.ts';
import { localTime, oneLine } from '../output/words.ts';

interface EntitiesOptions extends ListOptions {
  readonly kind?: string;
  readonly space?: string;
  readonly content?: boolean;
}

export async function entities(
  settings: Settings,
  kref: string | undefined,
  options: EntitiesOptions,
): Promise<number> {
  const { kind, space, content, json } = options;
  const most = readLimit(options);
  if (kref === undefined) {
    if (content) throw new UsageError('--content needs the kref of an entity.');
    const list = (client: Client) => collect(rowsOf(client, 'entities.list', { kind, space }, most));
    const rows = hasDatabase(settings) ? await visit(settings, ({ client }) => list(client)) : [];
    await print(json ? `${JSON.stringify(rows)}\n` : entitiesTable(rows));
    if (!json) tellExtent(rows, 'entities', options);
  } else if (!hasDatabase(settings)) throw new Absent(`There is nothing at ${kref}.`);
  else
    await print(
      await visit(settings, ({ client }) => (content ? readContent(client, kref) : describe(client, kref, most, json))),
    );
  return EXIT.completed;
}

function entitiesTable(rows: readonly EntityView[]): string {
  return headedTable(
    ['Entity', 'Revisions', 'Updated'],
    rows.map(({ kref, revisions, updatedAt, deprecatedAt }) => [
      kref,
      String(revisions),
      `${localTime(updatedAt)}${deprecatedAt ? ', deprecated' : ''}`,
    ]),
  );
}

/** A terminal would obey control characters; anything else gets the bytes as they are. */
async function readContent(client: Client, kref: string): Promise<string | Buffer> {
  const bytes = await buffer(await client.call('entities.artifact', { kref }));
  return process.stdout.isTTY ? printable(bytes.toString()) : bytes;
}

async function describe(client: Client, kref: string, most: number, json = false): Promise<string> {
  const entity = await client.call('entities.get', { kref });
  if (json) return `${JSON.stringify(entity)}\n`;
  const revisions = await collect(rowsOf(client, 'entities.revisions', { kref }, most));
  const { deprecatedAt, deprecationReason, metadata, revision } = entity;
  const pairs = (map: Readonly<Record<string, string>>): string[][] =>
    Object.entries(map).map((pair) => pair.map(oneLine));
  return [
    table([
      ['Entity', entity.kref],
      ...(deprecatedAt ? [['Deprecated', `${localTime(deprecatedAt)} ${oneLine(deprecationReason ?? '')}`]] : []),
    ]),
    section(['Metadata', ''], pairs(metadata)),
    section([`Revision ${revision.number}`, ''], pairs(revision.metadata)),
    section(
      ['Revision', 'Tags', 'Artifact', 'Published', 'By run'],
      revisions.map(({ number, tags, artifact, createdAt, run }) => [
        String(number),
        tags.join(', '),
        artifact.name,
        localTime(createdAt),
        run,
      ]),
    ),
  ].join('');
}
