import { type JSONVisitor, printParseErrorCode, visit } from 'jsonc-parser';
import { ValueError } from '../errors.ts';
import { nameLookalike } from '../lookalikes.ts';

/** Says what is first wrong with text that is not JSON, and where. */
export function syntaxError(json: string): ValueError {
  const onError: JSONVisitor['onError'] = (code, offset, length, line, column) => {
    const fault = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
    const isTrailingComma = /^,\s*[}\]]/.test(json.slice(json.lastIndexOf(',', offset), offset + 1));
    const lookalike = fault === 'Invalid Symbol' ? nameLookalike(json.slice(offset, offset + length)) : undefined;
    const cause = isTrailingComma ? 'a comma with nothing after it' : (lookalike ?? fault.toLowerCase());
    const found = /^\S{1,20}/u.exec(json.slice(offset, offset + 40))?.[0];
    // Only an exception stops the visit.
    throw new ValueError(
      `not valid JSON: ${cause} at line ${line + 1}, column ${column + 1}${found ? ` (${found}${found.length < 20 ? '' : '…'})` : ''}`,
    );
  };
  try {
    visit(json, { onError }, { disallowComments: true });
  } catch (error) {
    if (error instanceof ValueError) return error;
    throw error;
  }
  return new ValueError('not valid JSON');
}
