import { ActionError, publishedAs, type TableEffects } from '@stepwell/actions';
import { checkLimit, decode, encode, fromPlain, type ValueMap } from '@stepwell/expressions';
import { type Address, formatKref, LATEST_TAG } from '@stepwell/language';
import * as store from '@stepwell/store';
import { taggedEvent } from '../triggers/events.ts';
import type { Handler } from './handler.ts';

const itemKref = (entity: Address): string => formatKref({ ...entity, revision: undefined });
const lock = ({ entity }: { entity: Address }): string => itemKref(entity);

async function readEntity(db: store.Db, address: Address): Promise<store.EntityRow> {
  const row = await store.findEntity(db, address);
  if (row && (address.revision ?? 1) <= row.last_revision) return row;
  throw new ActionError({ code: 'not_found', message: `there is no entity ${formatKref(address)}` });
}

export const publish: Handler<TableEffects['entity.publish']> = {
  lock,
  async plan(args, { db, now, limits, run }) {
    const { entity, tag, metadata } = args;
    const { name, content } = args.artifact;
    const known = await store.findEntity(db, entity);
    const revision = (known?.last_revision ?? 0) + 1;
    const merged: ValueMap = new Map([...(decode(known?.metadata ?? '{}') as ValueMap), ...metadata.item]);
    const mergedJson = encode(merged);
    checkLimit(limits, 'valueBytes', Buffer.byteLength(mergedJson), "the entity's metadata");

    const write = async (): Promise<void> => {
      const row = { ...entity, last_revision: revision, updated_at: now, metadata: mergedJson };
      const id = await store.saveEntity(db, row);
      await store.addRevision(db, {
        entity: id,
        number: revision,
        created_at: now,
        run: run.id,
        metadata: encode(new Map(metadata.revision)),
        artifact_name: name,
        artifact_bytes: Buffer.byteLength(content),
        artifact_metadata: encode(new Map(metadata.artifact)),
        artifact_text: typeof content === 'string' ? encode(content) : null,
        artifact_binary: typeof content === 'string' ? null : content,
      });
      if (known?.deprecated_at) await store.setTagsLive(db, id, true);
      await store.applyTags(db, id, revision, [LATEST_TAG, tag]);
    };
    const value = fromPlain(publishedAs(args, revision));
    return { value, write, event: taggedEvent(entity, revision, tag, merged) };
  },
};

export const tag: Handler<TableEffects['entity.tag']> = {
  lock,
  async plan({ entity, tag: applied, untag }, { db }) {
    const { id, last_revision, metadata, deprecated_at } = await readEntity(db, entity);
    const holder = untag === undefined ? undefined : await store.findTagHolder(db, id, untag);
    const revision = entity.revision ?? holder ?? last_revision;
    const previous = revision === holder ? untag : undefined;
    // The item's values may be a later revision's by now.
    const own = decode((await store.findRevision(db, id, revision))?.metadata ?? '{}') as ValueMap;
    const told = new Map(Array.from(decode(metadata) as ValueMap, ([key, value]) => [key, own.get(key) ?? value]));
    return {
      value: fromPlain({
        revision_kref: formatKref({ ...entity, revision, artifact: undefined }),
        new_tag: applied,
        tagged: true,
        previous_tag: previous,
      }),
      async write() {
        if (previous !== undefined) await store.removeTag(db, id, previous);
        await store.applyTags(db, id, revision, [applied]);
      },
      event: deprecated_at ? undefined : taggedEvent({ ...entity, artifact: undefined }, revision, applied, told),
    };
  },
};

export const deprecate: Handler<TableEffects['entity.deprecate']> = {
  lock,
  async plan({ entity, reason }, { db, now }) {
    const { id, deprecated_at } = await readEntity(db, entity);
    const at = deprecated_at ?? now;
    return {
      value: fromPlain({ item_kref: itemKref(entity), deprecated: 'true', deprecated_at: at }),
      write: () => store.deprecateEntity(db, id, at, encode(reason)),
    };
  },
};
