import { domainToASCII } from 'node:url';
import { shorten } from '@stepwell/expressions';
import parseAddresses, { type MailboxAddress } from 'nodemailer/lib/addressparser';
import MailComposer from 'nodemailer/lib/mail-composer';
import { invalidArguments } from '../errors.ts';

const ADDRESS_FIELDS = ['from', 'to', 'cc', 'bcc', 'replyTo'] as const;
/** Far more than any server takes in one header, and little enough to parse at once. */
const MAX_ADDRESS_LENGTH = 100_000;

export interface Draft extends Record<(typeof ADDRESS_FIELDS)[number], readonly string[]> {
  readonly subject: string;
  readonly text?: string;
  readonly html?: string;
  readonly attachments?: readonly {
    readonly filename: string;
    readonly contentType: string;
    readonly content: Buffer;
  }[];
  /** Unique to the message; the sender's domain completes it to a Message-ID. */
  readonly id: string;
}

export interface Mail {
  readonly raw: Buffer;
  readonly messageId: string;
  readonly envelope: { readonly from: string; readonly to: string[] };
}

/** A line break is refused, not folded: what follows it would be read as further recipients. */
function readAddresses(field: string, written: string): MailboxAddress[] {
  const isLine = written.length <= MAX_ADDRESS_LENGTH && !/\p{Cc}/u.test(written.trim());
  const found = isLine ? parseAddresses(written.trim(), { flatten: true }) : [];
  if (found.length > 0 && found.every(({ address }) => /^.+@[^@\s]+$/.test(address))) return found;
  throw invalidArguments(`"${field}" must hold email addresses, but has ${JSON.stringify(shorten(written, 100))}`);
}

export async function compose(draft: Draft): Promise<Mail> {
  const [[from, ...others] = [], to, cc, bcc, replyTo] = ADDRESS_FIELDS.map((field) =>
    draft[field].flatMap((written) => readAddresses(field, written)),
  );
  if (!from || others.length > 0) throw invalidArguments('"from" must be one address');
  const { subject, text, html } = draft;
  const messageId = `<${draft.id}@${domainToASCII(from.address.split('@').at(-1) ?? '') || 'localhost'}>`;
  const parts = { from, to, cc, bcc, replyTo, subject, text, html, messageId };
  const message = new MailComposer({
    ...parts,
    // Any other encoding would change the line ends of a text file.
    attachments: draft.attachments?.map((one) => ({
      ...one,
      contentTransferEncoding: 'base64',
      contentDisposition: 'attachment',
    })),
    newline: 'windows',
    disableFileAccess: true,
    disableUrlAccess: true,
  }).compile();
  const envelope = message.getEnvelope();
  if (envelope.to.length === 0) throw invalidArguments('the message has no recipient: "to" is empty');
  return { raw: await message.build(), messageId, envelope: { from: envelope.from || '', to: envelope.to } };
}
