import { isTelling } from './forms.ts';

/** Takes a file's bytes piece by piece, and says when they have held a secret. */
export type Scanner = (bytes: Uint8Array) => boolean;

/** Anything shorter turns up by chance in a large file of any kind. */
const MIN_BYTES = 6;

const isDigit = (byte = 0): boolean => byte >= 0x30 && byte <= 0x39;

/** `forms` are looked for in UTF-8, and those that are plain parts of the `secrets` in UTF-16 too. */
export function scannerFor(forms: readonly string[], secrets: readonly string[]): Scanner | undefined {
  const needles = forms
    .filter((form) => Buffer.byteLength(form) >= MIN_BYTES)
    .flatMap((form) => {
      const isNumber = /^\d+$/.test(form) && !isTelling(form);
      // Without its last byte, Latin text in one byte order is found in the other too.
      const wide =
        !isNumber && secrets.some((one) => one.includes(form)) ? [Buffer.from(form, 'utf16le').subarray(0, -1)] : [];
      return [Buffer.from(form), ...wide].map((bytes) => ({ bytes, isNumber }));
    });
  if (needles.length === 0) return undefined;
  const overlap = Math.max(...needles.map(({ bytes }) => bytes.length));
  let before = Buffer.alloc(0);
  return (piece) => {
    const [window, known] = [Buffer.concat([before, piece]), before.length];
    before = window.subarray(-overlap);
    return needles.some(({ bytes, isNumber }) => {
      let at = window.indexOf(bytes, Math.max(0, known - bytes.length + 1));
      while (at >= 0 && isNumber && (isDigit(window[at - 1]) || isDigit(window[at + bytes.length])))
        at = window.indexOf(bytes, at + 1);
      return at >= 0;
    });
  };
}
