import { isTelling } from './forms.ts';

/** Takes a file's bytes piece by piece, and says when they have held a secret. */
export type Scanner = (bytes: Uint8Array) => boolean;

/** Anything shorter turns up by chance in a large file of any kind. */
const MIN_BYTES = 6;

const isDigit = (byte = 0): boolean => byte >= 0x30 && byte <= 0x39;

/** A form that is not telling counts only where it is a whole secret. Plain parts of the `secrets` are looked for in UTF-16 too. */
export function scannerFor(forms: readonly string[], secrets: readonly string[]): Scanner | undefined {
  const needles = forms
    .filter(
      (form) => isTelling(form) || (Buffer.byteLength(form) >= MIN_BYTES && secrets.some((one) => one.trim() === form)),
    )
    .flatMap((form) => {
      const isNumber = /^\d+$/.test(form) && !isTelling(form);
      const spelt = (bytes: Buffer, width: number, low = 0) => ({ bytes, isNumber, width, low });
      const wide = (): Buffer => Buffer.from(form, 'utf16le');
      const isPlain = secrets.some((one) => one.includes(form));
      return [spelt(Buffer.from(form), 1), ...(isPlain ? [spelt(wide(), 2), spelt(wide().swap16(), 2, 1)] : [])];
    });
  if (needles.length === 0) return undefined;
  const overlap = Math.max(...needles.map(({ bytes }) => bytes.length)) + 1;
  let before = Buffer.alloc(0);
  return (piece) => {
    const [window, known] = [Buffer.concat([before, piece]), before.length];
    before = window.subarray(-overlap);
    return needles.some(({ bytes, isNumber, width, low }) => {
      let at = window.indexOf(bytes, Math.max(0, known - bytes.length + 1));
      while (at >= 0 && isNumber && (isDigit(window[at + low - width]) || isDigit(window[at + low + bytes.length])))
        at = window.indexOf(bytes, at + 1);
      return at >= 0;
    });
  };
}
