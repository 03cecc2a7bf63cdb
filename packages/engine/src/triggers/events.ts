import { createHash } from 'node:crypto';
import { encode, fromPlain, type Value, type ValueMap } from '@stepwell/expressions';
import { type Address, formatKref } from '@stepwell/language';
import type { Announcement } from '../effects/handler.ts';

export function namedEvent(name: string, data: Value): Announcement {
  const facts: ValueMap = new Map(Object.entries({ kind: 'event', name, data }));
  return { kind: 'event', topic: name, once: null, facts: encode(facts) };
}

/** `metadata` is as it is now, which a later revision may change before triggers hear of this one. */
export function taggedEvent(entity: Address, revision: number, tag: string, metadata: ValueMap): Announcement {
  const revision_kref = formatKref({ ...entity, revision });
  const facts = {
    kind: 'entity',
    entity_kref: formatKref({ ...entity, revision: undefined }),
    entity_name: entity.name,
    entity_kind: entity.kind,
    tag,
    revision_kref,
    metadata,
  };
  const once = createHash('sha256').update(revision_kref).digest('base64url');
  return { kind: 'entity', topic: entity.kind, once, facts: encode(fromPlain(facts)) };
}
