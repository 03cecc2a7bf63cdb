import type { FileHandle } from '@stepwell/expressions';
import { permanentError } from '../errors.ts';
import { checkCharset, decodeText } from './charset.ts';
import { type FileContext, readWhole } from './files.ts';
import { type MediaType, readMediaType } from './media-type.ts';

/** For bytes that are asked for as text, whatever their type says. */
export function needText(bytes: Buffer, type: MediaType, charset: string | undefined, subject: string): string {
  const kind = type.kind === 'html' || type.kind === 'xml' ? type.kind : 'text';
  const { text, encoding } = decodeText(bytes, { ...type, kind }, charset);
  if (text !== undefined) return text;
  const message = `${subject} is not valid text in ${encoding}; name its charset with "charset"`;
  throw permanentError('invalid_text', message);
}

export async function readText(
  { file, charset }: { file: FileHandle; charset?: string },
  context: FileContext,
): Promise<string> {
  const subject = `the file ${file.name}`;
  context.secrets?.results.expectAny();
  const [bytes] = await readWhole([file], subject, context);
  return needText(bytes as Buffer, readMediaType(file.type), charset && checkCharset(charset), subject);
}
