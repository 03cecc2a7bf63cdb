import path from 'node:path';
import { shorten, toText } from '@stepwell/expressions';
import { DEFAULT_TAG, describeName, isName } from '@stepwell/language';
import type { Action } from '../action.ts';
import { invalidArguments } from '../errors.ts';
import { means, optional, optionalMap, optionalValue, text } from '../schemas.ts';
import { tableEffect } from '../table-action.ts';
import { METADATA_LEVELS, type Metadata, type MetadataLevel } from '../table-effects.ts';
import { name, oneOf, space, spaceOf } from './arguments.ts';
import { readAttachment } from './attachment.ts';

const PREVIEW_LENGTH = 2000;
const SUMMARY_LENGTH = 1200;
const EXTENSIONS = { text: 'txt', json: 'json', markdown: 'md' };

const SHAPE = {
  name: means('The item, which is made if it is new and brought back if it is deprecated', name('name')),
  kind: means("The item's kind", name('kind')),
  tag: means('Default: `ready`', optional(name('tag'))),
  space: means('Default: `default`', space),
  content: means('The artifact. A list or a map is stored as JSON', optionalValue),
  format: means("Picks the extension of the artifact's name", oneOf(['text', 'json', 'markdown'])),
  metadata: means(
    'Values are stored as their text. An item keeps the keys that a later revision leaves out',
    optionalMap,
  ),
  metadataTarget: means('Where `metadata` goes. Default: the item and the revision', oneOf(METADATA_LEVELS)),
  artifactName: means("Default: the file's name, or `STEP.txt`", optional(name('artifact'))),
  file: means(
    'A file on the worker, in place of `content`. A binary one that holds a secret is refused',
    optional(text),
  ),
  folder: means('Where `file` starts, itself relative to the workspace', optional(text)),
  step: means('The step to record as the source. Without it the artifact is `content.txt`', optional(text)),
};

export function publishAction(workspace: string): Action {
  return tableEffect('Stores a new revision of an entity', SHAPE, async (args, context) => {
    const { limits, run } = context;
    const { step = '', content: given = '', metadataTarget } = args;
    const attached =
      args.file === undefined ? undefined : await readAttachment([workspace, args.folder ?? '', args.file], context);
    const content = attached?.content ?? toText(given, limits);
    const extension = EXTENSIONS[args.format ?? (typeof given === 'string' ? 'text' : 'json')];
    const artifact =
      args.artifactName ?? (attached ? path.basename(attached.file) : `${step || 'content'}.${extension}`);
    if (!isName('artifact', artifact))
      throw invalidArguments(`the artifact's name must be ${describeName('artifact')}`);

    const own = Array.from(args.metadata ?? [], ([key, value]) => [key, toText(value ?? '', limits)] as const);
    const at = (level: MetadataLevel, facts: Record<string, string>): Metadata => {
      const isTarget = metadataTarget === undefined ? level !== 'artifact' : level === metadataTarget;
      return new Map([...Object.entries(facts), ...(isTarget ? own : [])]);
    };
    const readable = typeof content === 'string' ? content : '';
    const metadata = {
      item: at('item', { source_workflow: run.workflow, source_run_id: run.id, source_step: step }),
      revision: at('revision', {
        workflow: run.workflow,
        run_id: run.id,
        step_id: step,
        content_preview: shorten(readable, PREVIEW_LENGTH),
        content_length: String(content.length),
        ...(attached && { artifact_path: context.secrets.results.text(attached.file) }),
      }),
      artifact: at('artifact', { summary: shorten(readable.trim(), SUMMARY_LENGTH), summary_source: 'extract' }),
    };
    const entity = { space: spaceOf(args.space, context), name: args.name, kind: args.kind };
    return {
      name: 'entity.publish',
      args: { entity, tag: args.tag ?? DEFAULT_TAG, metadata, artifact: { name: artifact, content } },
    };
  });
}
