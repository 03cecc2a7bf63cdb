/** What word processors, web pages and input methods put where a plain character is meant. */
const LOOKALIKES: readonly (readonly [RegExp, name: string])[] = [
  [/[\u00a0\u2000-\u200a\u202f\u3000]/, 'a wide or non-breaking space'],
  [/[\u200b\u2060\ufeff]/, 'an invisible character'],
  [/[\u2018\u2019\u201c-\u201e]/, 'a curly quote'],
  [/[\uff01-\uff5e]/, 'a full-width character'],
];

/** Names such a character of the text, with its code, since nobody can tell it from the plain one by looking. */
export function nameLookalike(text: string): string | undefined {
  if (text.includes('\0')) return 'a NUL character, as in UTF-16; save the file as UTF-8';
  for (const [pattern, name] of LOOKALIKES) {
    const code = pattern.exec(text)?.[0].charCodeAt(0);
    if (code) return `${name} (U+${code.toString(16).toUpperCase().padStart(4, '0')})`;
  }
  return undefined;
}
