import { type TableEffects, unresolved } from '@stepwell/actions';
import { decode, fromPlain, nameLimit, ValueError, type ValueMap } from '@stepwell/expressions';
import { formatKref } from '@stepwell/language';
import { type Db, listTagged, measureTagged, readArtifact, type Tagged } from '@stepwell/store';
import type { EffectContext, Handler } from './handler.ts';

type Search = TableEffects['entity.resolve'];

/** Beside its metadata, no entity takes less room in a result. That lets too long a list be refused unread. */
const LEAST_ENTITY_BYTES = 250;
const BOOKKEEPING = /^(source_|content_|artifact_path$)/;

export const resolve: Handler<Search> = {
  async plan(search, context) {
    const rows = search.mode === 'all' ? await listAll(search, context) : await listTagged(context.db, search, 1);
    const matches = rows.map((row) => describe(row, search));
    const [first] = matches;
    if (first) return { value: search.mode === 'all' ? all(matches, search) : await latest(context.db, first, search) };
    return { value: fromPlain(unresolved(search)) };
  },
};

async function listAll(search: Search, { db, limits }: EffectContext): Promise<Tagged[]> {
  const most = Math.ceil(limits.valueBytes / LEAST_ENTITY_BYTES) + 1;
  if ((await measureTagged(db, search, most, LEAST_ENTITY_BYTES)) <= limits.valueBytes)
    return listTagged(db, search, most);
  throw new ValueError(`the entities that match come to more than ${nameLimit(limits, 'valueBytes')}`, 'limit');
}

type Match = ReturnType<typeof describe>;

function describe(row: Tagged, { artifactName = row.artifact_name, metadataSource }: Search) {
  const hasArtifact = artifactName === row.artifact_name;
  const levels = {
    item: decode(row.item_metadata) as ValueMap,
    revision: decode(row.metadata) as ValueMap,
    artifact: decode(hasArtifact ? row.artifact_metadata : '{}') as ValueMap,
  };
  const revision = { ...row, revision: row.number };
  return {
    row,
    levels,
    metadata: levels[metadataSource],
    name: `${row.name}.${row.kind}`,
    itemKref: formatKref(row),
    revisionKref: formatKref(revision),
    artifactKref: hasArtifact ? formatKref({ ...revision, artifact: artifactName }) : undefined,
  };
}

async function latest(db: Db, match: Match, { fields, metadataSource }: Search): Promise<ValueMap> {
  const { row, levels, metadata, name, itemKref, artifactKref } = match;
  const content = artifactKref === undefined ? undefined : await readArtifact(db, row.entity, row.number);
  const result = fromPlain({
    found: true,
    item_kref: itemKref,
    matched_kref: itemKref,
    revision_kref: match.revisionKref,
    name,
    matched_name: name,
    metadata_source: metadataSource,
    item_metadata: levels.item,
    revision_metadata: levels.revision,
    metadata: fields.length === 0 ? metadata : undefined,
    artifact_found: content !== undefined,
    ...(content !== undefined && {
      artifact_kref: artifactKref,
      artifact_name: row.artifact_name,
      artifact_location: artifactKref,
      artifact_metadata: levels.artifact,
      artifact_summary: levels.artifact.get('summary'),
      artifact_path: metadata.get('artifact_path') ?? levels.revision.get('artifact_path') ?? '',
      artifact_content: typeof content === 'string' ? content : content.toString('base64'),
      artifact_encoding: typeof content === 'string' ? undefined : 'base64',
    }),
  }) as ValueMap;
  for (const key of fields) result.set(key, metadata.get(key) ?? '');
  for (const [key, value] of fields.length === 0 ? metadata : []) if (!result.has(key)) result.set(key, value);
  return result;
}

function all(matches: readonly Match[], { metadataSource }: Search): ValueMap {
  const toLine = ({ name, itemKref, metadata }: Match): string => {
    const pairs = [...metadata].filter(([key]) => !BOOKKEEPING.test(key)).map(([key, value]) => `${key}=${value}`);
    return `- ${name} (kref: ${itemKref})${pairs.length > 0 ? ` [${pairs.join(', ')}]` : ''}`;
  };
  return fromPlain({
    found: true,
    count: matches.length,
    metadata_source: metadataSource,
    item_krefs: matches.map(({ itemKref }) => itemKref).join(','),
    summary: matches.map(toLine).join('\n'),
    entities: matches.map(({ row, levels, artifactKref, ...match }) => ({
      kref: match.revisionKref,
      item_kref: match.itemKref,
      name: match.name,
      number: row.number,
      tags: row.tags,
      created_at: row.created_at,
      metadata: match.metadata,
      item_metadata: levels.item,
      revision_metadata: levels.revision,
      artifact: artifactKref ? { kref: artifactKref, name: row.artifact_name, metadata: levels.artifact } : null,
    })),
  }) as ValueMap;
}
