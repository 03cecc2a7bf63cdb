import { indexDocument, search } from '@stepwell/app';
import { deleteSearchDocument } from '@stepwell/store';
import { z } from 'zod';
import { type HostCalls, hostCall } from '../host.ts';
import { name } from './store.ts';

const AWAITED = { isAsync: true };
const label = z.string().max(10_000).nullish();

const query = hostCall(
  {
    text: z.string(),
    options: z
      .strictObject({
        scope: name.nullish(),
        limit: z.int().min(0).max(1000).default(20),
        offset: z.int().min(0).default(0),
      })
      .prefault({}),
  },
  ({ text, options }, { engine }) => search(engine.db, text, options),
  AWAITED,
);

export const SEARCH_CALLS: HostCalls = {
  'search.query': query,
  'search.search': query,
  'search.index': hostCall(
    {
      document: z.strictObject({
        id: name,
        title: label,
        text: z.string(),
        uri: label,
        contentType: label,
        sourceName: name.nullish(),
      }),
    },
    ({ document }, { engine }) => indexDocument(engine.db, document),
    AWAITED,
  ),
  'search.remove': hostCall({ id: name }, ({ id }, { engine }) => deleteSearchDocument(engine.db, id), AWAITED),
};
