import { ENV_NAME } from '../shell.ts';
import { Fields } from '../source/fields.ts';

/** Reads `triggers`, and gives the variable that holds the webhook's key. */
export function readWebhookSecret(root: Fields): string | undefined {
  const secrets = (root.list('triggers') ?? []).map((node, index) => {
    if (index > 0) root.diagnostics.error(node.offset, 'a workflow has at most one webhook');
    const webhook = new Fields(root.diagnostics, node, 'a trigger').only(['webhook']).require('webhook').map('webhook');
    const wanted = 'the name of an environment variable';
    return webhook
      ?.only(['secret'])
      .require('secret')
      .parsed('secret', wanted, (name) => (ENV_NAME.test(name) ? name : undefined));
  });
  return secrets[0];
}
