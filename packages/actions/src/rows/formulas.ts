// CSV cannot say that a cell is text, so text that a spreadsheet would compute gets an apostrophe in front. Text that has
// apostrophes there already gets one more, so that taking one away always gives the text back.

const FORMULA = /^'*[-=+@\t\r\n＝＋－＠]./s;
/** A spreadsheet takes this for the number that it is. It would drop the sign of +49301234. */
const NEGATIVE_NUMBER = /^-\d[\d.,]*(?:e[-+]?\d+)?$/i;

export function escapeFormula(text: string): string {
  return FORMULA.test(text) && !NEGATIVE_NUMBER.test(text) ? `'${text}` : text;
}

export function isEscapedFormula(text: string): boolean {
  return text.startsWith("'") && escapeFormula(text.slice(1)) === text;
}
