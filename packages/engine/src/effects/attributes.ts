import { type TableEffects, withAttributes } from '@stepwell/actions';
import type { Handler } from './handler.ts';

/** The checkpoint writes the run's row. */
export const setAttributes: Handler<TableEffects['attributes.set']> = {
  async plan({ values }, { run, limits }) {
    const attributes = JSON.stringify(withAttributes(JSON.parse(run.attributes ?? '{}'), values, limits));
    return { value: null, write: async () => void Object.assign(run, { attributes }) };
  },
};
