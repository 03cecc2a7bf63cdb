import { fromPlain } from '@stepwell/expressions';
import { z } from 'zod';
import { type Action, type ActionContext, type ArgumentsOf, builtIn } from '../action.ts';
import { file, readWhole } from '../files/files.ts';
import type { HttpOptions } from '../http/actions.ts';
import { stepUuid } from '../ids.ts';
import { flag, httpUrl, mapWith, means, optional, text, texts } from '../schemas.ts';
import { encodeKref } from './kref-token.ts';
import { chooseServer, smtp } from './server.ts';
import { trackLinks } from './tracking.ts';

export interface EmailOptions extends HttpOptions {
  readonly smtpUrl?: string;
  readonly emailFrom?: string;
}

const LAST_RESORT_SENDER = 'stepwell@localhost';

const SHAPE = {
  to: means('Addresses. One with a line break is refused', texts),
  cc: means('As for `to`', optional(texts)),
  bcc: means('As for `to`', optional(texts)),
  replyTo: means('As for `to`', optional(texts)),
  from: means(
    'Default: the setting `emailFrom`, then `smtp.username` if that is an address, then `stepwell@localhost`',
    optional(text),
  ),
  subject: means('The subject', text),
  text: means('The plain body', optional(text)),
  html: means('The HTML body', optional(text)),
  attachments: means(
    'Each goes under its own name and type',
    optional(z.preprocess((given) => [given].flat(), z.array(file)).describe('a file, or a list of files')),
  ),
  dryRun: means('Builds the message, and needs no server', optional(flag)),
  smtp: means("The step's own server or sign-in", optional(smtp)),
  track: means(
    'Rewrites links, so that you can count clicks',
    optional(mapWith({ kref: optional(text), baseUrl: optional(httpUrl), secret: optional(text) })),
  ),
};
type EmailArguments = ArgumentsOf<typeof SHAPE>;

export function emailSend(options: EmailOptions): Action {
  return builtIn('Sends an email', SHAPE, async (args, context) => ({
    kind: 'result',
    value: fromPlain(await send(args, options, context)),
  }));
}

async function send(args: EmailArguments, options: EmailOptions, context: ActionContext): Promise<object> {
  const { to, cc = [], bcc = [], replyTo = [], dryRun, smtp: given } = args;
  const from = args.from ?? options.emailFrom ?? (given?.username?.includes('@') ? given.username : LAST_RESORT_SENDER);
  // A dry run's message is stored, and once it is encoded a secret in it can no longer be found.
  const shown = (part: string): string => (dryRun ? context.secrets.results.text(part) : part);
  const written = { text: args.text && shown(args.text), html: args.html && shown(args.html) };
  const { body, tracking } = withTracking(written, args.track, context);

  const { compose } = await import('./compose.ts');
  const id = stepUuid(context, 'email');
  const { attachments: files = [] } = args;
  const contents = await readWhole(files, 'the size of the attachments', context);
  const attachments = files.map(({ name, type }, at) => ({
    filename: name,
    contentType: type,
    content: contents[at] as Buffer,
  }));
  const mail = await compose({
    from: [from],
    to,
    cc,
    bcc,
    replyTo,
    subject: shown(args.subject),
    ...body,
    attachments,
    id,
  });
  const { subject } = args;
  const summary = {
    to,
    cc,
    bcc,
    subject,
    from,
    message_id: mail.messageId,
    rendered_size: mail.raw.length,
    ...tracking,
  };
  if (dryRun) return { ...summary, delivered: false, dry_run: true, rendered: mail.raw.toString() };

  const server = chooseServer(given, options.smtpUrl, mail.envelope.from);
  const { deliver } = await import('./deliver.ts');
  const rejected = await deliver(mail, server, context, options.allowLinkLocal ? { isRefused: () => false } : {});
  return { ...summary, delivered: rejected.length === 0, sent: true, rejected };
}

function withTracking(body: { text?: string; html?: string }, track: EmailArguments['track'], context: ActionContext) {
  if (!track) return { body };
  const { kref, baseUrl, secret } = track;
  if (!kref || !baseUrl) context.log(`links are not tracked: there is no ${kref ? 'base URL' : 'kref'}`, 'warn');
  if (!kref) return { body };
  const token = encodeKref(kref, secret);
  return {
    body: baseUrl ? trackLinks(body, baseUrl, token, context.limits) : body,
    tracking: { encoded_kref: token, tracked_kref: kref },
  };
}
