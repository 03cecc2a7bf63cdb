// What runs leave for each other: files, the store's documents, the search index and entities.
import { z } from 'zod';
import { int, type Of, someText, someTime, text, texts, time } from './basics.ts';

export const fileHandle = z
  .object({ name: text, type: text, size: int, sha256: text, $file: text })
  .describe('Give it as it is wherever a workflow takes a file');

const stored = z.object({ key: text, createdAt: time, updatedAt: time });
export const document = stored.extend({ data: z.unknown() });
export const documentPreview = stored.extend({ bytes: int, preview: text.describe('The start of its JSON') });

export const searchHit = z.object({
  ...{ id: text, title: text, summary: text.describe('Plain text'), score: z.number() },
  ...{ uri: text.optional(), contentType: text.optional(), sourceName: text.optional() },
});

export const entity = z.object({
  ...{ id: int, kref: text, space: text, name: text, kind: text, revisions: int },
  ...{ createdAt: time, updatedAt: time, deprecatedAt: someTime },
});
export type EntityView = Of<typeof entity>;

export const revision = z.object({
  ...{ kref: text, number: int, tags: texts, run: text.describe('The run that published it'), createdAt: time },
  artifact: z.object({ kref: text, name: text, bytes: int }),
});
export type RevisionView = Of<typeof revision>;

const metadata = z.record(text, text);
export const entityDetails = entity.extend({
  ...{ deprecationReason: someText, metadata },
  revision: revision.extend({ metadata, artifactMetadata: metadata }),
});
