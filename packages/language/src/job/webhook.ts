import { ON_WEBHOOK } from '../keys/job.ts';
import type { Fields } from '../source/fields.ts';
import { isEmpty, textOf } from '../source/tree.ts';

const MAX_REFS = 50;
const MAX_REF_LENGTH = 255;

/** Reads a job file's `on`, and gives the patterns that a run's ref must match, if there are any. */
export function readRefs(root: Fields): string[] | undefined {
  const { diagnostics } = root;
  const on = root.map('on');
  for (const [key, { keyOffset }] of on?.entries ?? []) {
    if (key !== 'webhook') diagnostics.warn(keyOffset, `"on.${key}" starts nothing, here as in Deplite`);
  }
  const webhook = on?.map('webhook')?.only(ON_WEBHOOK);
  if (webhook?.has('approval')) {
    const message = 'Stepwell does not check "on.webhook.approval", and will not run the workflow without that guard';
    webhook.errorAtKey('approval', message, 'remove it if runs may start without an approval');
  }
  const listed = webhook?.node('refs');
  const nodes = (listed && !isEmpty(listed) && webhook?.list('refs')) || [];
  const refs = nodes.map((node, index) => {
    const pattern = textOf(node);
    if (pattern === '' || pattern.length > MAX_REF_LENGTH || index >= MAX_REFS) {
      diagnostics.error(node.offset, `"refs" holds up to ${MAX_REFS} patterns of 1 to ${MAX_REF_LENGTH} characters`);
    }
    return pattern;
  });
  return refs.length > 0 ? refs : undefined;
}
