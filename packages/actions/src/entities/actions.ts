import { DEFAULT_TAG, describeName, GLOB, LATEST_TAG, readGlob } from '@stepwell/language';
import { z } from 'zod';
import type { Action } from '../action.ts';
import { flag, means, optional, optionalValue, readWith, text, texts } from '../schemas.ts';
import { tableEffect } from '../table-action.ts';
import { METADATA_LEVELS } from '../table-effects.ts';
import { kref, name, oneOf, space, spaceOf } from './arguments.ts';
import { publishAction } from './publish.ts';

const movableTag = name('tag')
  .refine((tag) => tag !== LATEST_TAG)
  .describe(`${describeName('tag')}, and not "${LATEST_TAG}", which follows the newest revision`);

const resolve = tableEffect(
  'Finds the revision that got a tag most recently',
  {
    kind: means('The kind, exactly', name('kind').or(z.literal('')).describe(describeName('kind'))),
    tag: means('Default: `ready`', optional(name('tag'))),
    namePattern: means('For the name, or for `name.kind`', optional(readWith(text, readGlob).describe(GLOB))),
    space: means('Spaces below it count too. Default: `default`', space),
    artifactName: means('The artifact counts as found only under this name', optional(name('artifact'))),
    mode: means('`all` gives every match, oldest first. Default: `latest`', oneOf(['latest', 'all'])),
    fields: means(
      'The keys of the metadata to give, by default all. One that is absent is empty text',
      optional(texts),
    ),
    metadataSource: means('Whose metadata that is. Default: `revision`', oneOf(METADATA_LEVELS)),
    failIfMissing: means('By default it raises `not_found`; with `false` it gives `{found: false}`', optional(flag)),
  },
  (args, context) => ({
    name: 'entity.resolve',
    args: {
      space: spaceOf(args.space, context),
      // No entity has the empty kind, so `failIfMissing` decides what a template without a value leads to.
      kind: args.kind,
      tag: args.tag ?? DEFAULT_TAG,
      name: args.namePattern,
      artifactName: args.artifactName,
      mode: args.mode ?? 'latest',
      fields: args.fields ?? [],
      metadataSource: args.metadataSource ?? 'revision',
      failIfMissing: args.failIfMissing ?? true,
    },
  }),
);

/** `workspace` is where the path of a file to attach starts. */
export function entityActions({ workspace }: { readonly workspace: string }): Record<string, Action> {
  return {
    'entity.publish': publishAction(workspace),
    'entity.resolve': resolve,
    'entity.tag': tableEffect(
      'Moves a tag to a revision',
      {
        kref: means('The item, or one of its revisions', kref),
        tag: means('The tag to apply', movableTag),
        untag: means('A tag that the revision loses', optional(movableTag)),
      },
      ({ kref: entity, ...tags }) => ({
        name: 'entity.tag',
        args: { entity, ...tags },
      }),
    ),
    'entity.deprecate': tableEffect(
      'Hides an entity from `entity.resolve`',
      { kref: means('The item', kref), reason: means('Kept with the item', optional(text)) },
      ({ kref: entity, reason = '' }) => ({
        name: 'entity.deprecate',
        args: { entity, reason },
      }),
    ),
    'event.emit': tableEffect(
      'Starts the workflows that listen for an event',
      {
        name: means('What `event` triggers listen for', name('event')),
        data: means('Becomes `trigger.data`', optionalValue),
      },
      (args) => ({
        name: 'event.emit',
        args: { name: args.name, data: args.data ?? null },
      }),
    ),
  };
}
